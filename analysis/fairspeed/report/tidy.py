"""Tidy CSV: one observation a line and one variable a column, at full precision, in seconds and bytes."""

from collections.abc import Callable

from fairspeed.model.fields import AuditWarning
from fairspeed.model.records import Measurement
from fairspeed.model.results import Case, Results
from fairspeed.model.transfers import point_rate
from fairspeed.report.speedups import best
from fairspeed.text.markup import Cell, csv_text

_IDENTITY = ("contender", "device", "tier", "arithmetic", "threads", "transfer", "cache")
_OUTCOME = (
    *("status", "reason", "verified", "sliced", "ran_once", "median_seconds", "setup_seconds"),
    *("constant_upload_seconds", "rate", "unit", "roof_share", "error", "tolerance", "machine"),
)
_PHASES = ("upload", "kernel", "download")
_WORK = ("items", "flops", "bytes")
# By the row's field that holds them.
_DETAILS = {
    "work": ("upload_bytes", "download_bytes", "constant_bytes"),
    "overlap": ("slices", "bare_seconds"),
    "energy": ("cpu_joules", "gpu_joules", "estimated"),
    "clocks": ("sm_mhz", "memory_mhz", "temperature"),
}
_SPEEDUP = (
    *("device", "transfer", "cpu", "cpu_threads", "gpu"),
    *("ratio", "low", "high", "processes", "verdict", "qualified"),
)

_Lines = list[list[Cell]]


def _values(record: object, names: tuple[str, ...]) -> list[Cell]:
    """All empty for None."""
    return [None if record is None else getattr(record, name) for name in names]


def _codes(warnings: list[AuditWarning]) -> str:
    return " ".join(dict.fromkeys(warning.code for warning in warnings))


def _by_case(results: Results, columns: list[str], lines: Callable[[Case], _Lines]) -> _Lines:
    names = list(dict.fromkeys(name for case in results.cases for name in case.params))
    table: _Lines = [["workload", "case", *(f"param_{name}" for name in names), *columns]]
    for case in results.cases:
        table += [[case.workload, case.title, *map(case.params.get, names), *line] for line in lines(case)]
    return table


def _measurements(results: Results) -> _Lines:
    def line(row: Measurement) -> list[Cell]:
        counts = [*_values(row.phases, _PHASES), *_values(row.work, _WORK), len(row.seconds)]
        details = [cell for part, names in _DETAILS.items() for cell in _values(getattr(row, part), names)]
        details += [row.cpu_device, row.build_seconds, row.limit.name if row.limit else None]
        return [*_values(row, _IDENTITY + _OUTCOME), *counts, _codes(results.audit_row(row)), *details]

    columns = [*_IDENTITY, *_OUTCOME, *(f"{name}_seconds" for name in _PHASES), *_WORK, "samples", "warnings"]
    columns += [
        "energy_estimated" if name == "estimated" else name for names in _DETAILS.values() for name in names
    ]
    columns += ["cpu_device", "build_seconds", "limit"]
    return _by_case(results, columns, lambda case: list(map(line, case.rows)))


def _speedups(results: Results) -> _Lines:
    def lines(case: Case) -> _Lines:
        return [
            [
                *_values(one, _SPEEDUP),
                *_values(best(results, case), ("median_seconds",)),
                *_values(best(results, case, one.device, one.transfer), ("median_seconds",)),
                _codes(one.warnings),
            ]
            for one in case.speedups
        ]

    return _by_case(results, [*_SPEEDUP, "cpu_seconds", "gpu_seconds", "warnings"], lines)


def _programs(results: Results) -> _Lines:
    described = ("contender", "device", "threads", "status", "verified", "median_seconds", "busy_cores")
    own = ("command", "own_seconds", "kernel_seconds", "copy_seconds", "startup_seconds")

    def lines(case: Case) -> _Lines:
        return [[*_values(row, described), *_values(row.program, own)] for row in case.rows if row.program]

    return _by_case(results, [*described, *own], lines)


def _samples(results: Results) -> _Lines:
    described = (*_IDENTITY, "verified", "sliced", "ran_once")

    def lines(case: Case) -> _Lines:
        return [
            [*_values(row, described), number, seconds, row.fault]
            for row in case.rows
            for number, seconds in enumerate(row.seconds)
        ]

    return _by_case(results, [*described, "sample", "seconds", "fault"], lines)


def _transfers(results: Results) -> _Lines:
    columns = ("method", "direction", "bytes", "chunk_bytes", "streams", "median_seconds")
    points = results.transfers.points if results.transfers else []
    return [[*columns, "rate"], *([*_values(point, columns), point_rate(point)] for point in points)]


def _as_csv(table: Callable[[Results], _Lines]) -> Callable[[Results], str]:
    return lambda results: csv_text(table(results))


# The first line of each holds the columns' names.
TIDY_TABLES = {
    "measurements": _measurements,
    "speedups": _speedups,
    "samples": _samples,
    "programs": _programs,
    "transfers": _transfers,
}
CSV_TABLES = {name: _as_csv(table) for name, table in TIDY_TABLES.items()}
