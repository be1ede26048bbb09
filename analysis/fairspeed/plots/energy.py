"""The energy of one call, for each row that was metered."""

from fairspeed.model.records import RESIDENT, Measurement
from fairspeed.model.results import Case
from fairspeed.plots import lettering
from fairspeed.plots.factor import marks_of_rows, signs, words
from fairspeed.plots.names import params_text
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.rows import Column, RowChart
from fairspeed.plots.scale import LogScale, plain
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.style import BLUE, NAVY, ORANGE, Look
from fairspeed.plots.view import MOST_ROWS, View
from fairspeed.text import wording
from fairspeed.text.markup import Cell

_LOOKS = {"CPU": Look(ORANGE, "o", ""), "GPU": Look(BLUE, "s", ""), "in all": Look(NAVY, "D", "")}
_LINES_OF_CASE = 4


def draw(view: View) -> Plot:
    cases = [case for case in view.cases if _rows(view, case)]
    if not cases:
        raise NoDataError("no energy was measured; run with --energy")
    shown = view.at_most(MOST_ROWS // _LINES_OF_CASE, cases)
    metered = [(case, row) for case in cases for row in _rows(view, case)]
    lines = [(case, row) for case, row in metered if case in shown][:MOST_ROWS]
    parts = view.series([part for part in _LOOKS if any(part in _joules(row) for _, row in lines)])
    view.notes += dict.fromkeys(
        wording.sentence(row.energy.note) for _, row in lines if row.energy and row.energy.note
    )

    sheet = Sheet(view)
    labels = [f"{view.label(case)} " * (len(shown) > 1) + _name(view, row) for case, row in lines]
    columns = [Column([part], [wording.joules(_joules(row).get(part)) for _, row in lines]) for part in parts]
    chart = RowChart(sheet, max(map(lettering.width, labels)), RowChart.width_of(sheet, columns))
    sheet.space(1.1)
    axes = chart.table(labels, columns, 1.6)
    points = [
        (line, row, part) for line, (_, row) in enumerate(lines) for part in parts if part in _joules(row)
    ]
    values = [_joules(row)[part] for _, row, part in points]
    scale = LogScale.around(values, chart.length, sheet.em, sheet.em, view.settings.xlim)
    scale.apply(axes, "x", sheet.em, plain)
    chart.x_label(axes, "joules a call (log scale)")
    for (line, row, part), value in zip(points, values, strict=True):
        sheet.point(axes, (value, line), _LOOKS[part], marks_of_rows(row))

    table: list[list[Cell]] = [
        ["workload", "params", "series", "transfer", "cpu_joules", "gpu_joules", "joules"]
    ]
    table[0] += ["estimated", "marks"]
    for case, row in metered:
        assert row.energy
        names = [case.workload, params_text(case), row.contender, row.transfer]
        joules = [row.energy.cpu_joules, row.energy.gpu_joules, row.joules]
        table.append([*names, *joules, row.energy.estimated, words(marks_of_rows(row))])
    return sheet.finish(
        f"{view.title(shown[0])}: " * (len(shown) == 1) + view.hardware,
        [marker_key(_LOOKS[part], view.name(part)) for part in parts],
        f"Energy for one call, for {view.hardware}. A GPU row's total includes its host.",
        table,
    )


def _joules(row: Measurement) -> dict[str, float]:
    assert row.energy
    known = zip(
        _LOOKS, (row.energy.cpu_joules, row.on_gpu and row.energy.gpu_joules, row.joules), strict=True
    )
    return {part: joules for part, joules in known if joules}


def _rows(view: View, case: Case) -> list[Measurement]:
    metered = [row for row in case.rows if row.energy and not row.fault and _joules(row)]
    return [row for row in metered if not row.on_gpu or row.device == view.device]


def _name(view: View, row: Measurement) -> str:
    assert row.energy
    name = view.name(row.contender) + f", {view.name(row.transfer)}" * (row.transfer != RESIDENT)
    return name + " (estimate)" * row.energy.estimated + signs(marks_of_rows(row))
