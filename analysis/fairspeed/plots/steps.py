"""What each step gains on the way from a naive contender to the tuned one."""

from dataclasses import dataclass
from itertools import pairwise

from fairspeed.model.ratios import ratio_of
from fairspeed.model.records import CPU, Measurement
from fairspeed.model.results import Case
from fairspeed.model.steps import stages
from fairspeed.plots import lettering
from fairspeed.plots.factor import FACTOR_COLUMNS, Factor, marks_of_rows
from fairspeed.plots.names import params_text
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.rows import Column, RowChart
from fairspeed.plots.sheet import Sheet, patch_key
from fairspeed.plots.style import NAVY, ORANGE
from fairspeed.plots.view import MOST_ROWS, View
from fairspeed.text.markup import Cell

_LINES_OF_CASE = 8


@dataclass(frozen=True)
class _Step:
    """`gain` is over the stage before, and `total` over the first."""

    case: Case
    row: Measurement
    gain: Factor
    total: Factor


def draw(view: View) -> Plot:
    available = [device for device in (CPU, view.device) if any(stages(case, device) for case in view.cases)]
    if not available:
        raise NoDataError("no contender of the tier step ran; mriq, coulomb and gemm have some")
    if view.device not in available and view.device in view.results.gpu_devices()[1:]:
        raise NoDataError(f"no {view.device} contender of the tier step ran")
    devices = view.series(available)
    cases = [case for case in view.cases if any(stages(case, device) for device in devices)]
    cases = view.at_most(MOST_ROWS // _LINES_OF_CASE, cases)
    steps = [step for case in cases for device in devices for step in _steps(view, case, device)]

    sheet = Sheet(view)
    labels = [f"{view.label(step.case)} {view.name(step.row.contender)}" for step in steps]
    columns = [
        Column(["gain"], [step.gain.text for step in steps]),
        Column(["in all"], [step.total.text for step in steps]),
    ]
    chart = RowChart(sheet, max(map(lettering.width, labels)), RowChart.width_of(sheet, columns))
    sheet.space(1.1)
    axes = chart.table(labels, columns, 1.4)
    scale = chart.factor_scale((step.total for step in steps), 0.8 * sheet.em)
    chart.factor_axis(axes, scale, "speedup (log scale)")
    colours = {device: ORANGE if device == CPU else NAVY for device in devices}
    for line, step in enumerate(steps):
        sheet.marks |= step.gain.marks | step.total.marks
        before = step.total.value / step.gain.value
        axes.barh(line, step.total.value - before, 0.6, before, color=colours[step.row.device], zorder=2)
        sheet.error_bars(axes, [(line, step.total)])

    table: list[list[Cell]] = [[*FACTOR_COLUMNS, "gain", "gain_low", "gain_high"]]
    for step in steps:
        case = [step.case.workload, params_text(step.case)]
        table.append([*case, step.row.contender, *step.total.cells(), *step.gain.cells()[:3]])
    view.notes.append("Each device is set against its own first stage.")
    return sheet.finish(
        "The gain from each step",
        [patch_key(colour, view.processor(device)) for device, colour in colours.items()],
        "What each step gains, copies excluded. A bar runs from the stage before to this one, and error bars "
        "are 95% intervals.",
        table,
    )


def _steps(view: View, case: Case, device: str) -> list[_Step]:
    def factor(slower: Measurement, faster: Measurement) -> Factor:
        ratio = ratio_of(slower, faster)
        return Factor(ratio.value, ratio.low, ratio.high, marks_of_rows(slower, faster))

    rows = stages(case, device)
    return [_Step(case, row, factor(before, row), factor(rows[0], row)) for before, row in pairwise(rows)]
