"""The tables of a link survey."""

from fairspeed import _core
from fairspeed.model.fields import TransferPoint
from fairspeed.model.records import PINNED, STAGED
from fairspeed.model.results import Results
from fairspeed.model.transfers import BARE, BOTH, DIRECTIONS, DOWNLOAD, UPLOAD, Transfers, point_rate
from fairspeed.text import wording
from fairspeed.text.table import Cell, Column, Row, Table, plain_row
from fairspeed.text.wording import MISSING, joined, link, size

_HEADINGS = {UPLOAD: "Upload", DOWNLOAD: "Download", BOTH: "Both at once"}
_SIZE = Column("Size")


def _rate(rate: float) -> str:
    return f"{_core.with_prefix(rate)}B/s"


def _best_cell(point: TransferPoint | None) -> Cell:
    if point is None:
        return Cell(MISSING)
    chunks = 0 < point.chunk_bytes < point.bytes and f"{size(point.chunk_bytes)} chunks"
    return Cell(
        _rate(point_rate(point)),
        joined(point.method, chunks, point.streams > 1 and f"{point.streams} streams"),
    )


def _best(results: Results, survey: Transfers) -> Table:
    best = [survey.best(direction) for direction in DIRECTIONS]
    rows = [
        Row([Cell(size(at)), *(_best_cell(points.get(at)) for points in best)])
        for at in sorted(set().union(*best))
    ]
    where = joined(results.machine.model(survey.device), link(results.machine), wording.date(results))
    note = "Both at once moves the size each way, and its rate counts both."
    columns = [_SIZE, *map(Column, _HEADINGS.values())]
    return Table(f"The best method for each size, on {where}:", columns, rows, [note])


def _methods(survey: Transfers) -> Table:
    largest = max(point.bytes for point in survey.points)
    latencies: dict[tuple[str, str], str] = {
        (fit.method, fit.direction): wording.duration(fit.latency_seconds) for fit in survey.fits
    }
    rows = []
    for method in survey.methods:
        points = (survey.fastest(method, direction).get(largest) for direction in DIRECTIONS)
        rates = [_rate(point_rate(point)) if point else MISSING for point in points]
        rows.append(
            plain_row(method, *rates, *(latencies.get((method, way), MISSING) for way in (UPLOAD, DOWNLOAD)))
        )
    columns = [
        Column("Method", kind="name"),
        *map(Column, (*_HEADINGS.values(), "Latency up", "Latency down")),
    ]
    notes = [f"Skipped {method}: {reason.rstrip('.')}." for method, reason in survey.skipped.items()]
    return Table(
        f"Each method's best rate for {size(largest)}, and its fitted latency:", columns, rows, notes
    )


def _shares(survey: Transfers) -> Table:
    pairs = [(PINNED, BARE, way) for way in DIRECTIONS] + [
        (STAGED, PINNED, way) for way in (UPLOAD, DOWNLOAD)
    ]
    shares = []
    for method, reference, way in pairs:
        ours, theirs = survey.usual(method, way), survey.usual(reference, way)
        shares.append(
            {at: f"{point_rate(ours[at]) / point_rate(theirs[at]):.2f}" for at in ours if at in theirs}
        )
    rows = [
        plain_row(size(at), *(share.get(at, MISSING) for share in shares))
        for at in sorted(set().union(*shares))
    ]
    columns = [_SIZE, *(Column(f"{method} / {reference},", way) for method, reference, way in pairs)]
    return Table("One rate over another, with each method as a run uses it:", columns, rows)


def _pinning(survey: Transfers) -> Table:
    costs = {(cost.bytes, cost.method): wording.duration(cost.seconds) for cost in survey.pinning}
    methods = list(dict.fromkeys(method for _, method in costs))
    rows = [
        plain_row(size(at), *(costs.get((at, method), MISSING) for method in methods))
        for at in sorted({at for at, _ in costs})
    ]
    return Table("The cost of pinning, which no rate includes:", [_SIZE, *map(Column, methods)], rows)


def link_tables(results: Results) -> list[Table]:
    """Empty without a survey."""
    survey = results.transfers
    if not survey or not survey.points:
        return []
    tables = _best(results, survey), _methods(survey), _shares(survey), _pinning(survey)
    return [table.without_empty_columns() for table in tables if table.rows]
