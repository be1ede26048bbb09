"""Draws the ladder.

On a logarithmic axis a division is a length, so each rung is a bar that is shorter than the one above by what
one piece of method was worth. Below that staircase, each case has its answers laid over each other in one
bar. The cases have an axis of their own, since their naive factors would leave the answers no room.
"""

import itertools
from dataclasses import dataclass

from matplotlib.axes import Axes

from fairspeed import _core
from fairspeed.plots import lettering
from fairspeed.plots.factor import Entry, Factor, signs
from fairspeed.plots.rows import RowChart, column_of
from fairspeed.plots.scale import LogScale
from fairspeed.plots.sheet import SMALL, Sheet
from fairspeed.plots.style import MUTED
from fairspeed.text.legend import Mark

# In ems.
_RUNG_PITCH, _CASE_PITCH, _LARGE, _PAD = 2.7, 1.4, 1.35, 0.4
# Of a line.
_RUNG_BAR, _CASE_BAR = 0.7, 0.72


@dataclass(frozen=True)
class Series:
    """One with a `heading` is an answer: it is bold, and the cases have a column for it."""

    key: str
    name: str
    detail: str
    colour: str
    heading: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Step:
    start: Factor
    end: Factor
    cause: str

    @property
    def text(self) -> str:
        ratio = self.start.value / self.end.value
        rough = signs((self.start.marks | self.end.marks) & {Mark.ROUGH})
        return f"{'÷' if ratio >= 1 else '×'} {rough}{_core.figure(max(ratio, 1 / ratio))}"

    @property
    def width(self) -> float:
        return max(lettering.width(self.text), lettering.width(self.cause, SMALL))


class Staircase:
    """`top` gets the staircase and each of `lines` one bar. `causes` name the steps, by their two series."""

    def __init__(
        self,
        sheet: Sheet,
        series: list[Series],
        causes: dict[tuple[str, str], str],
        top: Entry | None,
        lines: list[Entry],
    ) -> None:
        self.sheet, self.series, self.top, self.lines = sheet, series, top, lines
        self.rungs = self._bars(top) if top else []
        self.steps = [
            _Step(start, end, causes.get((above.key, below.key), ""))
            for (above, start), (below, end) in itertools.pairwise(self.rungs)
        ]
        self.answers = [one for one in series if one.heading] or series
        naive = [
            column_of(lines, one.key, one.name.rsplit(maxsplit=1)) for one in series[:1] if not one.heading
        ]
        columns = [*naive, *(column_of(lines, one.key, one.heading) for one in series if one.heading)]
        self.columns = columns if lines else []
        labels = [lettering.width(entry.label) for entry in lines]
        for one, _ in self.rungs:
            labels += [lettering.width(one.name, bold=True), lettering.width(one.detail, SMALL)]
        large = [
            lettering.width(factor.text, _LARGE, bold=True) + _PAD * sheet.em for _, factor in self.rungs
        ]
        self.chart = RowChart(sheet, max(labels), RowChart.width_of(sheet, self.columns))
        self.top_chart = RowChart(sheet, max(labels), max(large, default=0))

    def draw(self) -> None:
        em = self.sheet.em
        label = f"{'GPU speedup' if self.sheet.view.device else 'speedup over one naive thread'} (log scale)"
        if self.top and self.rungs:
            after = max((step.width for step in self.steps[:1]), default=0) + 1.5 * _PAD * em
            scale = self.top_chart.factor_scale((factor for _, factor in self.rungs), after)
            self.top_chart.factor_axis(self._rungs(self.top, scale), scale, None if self.lines else label)
        if self.lines:
            factors = [factor for entry in self.lines for _, factor in self._answers(entry)]
            scale = self.chart.factor_scale(factors, _PAD * em)
            self.chart.factor_axis(self._cases(scale), scale, label)

    def _bars(self, entry: Entry) -> list[tuple[Series, Factor]]:
        return [(one, entry.factors[one.key]) for one in self.series if one.key in entry.factors]

    def _answers(self, entry: Entry) -> list[tuple[Series, Factor]]:
        return [(one, factor) for one, factor in self._bars(entry) if one in self.answers]

    def _heading(self, axes: Axes, text: str) -> None:
        text = lettering.fitted(text, self.sheet.right - self.sheet.left)
        self.chart.on_left(axes, text, -0.5, dy=0.7 * self.sheet.em, style="italic")

    def _rungs(self, top: Entry, scale: LogScale) -> Axes:
        sheet, chart, em = self.sheet, self.top_chart, self.sheet.em
        sheet.space(1.5)
        axes = chart.block(len(self.rungs), _RUNG_PITCH)
        self._heading(axes, top.label + (": the GPU against" if sheet.view.device else ""))
        for line, (one, factor) in enumerate(self.rungs):
            chart.bar(axes, scale, factor, line, _RUNG_BAR, one.colour)
            weight = "bold" if one.heading else "normal"
            name = lettering.fitted(one.name, chart.label_room, bold=True)
            chart.on_left(axes, name, line, dy=0.5 * em, weight=weight)
            detail = lettering.fitted(one.detail, chart.label_room, SMALL)
            chart.on_left(axes, detail, line, dy=-0.55 * em, scale=SMALL, color=MUTED)
            chart.on_right(axes, factor.text, line, sheet.right, scale=_LARGE, weight=weight)
        for line, step in enumerate(self.steps, start=1):
            self._step(axes, scale, line, step)
        return axes

    def _step(self, axes: Axes, scale: LogScale, line: int, step: _Step) -> None:
        """An arrow from the end of the bar above to the end of this one, with what it divides by."""
        em = self.sheet.em
        start, end = scale.clipped(step.start.value), scale.clipped(step.end.value)
        pen = {"color": MUTED, "linewidth": em / 14}
        # A bar that lies left of 1 is in the way, so the arrow stays above it.
        y = line if end >= 1 else line - 0.5
        if start > end:
            axes.plot([start, start, end], [line - 1 + _RUNG_BAR / 2, y, y], color=MUTED, linewidth=em / 14)
        if scale.points(start) - scale.points(end) > 0.8 * em:
            arrow = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "mutation_scale": 0.8 * em, **pen}
            axes.annotate("", (end, y), (start, y), arrowprops=arrow)
        x = min(scale.points(max(start, step.end.ends[1], 1)) + _PAD * em, scale.length - step.width)
        box = {"facecolor": "white", "linewidth": 0, "pad": 0}
        at = scale.value(x), line
        self.sheet.write(axes, step.text, at, dy=0.5 * em if step.cause else 0, bbox=box)
        self.sheet.write(axes, step.cause, at, dy=-0.55 * em, scale=SMALL, color=MUTED, bbox=box)

    def _cases(self, scale: LogScale) -> Axes:
        sheet, chart = self.sheet, self.chart
        sheet.space(0.5 + max((len(column.heading) for column in self.columns), default=1))
        axes = chart.table([entry.label for entry in self.lines], self.columns, _CASE_PITCH)
        if self.rungs:
            self._heading(axes, "each case")
        for line, entry in enumerate(self.lines):
            self.sheet.marks.update(*(factor.marks for _, factor in self._bars(entry)))
            # The longest first, so that none is hidden.
            for one, factor in sorted(
                self._answers(entry), key=lambda bar: -max(bar[1].value, 1 / bar[1].value)
            ):
                chart.bar(axes, scale, factor, line, _CASE_BAR, one.colour)
        return axes
