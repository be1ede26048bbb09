"""One's own kernels against the libraries on the same device."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairspeed.model.ratios import ratio_of
from fairspeed.model.records import CPU, Measurement
from fairspeed.model.results import Case
from fairspeed.model.sweeps import grouped
from fairspeed.plots.dots import dot_chart
from fairspeed.plots.factor import FACTOR_COLUMNS, Entry, Factor, marks_of_rows
from fairspeed.plots.names import params_text
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.style import NAVY, ORANGE, Look
from fairspeed.plots.view import MOST_ROWS, View
from fairspeed.text.markup import Cell

_BUILT_IN = ("naive", "threaded", "tuned")
# With more pairs than this, a case gets one line, against each device's fastest library.
_MOST_PAIRS = 12


@dataclass(frozen=True)
class _Pair:
    case: Case
    own: Measurement
    rival: Measurement

    @property
    def factor(self) -> Factor:
        ratio = ratio_of(self.rival, self.own)
        return Factor(ratio.value, ratio.low, ratio.high, marks_of_rows(self.rival, self.own))


def draw(view: View) -> Plot:
    devices = view.series([CPU, view.device] if view.device else [CPU])
    pairs = [pair for case in view.cases for device in devices for pair in _pairs(view, case, device)]
    if not pairs:
        raise NoDataError("no case has a tuned kernel, or one of your own, beside a library")
    view.not_drawn("No library", (pair.case for pair in pairs))
    if len(pairs) <= _MOST_PAIRS:
        several = len({pair.case for pair in pairs}) > 1
        entries = [_entry(view, pair, several) for pair in pairs]
        rival = "its rival"
    else:
        by_case = grouped(pairs, lambda pair: pair.case)
        entries = [_closest(view, by_case[case]) for case in view.at_most(MOST_ROWS, list(by_case))]
        rival = "the fastest library"

    sheet = Sheet(view)
    present = [device for device in devices if any(device in entry.factors for entry in entries)]
    looks = {device: Look(ORANGE, "o", "") if device == CPU else Look(NAVY, "s", "") for device in present}
    dot_chart(sheet, entries, looks, f"speed against {rival} (log scale)")
    table: list[list[Cell]] = [[*FACTOR_COLUMNS, "against"]]
    table += [
        [
            pair.case.workload,
            params_text(pair.case),
            pair.own.contender,
            *pair.factor.cells(),
            pair.rival.contender,
        ]
        for pair in pairs
    ]
    return sheet.finish(
        view.title(pairs[0].case) if len(view.cases) == 1 else "Tuned kernels against the libraries",
        [marker_key(look, view.processor(device)) for device, look in looks.items()],
        "A library's time over the kernel's on the same device, copies excluded. Above 1, the kernel is "
        "faster. Error bars are 95% intervals.",
        table,
    )


def _pairs(view: View, case: Case, device: str) -> Iterator[_Pair]:
    """Where a user has added kernels, fairspeed's tuned one is among their rivals."""
    groups = grouped(case.side(device), lambda row: row.contender).values()
    rows = [row for group in groups if (row := view.results.best_row(group)) and row.tier != "step"]
    libraries = [row for row in rows if row.tier == "library"]
    tuned = [row for row in rows if _short(row) == "tuned" and row not in libraries]
    added = [row for row in rows if _short(row) not in _BUILT_IN and row not in libraries]
    rivals = sorted(libraries + (tuned if added else []), key=lambda row: row.median_seconds or 0)
    return (_Pair(case, own, rival) for own in added or tuned for rival in rivals)


def _short(row: Measurement) -> str:
    return row.contender.partition("/")[2]


def _entry(view: View, pair: _Pair, with_case: bool) -> Entry:
    own, rival = (view.name(row.contender, _short(row)) for row in (pair.own, pair.rival))
    label = f"{view.label(pair.case)}: " * with_case + f"{own} against {rival}"
    return Entry(label, pair.case, {pair.own.device: pair.factor})


def _closest(view: View, pairs: list[_Pair]) -> Entry:
    """On each device, the fastest kernel against the fastest rival."""

    def times(pair: _Pair) -> tuple[float, float]:
        return pair.own.median_seconds or 0, pair.rival.median_seconds or 0

    sides = grouped(pairs, lambda pair: pair.own.device)
    case = pairs[0].case
    return Entry(
        view.label(case), case, {device: min(own, key=times).factor for device, own in sides.items()}
    )
