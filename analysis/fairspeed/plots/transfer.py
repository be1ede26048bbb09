"""The link's rates against the size of a copy, for each kind of host memory, and the rate of pinning it."""

import math
from typing import Any

from matplotlib.axes import Axes

from fairspeed.model.records import PAGEABLE, PINNED, STAGED
from fairspeed.model.transfers import BARE, BOTH, DIRECTIONS, Transfers, point_rate
from fairspeed.plots.panels import Place, grid
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.scale import LogScale
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.style import INK, Look, look
from fairspeed.plots.view import View
from fairspeed.text.markup import Cell
from fairspeed.text.wording import joined, link, size

PINNING = "pinning"
_TITLES = {BOTH: "both at once, in all", PINNING: "pinning the memory"}
# The methods that are also transfer modes look as they do in the other figures.
_LOOKS = {BARE: Look(INK, "x", ""), PINNED: look(1), PAGEABLE: look(2), STAGED: look(3)}
_FREE_LOOKS = (0, 4, 5)

_Rates = dict[str, dict[int, float]]


def draw(view: View) -> Plot:
    survey = view.results.transfers
    if not survey or not survey.points:
        raise NoDataError("the file has no survey of the link; run fairspeed transfer")
    methods = view.series(survey.methods)
    panels = {name: rates for name, rates in _panels(survey, methods).items() if any(rates.values())}
    looks = _looks(survey.methods)

    sheet = Sheet(view)
    sizes = [at for rates in panels.values() for curve in rates.values() for at in curve]
    places = grid(sheet, [view.name(name, _TITLES.get(name)) for name in panels], "GB/s", most_across=2)
    for place, (name, rates) in zip(places, panels.items(), strict=True):
        _frame(sheet, place, sizes)
        for method, curve in rates.items():
            _curve(place.axes, curve, looks[method], sheet.em)
        best = {
            method: [
                (at, point_rate(point) / 1e9)
                for at, point in survey.fastest(method, name).items()
                if point.chunk_bytes
            ]
            for method in methods
        }
        for method, points in best.items():
            if points:
                sheet.markers(place.axes, points, looks[method], hollow=True)
        highest = [rate for method in methods for _, rate in (*rates[method].items(), *best[method])]
        place.axes.set_ylim(*(view.settings.ylim or (0, 1.08 * max(highest))))
    if any(point.chunk_bytes for point in survey.points):
        view.notes.append("A hollow marker is the best choice of chunks and streams, where that is faster.")
    hardware = joined(view.processor(survey.device), link(view.results.machine))
    keys = [marker_key(looks[method], view.name(method), line=True) for method in methods]
    return sheet.finish(
        hardware, keys, f"Transfer rates against size, for {hardware}.", _table(survey, methods)
    )


def _looks(methods: list[str]) -> dict[str, Look]:
    others = [method for method in methods if method not in _LOOKS]
    free = [*_FREE_LOOKS, *range(7, 7 + len(others))]
    return _LOOKS | {method: look(index) for method, index in zip(others, free, strict=False)}


def _panels(survey: Transfers, methods: list[str]) -> dict[str, _Rates]:
    panels = {
        direction: {
            method: {at: point_rate(point) / 1e9 for at, point in survey.usual(method, direction).items()}
            for method in methods
        }
        for direction in DIRECTIONS
    }
    costs = sorted((cost for cost in survey.pinning if cost.seconds > 0), key=lambda cost: cost.bytes)
    panels[PINNING] = {
        method: {cost.bytes: cost.bytes / cost.seconds / 1e9 for cost in costs if cost.method == method}
        for method in methods
    }
    return panels


def _frame(sheet: Sheet, place: Place, sizes: list[int]) -> None:
    em, axes = sheet.em, place.axes
    x = LogScale.around(sizes, place.length, 0.6 * em, 0.6 * em, sheet.view.settings.xlim)
    x.apply(axes, "x", em, lambda at: size(math.ceil(at)), base=1024)
    axes.set_xlabel("size")
    axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.grid(True)


def _curve(axes: Axes, curve: dict[int, float], own: Look, em: float) -> None:
    # The reference has no line, and lies on top of the method that should equal it.
    layer = 2 if own.line else 3
    pen: dict[str, Any] = {"color": own.colour, "marker": own.marker, "linestyle": own.line}
    axes.plot(list(curve), list(curve.values()), markersize=0.36 * em, zorder=layer, **pen)


def _table(survey: Transfers, methods: list[str]) -> list[list[Cell]]:
    """With every choice of chunks and streams."""
    table: list[list[Cell]] = [
        ["series", "direction", "bytes", "chunk_bytes", "streams", "seconds", "bytes_per_second"]
    ]
    for one in (point for point in survey.points if point.method in methods):
        choice = [one.bytes, one.chunk_bytes, one.streams]
        table.append([one.method, one.direction, *choice, one.median_seconds, point_rate(one)])
    for cost in (cost for cost in survey.pinning if cost.method in methods and cost.seconds > 0):
        table.append([cost.method, PINNING, cost.bytes, None, None, cost.seconds, cost.bytes / cost.seconds])
    return table
