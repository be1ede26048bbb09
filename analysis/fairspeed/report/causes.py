"""Why a contender is as fast as it is: tables of steps, limits, kernels, and one API beside another."""

from itertools import combinations, pairwise

from fairspeed import _core
from fairspeed.model.ratios import ratio_of
from fairspeed.model.records import RESIDENT, Measurement
from fairspeed.model.results import Case, Results
from fairspeed.model.steps import all_stages
from fairspeed.text import wording
from fairspeed.text.legend import Mark
from fairspeed.text.table import Cell, Column, Row, Table, by_case, plain_row, unless_empty
from fairspeed.text.wording import Marks, size

_RESOURCES = ("arithmetic", "special-functions", "bandwidth", "random-access", "latency", "link")
_CONTENDER = Column("Contender", kind="name")
_LIMIT = Column("Limit", kind="name")


def limit_name(row: Measurement) -> str:
    """Empty where no resource bounds the row."""
    return row.limit.name.replace("-", " ") if row.limit and row.limit.name in row.limit.shares else ""


def _ratio(one: Measurement, other: Measurement) -> Cell:
    """How many times as fast as `one` the `other` is."""
    ratio = ratio_of(one, other)
    interval = _core.interval(ratio.low, ratio.high) if ratio.low and ratio.high else ""
    return Cell(Mark.ROUGH.sign * (one.rough or other.rough) + wording.factor(ratio.value), aside=interval)


def step_tables(results: Results) -> list[Table]:
    marks = Marks()

    def rows_of(case: Case) -> list[Row]:
        rows = []
        for stages in all_stages(case):
            gains = [Cell(), *(_ratio(*pair) for pair in pairwise(stages))]
            rows += [
                Row([Cell(row.contender), Cell(marks.time(row)), gain, Cell(limit_name(row))])
                for row, gain in zip(stages, gains, strict=True)
            ]
        return rows

    caption = (
        "The steps from naive to tuned, copies excluded. A gain is over the row above, with its 95% interval."
    )
    columns = [_CONTENDER, Column("Time"), Column("Gain"), _LIMIT]
    return unless_empty(caption, columns, by_case(results.cases, rows_of), marks.legend())


def limit_tables(results: Results) -> list[Table]:
    def rows_of(case: Case) -> list[Row]:
        sides = dict.fromkeys((row.device, row.transfer) for row in case.rows)
        best = [results.best_row(case.side(*side)) for side in sides]
        return [
            plain_row(
                row.contender,
                wording.mode(row),
                limit_name(row),
                *(
                    _core.percent(row.limit.shares[name]) if name in row.limit.shares else ""
                    for name in _RESOURCES
                ),
            )
            for row in best
            if row and row.limit
        ]

    columns = [_CONTENDER, Column("Mode", kind="name"), _LIMIT]
    columns += [Column(name.replace("-", " ").capitalize()) for name in _RESOURCES]
    caption = (
        "What bounds each side's best. A share is the least time that a measured roof allows, over the "
        "time taken. No limit is named where none reaches a half."
    )
    return unless_empty(caption, columns, by_case(results.cases, rows_of))


def kernel_tables(results: Results) -> list[Table]:
    def rows_of(case: Case) -> list[Row]:
        kernels = {row.contender: row.kernels for row in case.rows if row.kernels}
        return [
            plain_row(
                contender,
                kernel.name,
                *map(str, (kernel.launches, kernel.block_threads, kernel.registers)),
                size(kernel.shared_bytes) or "0",
                size(kernel.local_bytes) or "0",
                _core.percent(kernel.occupancy),
            )
            for contender, own in kernels.items()
            for kernel in own
        ]

    columns = [_CONTENDER, Column("Kernel", kind="name")]
    columns += map(Column, ("Launches", "Block", "Registers", "Shared", "Local", "Occupancy"))
    caption = (
        "The kernels of one call. Local memory holds a thread's spills, and occupancy is the most that the "
        "kernel's registers and shared memory allow."
    )
    return unless_empty(caption, columns, by_case(results.cases, rows_of))


def api_tables(results: Results) -> list[Table]:
    """One for each pair of devices that are the same model of card."""
    pairs = combinations(results.machine.gpus, 2)
    same = [(one.device, other.device) for one, other in pairs if one.model and one.model == other.model]
    return [table for devices in same for table in _api_table(results, *devices)]


def _build_time(*rows: Measurement) -> str:
    seconds = sum(row.build_seconds for row in rows if row.transfer == RESIDENT)
    return wording.duration(seconds) if seconds else ""


def _api_table(results: Results, first: str, second: str) -> list[Table]:
    marks = Marks()

    def ours(case: Case, device: str, transfer: str) -> Measurement | None:
        return results.best_row(row for row in case.side(device, transfer) if row.tier == "tuned")

    def rows_of(case: Case) -> list[Row]:
        pairs = [(ours(case, first, mode), ours(case, second, mode)) for mode in modes]
        return [
            Row(
                [
                    *map(Cell, (one.transfer, marks.time(one), marks.time(other))),
                    _ratio(one, other),
                    Cell(_build_time(one, other)),
                ]
            )
            for one, other in pairs
            if one and other
        ]

    modes = results.transfer_modes(first)
    columns = [Column("Mode", kind="name"), *map(Column, (first, second, f"Speed of {second}", "Build"))]
    caption = (
        f"The tuned {second} contender beside the tuned {first} one, on the {results.machine.model(first)}, "
        "with 95% intervals. Building kernels at run time is in neither time."
    )
    return unless_empty(caption, columns, by_case(results.cases, rows_of), marks.legend())
