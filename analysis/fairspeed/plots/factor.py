"""A ratio as a figure shows it: with its interval, and with marks for all that weakens it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fairspeed.model.fields import Speedup
from fairspeed.model.records import Measurement
from fairspeed.model.results import Case, Rung
from fairspeed.plots.names import params_text
from fairspeed.text import wording
from fairspeed.text.legend import Mark
from fairspeed.text.markup import Cell

Marks = frozenset[Mark]

_MARK_OF_WARNING = {
    "partial-timing": Mark.ROUGH,
    "unverified": Mark.UNVERIFIED,
    "different-machines": Mark.DIFFERENT_MACHINES,
}

FACTOR_COLUMNS: list[Cell] = ["workload", "params", "series", "factor", "low", "high", "marks"]
MEAN = "geometric mean"


def marks_where(**holds: bool) -> Marks:
    return frozenset(Mark[name.upper()] for name, held in holds.items() if held)


def marks_of_rows(*rows: Measurement) -> Marks:
    """For a figure that rests on the times of these rows."""
    return marks_where(
        rough=any(row.rough for row in rows),
        unverified=not all(row.verified for row in rows),
        different_machines=len({row.machine for row in rows}) > 1,
    )


def union(marks: Iterable[Marks]) -> Marks:
    return frozenset[Mark]().union(*marks)


def signs(marks: Marks) -> str:
    return "".join(mark.sign for mark in Mark if mark in marks)


def words(marks: Marks) -> str:
    """For a CSV file."""
    return " ".join(mark.name.lower().replace("_", "-") for mark in Mark if mark in marks)


def is_doubtful(marks: Marks) -> bool:
    """Such figures are drawn hollow or hatched."""
    return bool(marks - {Mark.ROUGH, Mark.UNDECIDED})


def times(value: float, rough: bool = False) -> str:
    text = (wording.estimate if rough else wording.factor)(value)
    return f"{float(text[:-1]):,.0f}×" if 1e4 <= value < 1e9 else text


@dataclass(frozen=True)
class Factor:
    value: float
    low: float | None = None
    high: float | None = None
    marks: Marks = frozenset()

    @classmethod
    def of_speedup(cls, speedup: Speedup) -> Self:
        marks = marks_where(
            unqualified=not speedup.qualified, undecided=speedup.qualified and speedup.verdict == "undecided"
        )
        marks |= {_MARK_OF_WARNING[one.code] for one in speedup.warnings if one.code in _MARK_OF_WARNING}
        return cls(speedup.ratio, speedup.low, speedup.high, marks)

    @classmethod
    def of_rung(cls, rung: Rung, cases: Iterable[Case]) -> Self:
        """A rung does not say which rows it used, so it gets the doubts about any row of its cases."""
        rows = [row for case in cases for row in case.rows if row.status == "ok"]
        own = marks_where(rough=rung.rough, unqualified=not rung.qualified)
        return cls(rung.factor, marks=marks_of_rows(*rows) - {Mark.ROUGH} | own)

    @property
    def ends(self) -> tuple[float, float]:
        """Those of the interval, or the value twice."""
        return min(self.low or self.value, self.value), max(self.high or self.value, self.value)

    @property
    def text(self) -> str:
        rough = Mark.ROUGH in self.marks
        return Mark.ROUGH.sign * rough + times(self.value, rough) + signs(self.marks - {Mark.ROUGH})

    def cells(self) -> list[Cell]:
        return [self.value, self.low, self.high, words(self.marks)]


@dataclass(frozen=True)
class Entry:
    """One line of a chart: a case, or with `case` None a mean, and its factor in each series that it has."""

    label: str
    case: Case | None
    factors: dict[str, Factor]


def speedups_of(case: Case, device: str) -> dict[str, Factor]:
    """By transfer mode."""
    return {one.transfer: Factor.of_speedup(one) for one in case.speedups if one.device == device}


def factor_table(entries: Iterable[Entry], series: list[str]) -> list[list[Cell]]:
    table = [FACTOR_COLUMNS]
    for entry in entries:
        case = [entry.case.workload, params_text(entry.case)] if entry.case else [MEAN, ""]
        table += [[*case, name, *entry.factors[name].cells()] for name in series if name in entry.factors]
    return table
