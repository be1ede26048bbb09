"""The ladder of two programs: from the factor by their own timers, to what fairer counting leaves."""

from fairspeed.model.fields import ProgramLadder, ProgramRung
from fairspeed.model.results import Case
from fairspeed.plots import lettering
from fairspeed.plots.factor import Entry, Factor, Marks, factor_table, marks_of_rows, marks_where
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.rows import Column, RowChart
from fairspeed.plots.sheet import Sheet
from fairspeed.plots.style import BLUE, MUTED, NAVY, SAND
from fairspeed.plots.view import View

_MOST_CASES = 4
_PITCH = 1.5
_SHORT_LABELS = {"waited": "with the wait", "process": "whole processes", "cores": "CPU on all cores"}
_COLOURS = {"own": SAND, "process": NAVY, "cores": MUTED}


def draw(view: View) -> Plot:
    ladders = [(case, ladder) for case, ladder in view.results.program_ladders() if case in view.cases]
    if not ladders:
        raise NoDataError("no case has a time for both a CPU and a GPU program")
    entries = [Entry(view.label(case), case, _factors(case, ladder)) for case, ladder in ladders]
    cases = list(dict.fromkeys(case for case, _ in ladders))
    view.not_drawn("No ladder", cases)
    shown = cases[-_MOST_CASES:]
    if len(shown) < len(cases):
        view.notes.append(f"Of {len(cases)} cases, only the last {_MOST_CASES} are drawn.")

    # A heading, and then a line for each rung.
    labels, cells, bars = [], [], {}
    for (case, ladder), entry in zip(ladders, entries, strict=True):
        if case in shown:
            labels.append(f"{entry.label}: {view.name(ladder.gpu)}")
            cells.append("")
            for rung in ladder.rungs:
                factor = entry.factors.get(_series(ladder, rung))
                if factor:
                    bars[len(labels)] = factor, _COLOURS.get(rung.name, BLUE)
                labels.append(f"  {_SHORT_LABELS.get(rung.name, rung.label)}")
                cells.append(f"{rung.bound} {factor.text}".strip() if factor else "unknown")

    sheet, columns = Sheet(view), [Column((), cells)]
    chart = RowChart(sheet, max(map(lettering.width, labels)), RowChart.width_of(sheet, columns))
    sheet.space(0.5)
    axes = chart.table(labels, columns, _PITCH)
    scale = chart.factor_scale((factor for factor, _ in bars.values()), 0.8 * sheet.em)
    chart.factor_axis(axes, scale, "GPU speedup (log scale)")
    for line, (factor, colour) in bars.items():
        chart.bar(axes, scale, factor, line, 0.7, colour)
    caption = (
        f"The CPU program's time over the GPU program's, by each way of counting, for {view.hardware}. The "
        "last bar assumes that the CPU program scales perfectly. Error bars are 95% intervals."
    )
    series = list(dict.fromkeys(name for entry in entries for name in entry.factors))
    return sheet.finish(view.hardware, [], caption, factor_table(entries, series))


def _series(ladder: ProgramLadder, rung: ProgramRung) -> str:
    return f"{ladder.gpu} {rung.name} {rung.bound}".strip()


def _marks(case: Case, ladder: ProgramLadder, rung: ProgramRung) -> Marks:
    """Only the whole processes were timed by the harness."""
    rows = [row for row in case.rows if row.contender == ladder.gpu]
    qualified = rung.name == "process" and any(one.qualified for one in case.speedups)
    return marks_of_rows(*rows) | marks_where(unqualified=not qualified)


def _factors(case: Case, ladder: ProgramLadder) -> dict[str, Factor]:
    return {
        _series(ladder, rung): Factor(rung.factor, rung.low, rung.high, _marks(case, ladder, rung))
        for rung in ladder.rungs
        if rung.factor
    }
