"""Numbers beside crowded points, and the key that says what each stands for."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from fairspeed.plots import lettering
from fairspeed.plots.scale import LogScale
from fairspeed.plots.sheet import SMALL, Sheet
from fairspeed.plots.style import MUTED

# In ems.
_MARKER, _HEIGHT, _KEY_PITCH, _KEY_GAP = 0.3, 0.7, 1.15, 0.5
_DISTANCES = (0.35, 0.9, 1.5, 2.1, 2.8)
# From below, where no roof is, around to above.
_DIRECTIONS = [math.radians(degrees) for degrees in (-45, -90, 0, -135, 180, 45, 90, 135)]
_ALONG_LINE = [step / 8 for step in range(1, 8)]

# Left, bottom, right and top, in points from the corner of the axes.
_Box = tuple[float, float, float, float]


def _box(x: float, y: float, half_width: float, half_height: float) -> _Box:
    return x - half_width, y - half_height, x + half_width, y + half_height


def _overlap(a: _Box, b: _Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def number_points(
    sheet: Sheet, axes: Axes, x: LogScale, y: LogScale, points: Sequence[tuple[int, float, float]]
) -> None:
    """Each number takes the nearest free place. A far one gets a line, which avoids the other points."""
    em = sheet.em
    centres = [(x.points(across), y.points(up)) for _, across, up in points]
    taken = [_box(*centre, _MARKER * em, _MARKER * em) for centre in centres]
    for (number, across, up), (left, bottom) in zip(points, centres, strict=True):
        half = lettering.width(str(number), SMALL) / 2 + 0.1 * em, (_HEIGHT / 2 + 0.1) * em
        places = [
            (far, (far * em + half[0]) * math.cos(angle), (far * em + half[1]) * math.sin(angle))
            for far in _DISTANCES
            for angle in _DIRECTIONS
        ]

        boxes = {place: _box(left + place[1], bottom + place[2], *half) for place in places}
        others = [box for box in taken if not _overlap(box, _box(left, bottom, 0, 0))]
        crowding = {}
        for (far, dx, dy), box in boxes.items():
            outside = min(box[0], box[1], x.length - box[2], y.length - box[3]) < 0
            line = [_box(left + share * dx, bottom + share * dy, 0, 0) for share in _ALONG_LINE]
            crossed = sum(any(_overlap(dot, other) for dot in line) for other in others)
            crowding[far, dx, dy] = outside + crossed + sum(_overlap(box, other) for other in taken)
        far, dx, dy = place = min(places, key=crowding.__getitem__)
        taken.append(boxes[place])
        if far > _DISTANCES[0]:
            share = 1 - half[1] / math.hypot(dx, dy)
            end = x.value(left + share * dx), y.value(bottom + share * dy)
            axes.plot([across, end[0]], [up, end[1]], color=MUTED, linewidth=em / 24)
        halo = [withStroke(linewidth=em / 5, foreground="white")]
        sheet.write(axes, str(number), (across, up), dx, dy, SMALL, ha="center", path_effects=halo, zorder=5)


def number_key(sheet: Sheet, labels: Sequence[str]) -> None:
    """Label i has the number i + 1. They run down as many columns as fit."""
    em, room = sheet.em, sheet.right - sheet.left
    indent = lettering.width(str(len(labels)), SMALL) + _KEY_GAP * em
    labels = [lettering.fitted(label, room - indent, SMALL) for label in labels]
    widths = [indent + lettering.width(label, SMALL) + 2 * _KEY_GAP * em for label in labels]
    for lines in range(1, len(labels) + 1):
        columns = [max(widths[first : first + lines]) for first in range(0, len(labels), lines)]
        if sum(columns) <= room + 2 * _KEY_GAP * em:
            break
    (axes,) = sheet.strip(lines * _KEY_PITCH * em, [(sheet.left, sheet.right)])
    axes.set(xlim=(0, room), ylim=(lines - 0.5, -0.5), xticks=[], yticks=[], frame_on=False)
    sheet.space(0.4)
    for index, label in enumerate(labels):
        at = sum(columns[: index // lines]) + indent, index % lines
        sheet.write(axes, str(index + 1), at, -_KEY_GAP * em, scale=SMALL, ha="right", color=MUTED)
        sheet.write(axes, label, at, scale=SMALL)
