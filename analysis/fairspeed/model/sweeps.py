"""Finds the cases that differ only in size, and where a speedup crosses 1 between two of them."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from fairspeed.model.results import Case

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """In order of first appearance."""
    groups: defaultdict[_Key, list[_Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def setting(name: str, value: float | str) -> str:
    """As in a case's title: "n=4096", "n=2^26"."""
    if isinstance(value, int) and value >= 100_000 and value.bit_count() == 1:
        return f"{name}=2^{value.bit_length() - 1}"
    return f"{name}={value}"


@dataclass(frozen=True)
class Sweep:
    """Cases in rising order of `parameter`. `varied` also has the parameters that follow it."""

    parameter: str
    varied: list[str]
    cases: list[Case]

    def size(self, case: Case) -> float:
        return float(case.params[self.parameter])


def size_sweeps(cases: Iterable[Case]) -> list[Sweep]:
    return [sweep for group in grouped(cases, _kind).values() for sweep in _sweeps(group)]


def crossing(size: float, ratio: float, next_size: float, next_ratio: float) -> float:
    """The size at which a straight line on logarithmic axes has the ratio 1."""
    along = math.log(ratio) / math.log(ratio / next_ratio)
    return float(size * (next_size / size) ** along)


def _is_size(value: float | str) -> bool:
    return not isinstance(value, str) and value > 0


def _kind(case: Case) -> tuple[object, ...]:
    """Cases that differ in this, such as in their input file or their machine, are on different curves."""
    params = sorted((name, "" if _is_size(value) else repr(value)) for name, value in case.params.items())
    return case.workload, *params, frozenset(row.machine for row in case.rows)


def _sweeps(cases: list[Case]) -> Iterator[Sweep]:
    """Along the parameter with the most values. Others may follow it, as `m` follows `n` in gemm."""

    def count(*names: str) -> int:
        return len({tuple(case.params[name] for name in names) for case in cases})

    sizes = [name for name, value in cases[0].params.items() if _is_size(value)]
    if not sizes:
        return
    parameter = max(sizes, key=count)
    varied = [name for name in sizes if count(name) == count(parameter) == count(name, parameter)]
    # Two cases that differ in several sizes are more likely two presets than a sweep.
    fewest = 2 if len(varied) == 1 else 3
    for group in grouped(
        cases, lambda case: tuple(case.params[name] for name in sizes if name not in varied)
    ).values():
        if len(group) >= fewest:
            yield Sweep(parameter, varied, sorted(group, key=lambda case: case.params[parameter]))
