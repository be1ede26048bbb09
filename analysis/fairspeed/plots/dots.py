"""A chart with a line for each case and a marker for each series, on a logarithmic axis of factors."""

from collections.abc import Sequence

from fairspeed.plots import lettering
from fairspeed.plots.factor import Entry
from fairspeed.plots.rows import RowChart, column_of
from fairspeed.plots.sheet import Sheet
from fairspeed.plots.style import INK, Look

# In ems. Each series has a lane of its own, so that equal factors do not hide each other.
_LANE, _BETWEEN = 0.36, 0.7
# Of the sheet. Columns of figures give way to keep this much for the markers.
_LEAST_AXES = 0.32


def dot_chart(
    sheet: Sheet, entries: Sequence[Entry], looks: dict[str, Look], label: str = "GPU speedup (log scale)"
) -> None:
    """A last entry without a case is set off as the mean."""
    mean = len(entries) - 1 if entries[-1].case is None else None
    columns = [column_of(entries, series) for series in looks]
    label_width = max(lettering.width(entry.label, bold=entry.case is None) for entry in entries)
    for count in range(len(columns), -1, -1):
        chart = RowChart(sheet, label_width, RowChart.width_of(sheet, columns[:count]))
        if chart.length >= _LEAST_AXES * sheet.width:
            break
    columns = columns[:count]
    pitch = max(1.4, _LANE * len(looks) + _BETWEEN) * (1.5 if len(entries) < 4 else 1)
    sheet.space(1.1)
    axes = chart.table([entry.label for entry in entries], columns, pitch, bold=mean)
    factors = [entry.factors[series] for entry in entries for series in looks if series in entry.factors]
    chart.factor_axis(axes, chart.factor_scale(factors, 0.8 * sheet.em), label)
    if mean is not None:
        axes.axhline(mean - 0.5, *chart.whole_width, color=INK, linewidth=sheet.em / 16, clip_on=False)
    for look, column, edge in zip(looks.values(), columns, chart.edges(columns), strict=False):
        chart.head_with_marker(axes, look, edge - column.width / 2)
    for lane, (series, look) in enumerate(looks.items()):
        offset = (lane - (len(looks) - 1) / 2) * _LANE / pitch
        for line, entry in enumerate(entries):
            if factor := entry.factors.get(series):
                sheet.point(axes, (factor.value, line + offset), look, factor.marks)
                sheet.error_bars(axes, [(line + offset, factor)])
