"""What the columns of a user's table of times mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fairspeed.model.records import CPU
from fairspeed.text.units import seconds_in

GPU = "gpu"

_SIDES = {
    **dict.fromkeys((CPU, "host", "serial", "openmp", "omp"), CPU),
    **dict.fromkeys((GPU, "cuda", "opencl", "hip"), GPU),
}
_TIME_WORDS = {"time", "times", "runtime", "elapsed", "duration", "wall", "median", "mean", "average", "avg"}
_ROLES = {
    **dict.fromkeys(("device", "side", "platform", "processor", "backend"), "device"),
    **dict.fromkeys(("workload", "benchmark", "kernel", "problem"), "workload"),
    **dict.fromkeys(("contender", "name", "implementation", "variant", "version"), "contender"),
    **dict.fromkeys(("threads", "thread count", "num threads", "cpu threads"), "threads"),
    **dict.fromkeys(("copies", "transfer"), "copies"),
    "tier": "tier",
}
# They number the samples, or are worked out from the times.
_ASIDE = re.compile(
    r"(run|rep|repeat|repetition|trial|sample|round)( no| number| id)?|index|id|unnamed \d+"
    r"|notes?|comments?|remarks?|date"
    r"|.*\b(speed ?up|ratio|std|stdev|stddev|deviation|[gmt]flops?|[gm]b s|throughput|bandwidth)\b.*"
)


@dataclass(frozen=True)
class TimeColumn:
    """`side` is None where another column tells it, and `scale` where the heading has no unit."""

    side: str | None
    name: str
    scale: float | None


@dataclass
class Header:
    """Columns by their places. `roles` has those with a fixed meaning, such as "device"."""

    headings: list[str]
    times: dict[int, TimeColumn] = field(default_factory=dict)
    roles: dict[str, int] = field(default_factory=dict)
    params: dict[int, str] = field(default_factory=dict)
    aside: list[str] = field(default_factory=list)


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=PU)(?=[A-Z][a-z])", " ", text).lower())


def side_of(text: str) -> str | None:
    sides = {_SIDES[name] for word in words(text) if (name := word.rstrip("0123456789")) in _SIDES}
    return sides.pop() if len(sides) == 1 else None


def header_of(cells: Sequence[str]) -> Header | None:
    """None unless the cells head a time, and tell its side."""
    header = Header(list(cells))
    for place, cell in enumerate(cells):
        plain = " ".join(words(cell))
        if plain in _ROLES and _ROLES[plain] not in header.roles:
            header.roles[_ROLES[plain]] = place
    long = "device" in header.roles
    for place, cell in enumerate(cells):
        if place in header.roles.values() or not words(cell):
            continue
        if _ASIDE.fullmatch(" ".join(words(cell))):
            header.aside.append(cell)
        elif time := _time_column(cell, long=long):
            header.times[place] = time
        else:
            header.params[place] = "_".join(words(cell))
    # As in what `fairspeed export` writes, where the other columns are no parameters.
    if {"case", "ran_once"} <= set(cells):
        marked = ((place, cell) for place, cell in enumerate(cells) if cell.startswith("param_"))
        header.params = {place: cell.removeprefix("param_") for place, cell in marked}
    return header if header.times and sum(map(bool, cells)) > 1 else None


def _time_column(heading: str, *, long: bool) -> TimeColumn | None:
    parts = words(heading)
    scale = next(
        filter(None, map(seconds_in, reversed(parts[1:] if parts[0] in ("s", "min") else parts))), None
    )
    # "min" in a heading is more often the least time than minutes.
    scale = None if scale == seconds_in("min") and not re.search(r"[(\[]min|minute", heading) else scale
    rest = [word for word in parts if word not in _TIME_WORDS and word != "in" and not seconds_in(word)]
    says_time = bool(scale or _TIME_WORDS.intersection(parts))
    if long:
        return TimeColumn(None, "", scale) if says_time and (scale or not rest) else None
    side = side_of(heading)
    name = " ".join(word for word in rest if word != side)
    return TimeColumn(side, name, scale) if side and (says_time or len(rest) == 1) else None
