"""Speedup against the size of the problem, with the size at which the GPU breaks even."""

import itertools
import math
from functools import partial

from fairspeed.model.sweeps import Sweep, crossing, grouped, size_sweeps
from fairspeed.plots import lettering
from fairspeed.plots.factor import FACTOR_COLUMNS, Factor, signs, speedups_of
from fairspeed.plots.names import params_text, telling_params
from fairspeed.plots.panels import MOST_IN_COLUMN, Curve, Drawn, Panel, draw_panels
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.scale import with_suffix
from fairspeed.plots.sheet import SMALL, Sheet, marker_key
from fairspeed.plots.style import INK, Look
from fairspeed.plots.view import View
from fairspeed.text.legend import Mark
from fairspeed.text.markup import Cell

# Sizes that are all powers of two are written as "64Ki", and others as "40k".
_UNITS = {2: 1024, 10: 1000}


def draw(view: View) -> Plot:
    modes = view.series(view.modes)
    cases = [case for case in view.cases if speedups_of(case, view.device).keys() & modes]
    sweeps = size_sweeps(cases)
    if not sweeps:
        raise NoDataError("no workload ran at several sizes; run with, for example, --set n=2^10..2^24")
    panels = [
        _panel(view, sweep, modes, title) for sweep, title in zip(sweeps, _titles(view, sweeps), strict=True)
    ]

    sheet = Sheet(view, wide=len(panels) > MOST_IN_COLUMN)
    looks = {mode: view.mode_look(mode) for mode in modes}
    for panel, drawn in zip(panels, draw_panels(sheet, panels, looks, "GPU speedup"), strict=False):
        _mark_break_even(sheet, panel, drawn, looks)
    keys = [marker_key(look, view.mode_name(mode), line=True) for mode, look in looks.items()]
    if any(_break_even(curve) for panel in panels for curve in panel.curves.values()):
        view.notes.append("≈ break-even, interpolated between the sizes on either side.")
    caption = f"Speedup against problem size, for {view.hardware}. Error bars are 95% intervals."
    return sheet.finish(view.hardware, keys, caption, _table(sweeps, panels))


def _titles(view: View, sweeps: list[Sweep]) -> list[str]:
    """A sweep by itself has room for all that stays fixed, and several name what tells them apart."""
    telling = {}
    for workload, own in grouped(sweeps, lambda sweep: sweep.cases[0].workload).items():
        firsts, varied = [sweep.cases[0] for sweep in own], [name for sweep in own for name in sweep.varied]
        fixed = [name for name in firsts[0].params if name not in varied and not name.endswith("_hash")]
        telling[workload] = fixed if len(sweeps) == 1 else telling_params(firsts, ignored=varied)
    return [view.label(sweep.cases[0], telling[sweep.cases[0].workload]) for sweep in sweeps]


def _panel(view: View, sweep: Sweep, modes: list[str], title: str) -> Panel:
    speedups = [(sweep.size(case), speedups_of(case, view.device)) for case in sweep.cases]
    curves = {
        mode: [(size, by_mode[mode]) for size, by_mode in speedups if mode in by_mode] for mode in modes
    }
    base = 2 if all(math.log2(size).is_integer() for size, _ in speedups) else 10
    return Panel(
        title=title,
        x_label=view.name(sweep.parameter),
        curves={mode: curve for mode, curve in curves.items() if curve},
        x_text=partial(with_suffix, base=_UNITS[base]),
        x_base=base,
    )


def _break_even(curve: Curve) -> Factor | None:
    """The size at which the curve last crosses 1, between the measured sizes on either side."""
    for (x0, y0), (x1, y1) in reversed(list(itertools.pairwise(curve))):
        if (y0.value < 1) != (y1.value < 1):
            return Factor(
                crossing(x0, y0.value, x1, y1.value), x0, x1, (y0.marks | y1.marks) - {Mark.UNDECIDED}
            )
    return None


def _mark_break_even(sheet: Sheet, panel: Panel, drawn: Drawn, looks: dict[str, Look]) -> None:
    """A line down from each crossing, with its size at the foot, above any label that is in the way."""
    em, axes = sheet.em, drawn.axes
    found = [(even, looks[mode]) for mode, curve in panel.curves.items() if (even := _break_even(curve))]
    taken: list[tuple[int, float]] = []
    for even, look in sorted(found, key=lambda pair: -pair[0].value):
        if not drawn.x.low < even.value < drawn.x.high:
            continue
        axes.plot([even.value] * 2, [drawn.y.low, 1], color=look.colour, linestyle=":", linewidth=em / 9)
        text = f"≈{with_suffix(even.value, _UNITS[panel.x_base], digits=2)}{signs(even.marks)}"
        room = lettering.width(text, SMALL) + 0.5 * em
        start = min(drawn.x.points(even.value), drawn.x.length - room)
        level = next(n for n in itertools.count() if all(n != at or start + room <= x for at, x in taken))
        taken.append((level, start))
        box = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        at = drawn.x.value(start), drawn.y.low
        sheet.write(axes, text, at, 0.3 * em, (0.8 + level) * em, SMALL, color=INK, bbox=box)


def _table(sweeps: list[Sweep], panels: list[Panel]) -> list[list[Cell]]:
    table: list[list[Cell]] = [[*FACTOR_COLUMNS, "parameter", "size", "break_even"]]
    for sweep, panel in zip(sweeps, panels, strict=True):
        cases = {sweep.size(case): case for case in sweep.cases}
        for mode, curve in panel.curves.items():
            even = _break_even(curve)
            for size, factor in curve:
                case = cases[size]
                own = [sweep.parameter, case.params[sweep.parameter], even.value if even else None]
                table.append([case.workload, params_text(case), mode, *factor.cells(), *own])
    return table
