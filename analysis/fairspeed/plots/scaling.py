"""How each CPU contender scales with threads."""

from typing import Any

from matplotlib.lines import Line2D

from fairspeed.model.ratios import ratio_of
from fairspeed.model.records import CPU, Measurement
from fairspeed.model.results import Case
from fairspeed.model.sweeps import grouped
from fairspeed.plots.factor import FACTOR_COLUMNS, Factor, marks_of_rows
from fairspeed.plots.names import params_text
from fairspeed.plots.panels import MOST_IN_COLUMN, MOST_PANELS, Curve, Panel, draw_panels
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.scale import plain
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.style import MUTED, look
from fairspeed.plots.view import View
from fairspeed.text.markup import Cell

_MOST_SERIES = 12


def draw(view: View) -> Plot:
    sweeps = {case: rows for case in view.cases if (rows := _sweeps(case))}
    if not sweeps:
        raise NoDataError(
            "no contender ran with several thread counts; run with, for example, --threads 1,2,4,8"
        )
    available = list(dict.fromkeys(name for rows in sweeps.values() for name in rows))
    series = view.series(available, available[:_MOST_SERIES])
    if not view.settings.series and len(available) > _MOST_SERIES:
        view.notes.append(f"Of {len(available)} contenders, only the first {_MOST_SERIES} are drawn.")
    cases = view.at_most(MOST_PANELS, [case for case, rows in sweeps.items() if rows.keys() & series])

    panels: list[Panel] = []
    table: list[list[Cell]] = [[*FACTOR_COLUMNS, "threads", "median_seconds"]]
    for case in cases:
        curves = {name: _curve(sweeps[case][name]) for name in series if name in sweeps[case]}
        ideal = max(curve[-1][0] / curve[0][0] for curve in curves.values())
        panels.append(Panel(view.label(case), "threads", curves, plain, x_base=2, y_base=2, y_holds=ideal))
        for name, curve in curves.items():
            for row, (_, factor) in zip(sweeps[case][name], curve, strict=True):
                table.append(
                    [case.workload, params_text(case), name, *factor.cells(), row.threads, row.median_seconds]
                )

    sheet = Sheet(view, wide=len(panels) > MOST_IN_COLUMN)
    looks = {name: look(index) for index, name in enumerate(series)}
    from_one = all(curve[0][0] == 1 for panel in panels for curve in panel.curves.values())
    base = "one thread" if from_one else "its fewest threads"
    pen: dict[str, Any] = {"color": MUTED, "linewidth": sheet.em / 14, "linestyle": (0, (1, 1.5))}
    for panel, drawn in zip(panels, draw_panels(sheet, panels, looks, "speedup"), strict=True):
        for fewest, most in sorted({(curve[0][0], curve[-1][0]) for curve in panel.curves.values()}):
            drawn.axes.add_line(Line2D([fewest, most], [1, most / fewest], **pen))
    keys = [marker_key(one, view.name(name), line=True) for name, one in looks.items()]
    view.notes.append(f"Each contender is set against itself on {base}.")
    return sheet.finish(
        view.processor(CPU),
        [*keys, (Line2D([], [], **pen), "ideal")],
        f"Thread scaling on {view.processor(CPU)}. Error bars are 95% intervals.",
        table,
    )


def _sweeps(case: Case) -> dict[str, list[Measurement]]:
    """The rows, by rising thread count, of each contender that has several on one machine."""
    timed = (row for row in case.side() if row.status == "ok" and row.threads > 0 and not row.fault)
    rows = sorted(timed, key=lambda row: row.threads)
    groups = grouped(rows, lambda row: f"{row.contender} on {row.machine}" if row.machine else row.contender)
    return {name: group for name, group in groups.items() if group[0].threads < group[-1].threads}


def _curve(rows: list[Measurement]) -> Curve:
    curve: Curve = [(rows[0].threads, Factor(1, marks=marks_of_rows(rows[0])))]
    for row in rows[1:]:
        ratio = ratio_of(rows[0], row)
        curve.append((row.threads, Factor(ratio.value, ratio.low, ratio.high, marks_of_rows(rows[0], row))))
    return curve
