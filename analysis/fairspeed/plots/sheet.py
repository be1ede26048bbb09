"""Lays a figure out from top to bottom, in points: title, legend, strips of axes, notes.

matplotlib's own layout engines give a slightly different result on each save, and settle the width of the
axes too late for labels to be fitted to it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fairspeed.errors import InputError
from fairspeed.plots import lettering
from fairspeed.plots.factor import Factor, Marks, is_doubtful
from fairspeed.plots.plot import Plot
from fairspeed.plots.style import INK, MUTED, Look
from fairspeed.plots.view import View
from fairspeed.text.legend import Mark, legend
from fairspeed.text.markup import Cell

# Lengths are in ems.
SMALL = 0.875
_LINE = 1.25
_HANDLE, _HANDLE_GAP, _COLUMN_GAP = 1.8, 0.5, 1.2
_NARROWEST_AXES = 4
# How far a chosen height may squeeze the axes before their labels collide.
_MOST_SQUEEZED = 0.65

Key = tuple[Artist, str]


def marker_key(look: Look, name: str, line: bool = False) -> Key:
    return Line2D([], [], color=look.colour, marker=look.marker, linestyle=look.line if line else ""), name


def patch_key(colour: str, name: str) -> Key:
    return Patch(facecolor=colour, edgecolor=MUTED), name


@dataclass
class _Strip:
    height: float
    axes: list[tuple[Axes, float, float]]


class Sheet:
    def __init__(self, view: View, wide: bool = False) -> None:
        """A `wide` sheet spans the page, unless the user has chosen a width."""
        self.view = view
        self.em = view.style.font_size
        width = view.settings.width or ("page" if wide else "column")
        self.width: float = 72 * (getattr(view.style, width) if isinstance(width, str) else width)
        self.left, self.right = view.style.margin, self.width - view.style.margin
        self.figure = Figure()
        self.marks: set[Mark] = set()
        self._strips: list[_Strip] = []

    def space(self, ems: float) -> None:
        self._strips.append(_Strip(ems * self.em, []))

    def strip(self, height: float, spans: Iterable[tuple[float, float]]) -> list[Axes]:
        """Axes side by side, each between its left and right. A chosen height stretches these strips."""
        placed = [(self.figure.add_axes((0, 0, 1, 1)), left, right) for left, right in spans]
        if any(right - left < _NARROWEST_AXES * self.em for _, left, right in placed):
            raise InputError(
                f"the {self.view.kind} figure is too narrow; set a larger width or a smaller font_size"
            )
        self._strips.append(_Strip(height, placed))
        return [axes for axes, _, _ in placed]

    def write(
        self,
        axes: Axes,
        text: str,
        at: tuple[float, float],
        dx: float = 0,
        dy: float = 0,
        scale: float = 1,
        **options: Any,
    ) -> None:
        """Text at a point of the data, or of `xycoords`, moved by `dx` and `dy` points."""
        options = {"va": "center_baseline", "annotation_clip": False, "fontsize": scale * self.em, **options}
        text, is_math = lettering.typeset(text)
        axes.annotate(text, at, (dx, dy), textcoords="offset points", parse_math=is_math, **options)

    def markers(self, axes: Axes, points: Sequence[tuple[float, float]], look: Look, hollow: bool) -> None:
        xs, ys = [x for x, _ in points], [y for _, y in points]
        face = "white" if hollow else look.colour
        axes.plot(xs, ys, look.marker, color=look.colour, markerfacecolor=face, zorder=3)

    def point(self, axes: Axes, at: tuple[float, float], look: Look, marks: Marks) -> None:
        self.marks |= marks
        self.markers(axes, [at], look, is_doubtful(marks))

    def error_bars(
        self, axes: Axes, factors: Iterable[tuple[float, Factor]], vertical: bool = False
    ) -> Line2D:
        """Each at its place on the other axis. They lie under the markers, so a tight one is hidden."""
        bars = [(at, factor.ends) for at, factor in factors if factor.low and factor.high]
        across = [place for at, _ in bars for place in (at, at, math.nan)]
        along = [end for _, ends in bars for end in (*ends, math.nan)]
        xs, ys = (across, along) if vertical else (along, across)
        return axes.plot(xs, ys, color=INK, lw=self.em / 12, solid_capstyle="butt", zorder=2.8)[0]

    def finish(self, title: str, keys: Sequence[Key], caption: str, data: list[list[Cell]]) -> Plot:
        """The user's title, if there is one, replaces `title`."""
        view, em, room = self.view, self.em, self.right - self.left
        margin = view.style.margin / em
        titles = lettering.wrapped(
            title if view.settings.title is None else view.settings.title, room, bold=True
        )
        names = [lettering.fitted(name, room - (_HANDLE + _HANDLE_GAP) * em) for _, name in keys]
        columns = self._legend_columns(names)
        notes = legend(self.marks)
        notes += [*view.notes, *view.caveats()]
        footer = lettering.wrapped(" ".join(notes), room, SMALL)

        legend_top = (margin + _LINE * len(titles) + 0.3 * bool(titles)) * em
        top = legend_top + (_LINE * math.ceil(len(keys) / columns) + 0.3 * bool(keys)) * em
        height = self._place_strips(top, (_LINE * SMALL * len(footer) + margin) * em)

        x = self.left / self.width
        for index, line in enumerate(titles):
            self.figure.text(x, 1 - (margin + _LINE * index + 0.9) * em / height, line, weight="bold")
        for index, line in enumerate(reversed(footer)):
            y = (margin + SMALL * (_LINE * index + 0.25)) * em / height
            self.figure.text(x, y, line, color=MUTED, fontsize=SMALL * em)
        if keys:
            self.figure.legend(
                [handle for handle, _ in keys],
                # Some versions of matplotlib drop a name that starts with an underscore.
                [f"\N{ZERO WIDTH SPACE}{name}" if name.startswith("_") else name for name in names],
                loc="upper left",
                bbox_to_anchor=(x, 1 - legend_top / height),
                ncols=columns,
                frameon=False,
                borderpad=0,
                borderaxespad=0,
                labelspacing=0.25,
                handlelength=_HANDLE,
                handletextpad=_HANDLE_GAP,
                columnspacing=_COLUMN_GAP,
            )
        return Plot(view.file_name, " ".join([caption, *notes]), self.figure, data, view.style)

    def _legend_columns(self, names: list[str]) -> int:
        """The fewest that give the fewest lines."""
        widest = max(map(lettering.width, names), default=0)
        extra = (_HANDLE + _HANDLE_GAP + _COLUMN_GAP) * self.em
        room = self.right - self.left + _COLUMN_GAP * self.em
        if sum(lettering.width(name) + extra for name in names) <= room:
            return max(1, len(names))
        lines = math.ceil(len(names) / max(1, int(room / (widest + extra))))
        return math.ceil(len(names) / lines)

    def _place_strips(self, top: float, bottom: float) -> float:
        """Sizes the figure, and returns its height."""
        fixed = top + bottom + sum(strip.height for strip in self._strips if not strip.axes)
        stretchy = sum(strip.height for strip in self._strips if strip.axes)
        chosen = self.view.settings.height
        height = 72 * chosen if chosen else fixed + stretchy
        stretch = (height - fixed) / stretchy
        if stretch < _MOST_SQUEEZED:
            least = math.ceil((fixed + _MOST_SQUEEZED * stretchy) / 7.2) / 10
            raise InputError(f"the {self.view.kind} figure needs a height of {least} inches, or fewer cases")
        self.figure.set_size_inches(self.width / 72, height / 72)
        for strip in self._strips:
            own = strip.height * (stretch if strip.axes else 1)
            top += own
            for axes, left, right in strip.axes:
                axes.set_position(
                    (left / self.width, 1 - top / height, (right - left) / self.width, own / height)
                )
        return height
