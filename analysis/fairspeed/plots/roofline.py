"""Each device's best contender under that device's measured roofs."""

from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fairspeed import _core
from fairspeed.model.records import CPU, Measurement
from fairspeed.model.results import Case
from fairspeed.model.sweeps import grouped
from fairspeed.plots.factor import Factor, marks_of_rows, signs, union
from fairspeed.plots.names import params_text
from fairspeed.plots.numbering import number_key, number_points
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.scale import LogScale, with_suffix
from fairspeed.plots.sheet import Key, Sheet, marker_key
from fairspeed.plots.style import MUTED, NAVY, ORANGE, LineStyle, Look
from fairspeed.plots.view import View
from fairspeed.text.markup import Cell

_BANDWIDTH = "bandwidth"
_MOST_CASES = 30
_ROOF_LINES: tuple[LineStyle, ...] = ("-", "--", ":", "-.")

# In ems.
_Y_AXIS = 4.4


@dataclass(frozen=True)
class _Point:
    row: Measurement
    rate: Factor

    @property
    def intensity(self) -> float:
        return self.row.work.flops / self.row.work.bytes


def draw(view: View) -> Plot:
    roofs = view.results.machine.roofs
    available = [device for device in (view.device, CPU) if roofs.get(device, {}).get(_BANDWIDTH, 0) > 0]
    if not view.cases or not available:
        raise NoDataError("the file has no measured roofs")
    # A file's other GPU device has a figure of its own.
    devices = [device for device in view.series([*view.results.gpu_devices(), CPU]) if device in available]
    best = {case: rows for case in view.cases if (rows := _best_rows(view, case, devices))}
    if not best:
        raise NoDataError("no case counts both floating-point operations and bytes")
    view.not_drawn("No FLOP rate to set against a roof", best)

    sheet = Sheet(view)
    em = sheet.em
    left, right = sheet.left + _Y_AXIS * em, sheet.right - 0.5 * em
    cases = view.at_most(_MOST_CASES, list(best))
    points = {case: [_Point(row, _rate(row)) for row in best[case]] for case in cases}
    points = dict(sorted(points.items(), key=lambda pair: pair[1][0].intensity))
    every = [point for own in points.values() for point in own]
    peaks = {
        (point.row.device, point.row.arithmetic): roofs[point.row.device][point.row.arithmetic]
        for point in every
    }
    height = min(0.8 * (right - left), 26 * em)

    sheet.space(0.3)
    (axes,) = sheet.strip(height, [(left, right)])
    sheet.space(3.2)
    ridges = [peak / roofs[device][_BANDWIDTH] for (device, _), peak in peaks.items()]
    spanned = [
        *(point.intensity for point in every),
        *(ridge * side for ridge in ridges for side in (1 / 8, 4)),
    ]
    x = LogScale.around(spanned, right - left, em, em, view.settings.xlim)
    rates = [*peaks.values(), *(end for point in every for end in point.rate.ends)]
    rates += [x.low * roofs[device][_BANDWIDTH] for device, _ in peaks]
    y = LogScale.around(rates, height, 1.2 * em, 0.6 * em, view.settings.ylim)
    x.apply(axes, "x", em)
    y.apply(axes, "y", em, with_suffix)
    axes.set(xlabel="FLOP for each byte that must move", ylabel="FLOP/s")

    looks = {device: Look(ORANGE, "o", "-") if device == CPU else Look(NAVY, "s", "-") for device in devices}
    keys = [marker_key(look, view.processor(device)) for device, look in looks.items()]
    keys += _draw_roofs(sheet, axes, x, peaks, looks)
    _draw_points(sheet, axes, x, y, list(points.values()), looks)
    number_key(
        sheet, [view.label(case) + signs(union(p.rate.marks for p in own)) for case, own in points.items()]
    )
    view.notes.insert(0, _roofs_note(view, peaks))
    caption = (
        f"Each device's best contender under its measured roofs, copies excluded, for {view.hardware}. "
        "Bytes are the least that the problem must move. Error bars are 95% intervals."
    )
    return sheet.finish("", keys, caption, _table(view, points))


def _best_rows(view: View, case: Case, devices: list[str]) -> list[Measurement]:
    """A row has a share of a roof only if it ran on this machine, in an arithmetic that has one."""
    rows = [view.results.best_row(case.side(device)) for device in devices]
    roofs = view.results.machine.roofs
    return [
        row
        for row in rows
        if row
        and row.roof_share
        and min(row.work.flops, row.work.bytes, roofs[row.device].get(row.arithmetic, 0)) > 0
    ]


def _rate(row: Measurement) -> Factor:
    flops = [row.work.flops] * len(row.seconds)
    value, low, high, _ = _core.ratio_of(
        flops, row.process_samples, row.seconds, row.process_samples, _core.CONFIDENCE
    )
    return Factor(value, low, high, marks_of_rows(row))


def _roofs_note(view: View, peaks: dict[tuple[str, str], float]) -> str:
    sides = []
    for device, own in grouped(peaks, lambda key: key[0]).items():
        rates = [f"{_core.with_prefix(view.results.machine.roofs[device][_BANDWIDTH])}B/s"]
        rates += [f"{_core.with_prefix(peaks[key])}FLOP/s in {key[1]}" for key in own]
        sides.append(f"{'CPU' if device == CPU else 'GPU'} {', '.join(rates)}")
    return f"Roofs: {'; '.join(sides)}."


def _draw_roofs(
    sheet: Sheet, axes: Axes, x: LogScale, peaks: dict[tuple[str, str], float], looks: dict[str, Look]
) -> list[Key]:
    arithmetics = sorted({arithmetic for _, arithmetic in peaks})
    lines = {name: _ROOF_LINES[index % len(_ROOF_LINES)] for index, name in enumerate(arithmetics)}
    for (device, arithmetic), peak in peaks.items():
        bandwidth = sheet.view.results.machine.roofs[device][_BANDWIDTH]
        corners = [x.low, x.clipped(peak / bandwidth), x.high]
        rates = [min(peak, bandwidth * corner) for corner in corners]
        axes.plot(corners, rates, color=looks[device].colour, linestyle=lines[arithmetic])
    return [(Line2D([], [], color=MUTED, linestyle=line), f"{name} roof") for name, line in lines.items()]


def _draw_points(
    sheet: Sheet, axes: Axes, x: LogScale, y: LogScale, cases: list[list[_Point]], looks: dict[str, Look]
) -> None:
    numbered = []
    for number, own in enumerate(cases, start=1):
        for point in own:
            at = point.intensity, point.rate.value
            if at == (x.clipped(at[0]), y.clipped(at[1])):
                sheet.point(axes, at, looks[point.row.device], point.rate.marks)
                sheet.error_bars(axes, [(at[0], point.rate)], vertical=True)
                numbered.append((number, *at))
    number_points(sheet, axes, x, y, numbered)


def _table(view: View, points: dict[Case, list[_Point]]) -> list[list[Cell]]:
    table: list[list[Cell]] = [
        [
            *(
                "workload",
                "params",
                "series",
                "contender",
                "flops_per_byte",
                "flops_per_second",
                "low",
                "high",
            ),
            *("marks", "arithmetic", "arithmetic_roof", "bandwidth_roof"),
        ]
    ]
    for case, own in points.items():
        for point in own:
            row = point.row
            roofs = view.results.machine.roofs[row.device]
            names = [case.workload, params_text(case), row.device, row.contender]
            table.append(
                [
                    *names,
                    point.intensity,
                    *point.rate.cells(),
                    row.arithmetic,
                    roofs[row.arithmetic],
                    roofs[_BANDWIDTH],
                ]
            )
    return table
