"""Charts with a line for each case: its label on the left, then the axes, then columns of figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.transforms import offset_copy

from fairspeed.plots import lettering
from fairspeed.plots.factor import Entry, Factor, is_doubtful
from fairspeed.plots.scale import LogScale, plain_factor
from fairspeed.plots.sheet import SMALL, Sheet
from fairspeed.plots.style import BAND, INK, MUTED, Look

# In ems.
_GAP, _LEAST_INTERVAL = 0.7, 0.3
_WIDEST_LABELS = 0.36  # Of the sheet.


@dataclass(frozen=True)
class Column:
    """`heading` has a text for each of its lines."""

    heading: Sequence[str]
    cells: Sequence[str]

    @property
    def width(self) -> float:
        headings = [lettering.width(line, SMALL) for line in self.heading]
        # The last may be a mean, which is bold.
        return max(*headings, *map(lettering.width, self.cells), lettering.width(self.cells[-1], bold=True))


def column_of(entries: Sequence[Entry], series: str, heading: Sequence[str] = ()) -> Column:
    return Column(
        heading, [entry.factors[series].text if series in entry.factors else "–" for entry in entries]
    )


class RowChart:
    """Line i of a block is at y = i. Its blocks share their left and right edges."""

    def __init__(self, sheet: Sheet, label_width: float, columns_width: float) -> None:
        self.sheet = sheet
        self.label_room = min(label_width, _WIDEST_LABELS * sheet.width)
        self.left = sheet.left + self.label_room + _GAP * sheet.em
        self.right = sheet.right - columns_width
        self.length = self.right - self.left

    @property
    def whole_width(self) -> tuple[float, float]:
        """The sheet's edges, as fractions of the axes."""
        return (self.sheet.left - self.left) / self.length, (self.sheet.right - self.left) / self.length

    @staticmethod
    def width_of(sheet: Sheet, columns: Iterable[Column]) -> float:
        return sum(column.width + _GAP * sheet.em for column in columns)

    def block(self, count: int, pitch: float) -> Axes:
        """Bare axes for `count` lines of `pitch` ems."""
        (axes,) = self.sheet.strip(count * pitch * self.sheet.em, [(self.left, self.right)])
        axes.set(ylim=(count - 0.5, -0.5), yticks=[], facecolor="none")
        axes.spines["left"].set_visible(False)
        return axes

    def table(
        self, labels: Sequence[str], columns: Sequence[Column], pitch: float, bold: int | None = None
    ) -> Axes:
        """A block with its labels and columns. Line number `bold` stands out."""
        sheet = self.sheet
        axes = self.block(len(labels), pitch)
        for line, label in enumerate(labels):
            weight = "bold" if line == bold else "normal"
            self.on_left(
                axes, lettering.fitted(label, self.label_room, bold=line == bold), line, weight=weight
            )
            if line % 2 == 0 and len(labels) > 2:
                axes.axhspan(
                    line - 0.5,
                    line + 0.5,
                    *self.whole_width,
                    color=BAND,
                    linewidth=0,
                    zorder=0,
                    clip_on=False,
                )
            for column, edge in zip(columns, self.edges(columns), strict=True):
                self.on_right(axes, column.cells[line], line, edge, weight=weight)
        for column, edge in zip(columns, self.edges(columns), strict=True):
            for line, text in enumerate(reversed(column.heading)):
                dy = (0.65 + line) * sheet.em
                self.on_right(axes, text, -0.5, edge, dy=dy, scale=SMALL, color=MUTED)
        return axes

    def edges(self, columns: Sequence[Column]) -> list[float]:
        """The right edge of each."""
        return [
            self.sheet.right - self.width_of(self.sheet, columns[index + 1 :])
            for index in range(len(columns))
        ]

    def head_with_marker(self, axes: Axes, look: Look, x: float) -> None:
        """Above the column whose middle is at `x`."""
        above = offset_copy(axes.transAxes, self.sheet.figure, y=0.55 * self.sheet.em, units="points")
        at = (x - self.left) / self.length, 1
        axes.plot(*at, marker=look.marker, color=look.colour, transform=above, clip_on=False)

    def on_left(
        self, axes: Axes, text: str, y: float, dy: float = 0, scale: float = 1, **options: str
    ) -> None:
        self._beside(axes, text, y, self.sheet.left, dy, scale, ha="left", **options)

    def on_right(
        self, axes: Axes, text: str, y: float, edge: float, dy: float = 0, scale: float = 1, **options: str
    ) -> None:
        self._beside(axes, text, y, edge, dy, scale, ha="right", **options)

    def factor_scale(self, factors: Iterable[Factor], after: float) -> LogScale:
        """Holds 1 and every interval, with `after` points to spare."""
        values = [1.0, *(end for factor in factors for end in factor.ends)]
        return LogScale.around(values, self.length, 0.8 * self.sheet.em, after, self.sheet.view.settings.xlim)

    def factor_axis(self, axes: Axes, scale: LogScale, label: str | None) -> None:
        """With the line at which both sides are equal. Without a label, it has only its ticks."""
        scale.apply(axes, "x", self.sheet.em, plain_factor)
        axes.axvline(1, color=INK, linewidth=self.sheet.em / 12, zorder=2.5)
        if label is None:
            self.sheet.space(1.6)
        else:
            self.x_label(axes, label)

    def x_label(self, axes: Axes, label: str) -> None:
        axes.set_xlabel(label)
        self.sheet.space(3.2)

    def bar(self, axes: Axes, scale: LogScale, factor: Factor, y: float, height: float, colour: str) -> None:
        """From 1 to the factor, with its interval unless that would be a mere dot."""
        self.sheet.marks |= factor.marks
        hatch = "////" if is_doubtful(factor.marks) else None
        axes.barh(y, factor.value - 1, height, 1, color=colour, edgecolor="white", hatch=hatch, zorder=2)
        if scale.points(factor.ends[1]) - scale.points(factor.ends[0]) > _LEAST_INTERVAL * self.sheet.em:
            halo = withStroke(linewidth=self.sheet.em / 5, foreground="white")
            self.sheet.error_bars(axes, [(y, factor)]).set_path_effects([halo])

    def _beside(
        self, axes: Axes, text: str, y: float, x: float, dy: float, scale: float, **options: str
    ) -> None:
        self.sheet.write(
            axes, text, (0, y), x - self.left, dy, scale, xycoords=("axes fraction", "data"), **options
        )
