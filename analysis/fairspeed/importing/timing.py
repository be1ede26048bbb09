"""What the readers of other tools' files have in common."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from fairspeed.model.records import CPU, RESIDENT, UNSTATED_TIER, Params

# Their ratios and rates must stay finite.
_SECONDS = 1e-30, 1e30


@dataclass
class Timing:
    """One benchmark with one set of arguments. `family` is its name without them.

    `gpu` is a card's model, which is empty if unknown. `variant` tells apart benchmarks of one file that have
    the same family and arguments. Only a CSV gives the last three fields.
    """

    name: str
    family: str
    arguments: Params
    cache: str
    seconds: list[float] = field(default_factory=list)
    status: str = "ok"
    reason: str = ""
    threads: int = 1
    gpu: str | None = None
    kernel_seconds: float | None = None
    items: float = 0
    bytes: float = 0
    variant: str = ""
    workload: str = ""
    tier: str = UNSTATED_TIER
    transfer: str = RESIDENT

    @property
    def side(self) -> str:
        """As far as the tool knows."""
        return CPU if self.gpu is None else "gpu"

    def add(self, seconds: float) -> None:
        if _SECONDS[0] <= seconds <= _SECONDS[1]:
            self.seconds.append(seconds)
        else:
            self.status, self.reason = "skipped", f"its time is {seconds:g} s"


@dataclass(frozen=True)
class Recording:
    """One file, which is one process of its tool. `cpu` has fields of the results file's `machine.cpu`."""

    tool: str
    timings: list[Timing]
    host: str = ""
    started: str = ""
    cpu: dict[str, Any] = field(default_factory=dict)
    gpus: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def tell_apart(benchmarks: list[tuple[list[Timing], str]]) -> None:
    """Sets the variants in each family where two benchmarks would share a row.

    Takes the timings of each benchmark as it was registered, and its settings. Those name it if they differ
    within the family, and otherwise its number does.
    """
    rows = Counter(
        (one.family, frozenset(one.arguments.items()), one.threads, one.gpu)
        for timings, _ in benchmarks
        for one in timings
    )
    shared = {family for (family, *_), count in rows.items() if count > 1}
    rivals: dict[str, list[tuple[list[Timing], str]]] = {}
    for timings, settings in benchmarks:
        if timings and timings[0].family in shared:
            rivals.setdefault(timings[0].family, []).append((timings, settings))
    for family in rivals.values():
        distinct = len({settings for _, settings in family}) == len(family)
        for number, (timings, settings) in enumerate(family, 1):
            for timing in timings:
                timing.variant = (settings or "default") if distinct else f"#{number}"


def argument_value(text: str) -> int | float | str:
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]{1,2})?", text) and len(text) < 40
    # An axis made by adding steps has values such as 0.00030000000000000003.
    return float(f"{float(text):.12g}") if is_number else text


def amount(rate: object, seconds: float) -> float:
    """The work behind a rate; 0 where there is none."""
    work = float(rate) * seconds if isinstance(rate, int | float | str) else 0
    return float(f"{work:.9g}") if math.isfinite(work) and work > 0 else 0
