"""What a report says of programs that were measured as they are."""

from fairspeed.model.fields import ProgramRung
from fairspeed.model.records import Measurement
from fairspeed.model.results import Results
from fairspeed.text import wording
from fairspeed.text.table import Cell, Column, Row, Table, by_case, plain_row, unless_empty
from fairspeed.text.wording import MISSING, Marks


def rung_cell(rung: ProgramRung) -> Cell:
    if rung.factor is None:
        return Cell("unknown")
    times = f"{_time(rung.cpu_seconds)} / {_time(rung.gpu_seconds)}"
    return Cell(f"{rung.bound} {wording.factor(rung.factor)}".strip(), times, wording.interval(rung))


def program_tables(results: Results) -> list[Table]:
    """Empty for any other results."""
    steps = []
    for case, ladder in results.program_ladders():
        steps.append(Row([Cell(f"{case.title}: {ladder.gpu}")], "title"))
        steps += [Row([Cell(rung.label), rung_cell(rung)]) for rung in ladder.rungs]
    marks = Marks()
    rows = by_case(results.cases, lambda case: [_row(row, marks) for row in case.rows if row.program])
    columns = [Column("Program", kind="name"), Column("Mode", kind="name")]
    columns += map(Column, ("Process", "Own timer", "Busy cores", "Kernels", "Copies", "Start-up"))
    return [
        *unless_empty(
            "The CPU program's time over the GPU program's, by each way of counting.",
            [Column("Counted", kind="name"), Column("Speedup")],
            steps,
        ),
        *unless_empty(
            "Each program. Kernels, copies and start-up are from one traced run.",
            columns,
            rows,
            marks.legend(),
        ),
    ]


def protocol(results: Results) -> list[str]:
    """For the methods paragraph."""
    rows = [row for row in results.measurements if row.seconds and row.program]
    sentences = [
        "Each program ran unmodified, as a process of its own. After one untimed run of each, they took "
        "turns in shuffled rounds, and a time is the median wall time of the whole process."
    ]
    if any(row.verified for row in rows):
        sentences.append("The answer of every run was compared with that of the first program.")
    if any(row.trace for row in rows):
        sentences.append("The GPU's kernels and copies were traced with CUPTI, in a separate run.")
    return sentences if rows else []


def _time(seconds: float | None) -> str:
    return MISSING if seconds is None else wording.duration(seconds)


def _row(row: Measurement, marks: Marks) -> Row:
    program = row.program
    assert program
    busy = MISSING if row.busy_cores is None else f"{row.busy_cores:.1f}"
    traced = map(_time, (program.kernel_seconds, program.copy_seconds, program.startup_seconds))
    return plain_row(
        row.contender, wording.mode(row), marks.time(row), _time(program.own_seconds), busy, *traced
    )
