"""A grid of small charts, each with curves of factors on logarithmic axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from fairspeed.plots import lettering
from fairspeed.plots.factor import Factor, Marks, is_doubtful, signs, union
from fairspeed.plots.scale import LogScale, plain_factor
from fairspeed.plots.sheet import Sheet
from fairspeed.plots.style import INK, Look
from fairspeed.text.legend import Mark

MOST_PANELS = 16
MOST_IN_COLUMN = 8

# In ems.
_NARROWEST = 13
# Where points are closer than this, a curve gets a band in place of error bars, and fewer markers.
_MARKER_PITCH = 0.9
_Y_LABEL, _Y_TICKS, _BETWEEN, _TITLE_LINE = 1.4, 3.0, 0.9, 1.2

Curve = list[tuple[float, Factor]]


@dataclass(frozen=True)
class Panel:
    """`curves` are by series, each in rising order of x. `x_text` writes a tick, at powers of `x_base`."""

    title: str
    x_label: str
    curves: dict[str, Curve]
    x_text: Callable[[float], str]
    x_base: int
    y_base: int = 10
    y_holds: float = 1

    @property
    def marks(self) -> Marks:
        # An interval that includes 1 can be seen to do so.
        return union(factor.marks for curve in self.curves.values() for _, factor in curve) - {Mark.UNDECIDED}


@dataclass(frozen=True)
class Place:
    """Lengths are in points."""

    axes: Axes
    length: float
    height: float


@dataclass(frozen=True)
class Drawn:
    axes: Axes
    x: LogScale
    y: LogScale


def draw_panels(sheet: Sheet, panels: Sequence[Panel], looks: dict[str, Look], y_label: str) -> list[Drawn]:
    """Draws the first `MOST_PANELS`, and notes any others."""
    if len(panels) > MOST_PANELS:
        sheet.view.notes.append(f"Of {len(panels)} sweeps, only the first {MOST_PANELS} are drawn.")
        panels = panels[:MOST_PANELS]
    curves = [curve for panel in panels for curve in panel.curves.values()]
    # The first point of a curve may be its own baseline.
    if any(factor.low is None for curve in curves for _, factor in curve[1:]):
        sheet.view.notes.append("Points with too few samples for an interval have no error bar.")
    places = grid(sheet, [panel.title + signs(panel.marks) for panel in panels], y_label)
    return [_panel(sheet, place, panel, looks) for place, panel in zip(places, panels, strict=True)]


def grid(sheet: Sheet, titles: Sequence[str], y_label: str, most_across: int = MOST_PANELS) -> list[Place]:
    """Empty axes under each title, in as few lines as fit."""
    em, count = sheet.em, len(titles)
    left = sheet.left + _Y_LABEL * em
    fitting = max(1, int((sheet.right - left) / (_NARROWEST * em)))
    across = math.ceil(count / math.ceil(count / min(fitting, most_across)))
    pitch = (sheet.right - left) / across
    length = pitch - (_Y_TICKS + _BETWEEN) * em
    height = min(max(0.62 * length, 7.5 * em), 22 * em)
    places = []
    for first in range(0, count, across):
        headings = [_heading(title, length) for title in titles[first : first + across]]
        starts = [left + index * pitch + _Y_TICKS * em for index in range(len(headings))]
        sheet.space(0.3 + _TITLE_LINE * max(map(len, headings)))
        strip = sheet.strip(height, [(start, start + length) for start in starts])
        sheet.space(3.2)
        strip[0].set_ylabel(y_label)
        strip[0].yaxis.set_label_coords(-(_Y_TICKS + 0.2) * em / length, 0.5)
        for axes, heading in zip(strip, headings, strict=True):
            for index, line in enumerate(reversed(heading)):
                up = (0.7 + index * _TITLE_LINE) * em
                sheet.write(axes, line, (0, 1), dy=up, xycoords="axes fraction", style="italic")
            places.append(Place(axes, length, height))
    return places


def _heading(title: str, room: float) -> list[str]:
    """One line or two."""
    first, *rest = lettering.wrapped(title, room) or [""]
    return [first, lettering.fitted(" ".join(rest), room)] if rest else [first]


def _panel(sheet: Sheet, place: Place, panel: Panel, looks: dict[str, Look]) -> Drawn:
    axes, length, height = place.axes, place.length, place.height
    em, settings = sheet.em, sheet.view.settings
    points = [point for curve in panel.curves.values() for point in curve]
    ends = [1, panel.y_holds, *(end for _, factor in points for end in factor.ends)]
    x = LogScale.around((at for at, _ in points), length, 0.6 * em, 0.6 * em, settings.xlim)
    y = LogScale.around(ends, height, 0.6 * em, 0.6 * em, settings.ylim)
    x.apply(axes, "x", em, panel.x_text, panel.x_base)
    y.apply(axes, "y", em, plain_factor, panel.y_base)
    axes.set_xlabel(lettering.fitted(panel.x_label, length))
    axes.axhline(1, color=INK, linewidth=em / 12)
    sheet.marks |= panel.marks
    for series, curve in panel.curves.items():
        _curve(sheet, axes, curve, looks[series], length)
    return Drawn(axes, x, y)


def _curve(sheet: Sheet, axes: Axes, curve: Curve, look: Look, length: float) -> None:
    xs = [at for at, _ in curve]
    axes.plot(xs, [factor.value for _, factor in curve], color=look.colour, linestyle=look.line)
    stride = math.ceil(len(curve) * _MARKER_PITCH * sheet.em / length)
    if stride > 1:
        lows, highs = zip(*(factor.ends for _, factor in curve), strict=True)
        axes.fill_between(xs, lows, highs, color=look.colour, alpha=0.3, linewidth=0)
    else:
        sheet.error_bars(axes, curve, vertical=True)
    sound = [(at, factor.value) for at, factor in curve if not is_doubtful(factor.marks)]
    doubtful = [(at, factor.value) for at, factor in curve if is_doubtful(factor.marks)]
    sheet.markers(axes, sound[::stride], look, hollow=False)
    sheet.markers(axes, doubtful, look, hollow=True)
