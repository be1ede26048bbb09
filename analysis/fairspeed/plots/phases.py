"""Where the GPU's time goes when copies count: the shares of upload, kernel and download."""

import dataclasses

from matplotlib.axes import Axes

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.model.records import RESIDENT, Measurement
from fairspeed.model.results import Case
from fairspeed.plots import lettering
from fairspeed.plots.factor import is_doubtful, marks_of_rows, signs, words
from fairspeed.plots.names import params_text
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.rows import Column, RowChart
from fairspeed.plots.sheet import SMALL, Sheet, patch_key
from fairspeed.plots.style import INK, NAVY, ORANGE, SAND
from fairspeed.plots.view import MOST_ROWS, View
from fairspeed.text.markup import Cell

_COLOURS = {"upload": ORANGE, "kernel": NAVY, "download": SAND}

_Best = dict[Case, Measurement]


def draw(view: View) -> Plot:
    if not view.device:
        raise NoDataError("no GPU was measured")
    modes = [mode for mode in view.results.transfer_modes(view.device) if mode != RESIDENT]
    best = {mode: rows for mode in modes if (rows := _best_rows(view, mode))}
    if not best:
        raise NoDataError("no GPU row has the times of its copies; run with --transfer pinned")
    best = {mode: best[mode] for mode in view.series(list(best), list(best)[:1])}
    cases = [case for case in view.cases if any(case in rows for rows in best.values())]
    view.not_drawn("No phases", cases)
    cases = view.at_most(MOST_ROWS, cases)

    sheet = Sheet(view)
    columns = {
        mode: Column(["time"], [_time(rows.get(case)) for case in cases]) for mode, rows in best.items()
    }
    labels = [view.label(case) for case in cases]
    widest = max(RowChart.width_of(sheet, [column]) for column in columns.values())
    chart = RowChart(sheet, max(map(lettering.width, labels)), widest)
    for mode, rows in best.items():
        sheet.space(1.2)
        axes = chart.table(labels, [columns[mode]], 1.5 if len(cases) > 3 else 2.2)
        _bars(chart, axes, [rows.get(case) for case in cases])
        chart.x_label(
            axes, lettering.fitted(f"share of the GPU's time ({view.name(mode)})", chart.length + widest)
        )
    return sheet.finish(
        view.processor(view.device),
        [patch_key(colour, view.name(phase)) for phase, colour in _COLOURS.items()],
        f"The shares of upload, kernel and download in the best contender's time on "
        f"{view.processor(view.device)}, by the device's own events. The time on the right is the host's.",
        _table(best),
    )


def _seconds(row: Measurement) -> dict[str, float]:
    return dataclasses.asdict(row.phases) if row.phases else {}


def _best_rows(view: View, mode: str) -> _Best:
    best = {case: view.results.best_row(case.side(view.device, mode)) for case in view.cases}
    return {case: row for case, row in best.items() if row and sum(_seconds(row).values()) > 0}


def _time(row: Measurement | None) -> str:
    if not row:
        return "–"
    return _core.duration(_core.median(row.seconds)).replace("us", "µs") + signs(marks_of_rows(row))


def _bars(chart: RowChart, axes: Axes, rows: list[Measurement | None]) -> None:
    low, high = chart.sheet.view.settings.xlim or (0, 100)
    if high > 100:
        raise InputError("phases.xlim is in percent, from 0 to 100")
    axes.set_xlim(low, high)
    axes.locator_params(axis="x", nbins=4, steps=[1, 2.5, 5, 10])
    axes.xaxis.set_major_formatter("{x:g}%")
    for line, row in enumerate(rows):
        if not row:
            continue
        marks, seconds, start = marks_of_rows(row), _seconds(row), 0.0
        chart.sheet.marks |= marks
        for phase, colour in _COLOURS.items():
            share = 100 * seconds[phase] / sum(seconds.values())
            hatch = "////" if is_doubtful(marks) else None
            axes.barh(line, share, 0.78, start, color=colour, edgecolor="white", hatch=hatch)
            left, right = max(start, low), min(start + share, high)
            text = f"{share:.0f}%"
            if (right - left) / (high - low) * chart.length > lettering.width(text, SMALL) + 2:
                at, ink = ((left + right) / 2, line), "white" if colour == NAVY else INK
                box = {"facecolor": colour, "linewidth": 0, "pad": 0.5}
                chart.sheet.write(axes, text, at, scale=SMALL, ha="center", color=ink, bbox=box)
            start += share


def _table(best: dict[str, _Best]) -> list[list[Cell]]:
    table: list[list[Cell]] = [
        ["workload", "params", "series", "contender", "phase", "seconds", "share", "marks"]
    ]
    for mode, rows in best.items():
        for case, row in rows.items():
            seconds, marks = _seconds(row), words(marks_of_rows(row))
            for phase, time in seconds.items():
                share = time / sum(seconds.values())
                table.append(
                    [case.workload, params_text(case), mode, row.contender, phase, time, share, marks]
                )
    return table
