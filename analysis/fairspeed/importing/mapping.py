"""Which of another tool's benchmarks are the CPU and GPU sides of what."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from fairspeed.errors import InputError
from fairspeed.importing.timing import Timing
from fairspeed.model.records import CPU, RESIDENT, TRANSFER_MODES, UNSTATED_TIER
from fairspeed.text.user_files import Table

TIERS = ("naive", "threaded", "step", "tuned", "library")

_MOST_STARS = 4
_RULE_KEYS = ("match", "workload", "name", "tier")


@dataclass(frozen=True)
class Rule:
    """`pattern` is a benchmark's name, with or without its arguments, in which * stands for any text."""

    side: str
    pattern: str
    workload: str | None = None
    name: str | None = None
    tier: str = UNSTATED_TIER
    transfer: str = RESIDENT
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.pattern.count("*") > _MOST_STARS:
            raise InputError(f"the pattern '{self.pattern}' is past the limit of {_MOST_STARS} stars")

    def workload_of(self, timing: Timing) -> str | None:
        """None if the rule does not match. Unless it names one, the workload is what the stars stood for."""
        pattern = re.compile("(.*)".join(map(re.escape, self.pattern.split("*"))), re.DOTALL)
        if found := pattern.fullmatch(timing.family):
            starred = "_".join(filter(None, (text.strip("_/ ") for text in found.groups())))
            return self.workload or re.sub("^BM(_|$)", "", starred) or "benchmark"
        return (self.workload or "benchmark") if pattern.fullmatch(timing.name) else None


@dataclass(frozen=True)
class Mapping:
    """`params` gives each parameter of a case the names that it has as a benchmark's argument."""

    rules: list[Rule] = field(default_factory=list)
    params: dict[str, list[str]] = field(default_factory=dict)
    cpu_model: str = ""
    gpu_model: str = ""


def read_mapping(path: Path) -> Mapping:
    table = Table.read(path, ("cpu_model", "gpu_model", "params", "cpu", "gpu"))
    rules = [_rule(CPU, entry) for entry in table.tables("cpu", (*_RULE_KEYS, "threads"))]
    rules += [_rule("gpu", entry) for entry in table.tables("gpu", (*_RULE_KEYS, "transfer"))]
    params = table.table("params", None)
    return Mapping(
        rules,
        {name: _argument_names(params, name) for name in params.values},
        table.text("cpu_model") or "",
        table.text("gpu_model") or "",
    )


def _rule(side: str, table: Table) -> Rule:
    return Rule(
        side,
        table.text("match") or table.refuse("match", "is missing"),
        table.text("workload"),
        table.text("name"),
        table.choice("tier", TIERS) or UNSTATED_TIER,
        table.choice("transfer", TRANSFER_MODES) or RESIDENT,
        table.count("threads", 1 << 16),
    )


def _argument_names(params: Table, name: str) -> list[str]:
    value = params.values[name]
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(one, str) for one in names):
        params.refuse(name, 'must list names of arguments, such as ["arg1", "Elements"]')
    return names
