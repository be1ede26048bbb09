"""The table of every row's time."""

from fairspeed import _core
from fairspeed.model.records import CPU, RESIDENT, Measurement
from fairspeed.model.results import Results
from fairspeed.text import wording
from fairspeed.text.table import Cell, Column, Row, Table, plain_row, unless_empty
from fairspeed.text.wording import Marks


def in_other_arithmetic(row: Measurement) -> bool:
    return bool(row.arithmetic and row.case_arithmetic) and row.arithmetic != row.case_arithmetic


def measurement_tables(results: Results) -> list[Table]:
    marks = Marks()
    rows = []
    for case in results.cases:
        sides = {(row.device, row.transfer) for row in case.rows}
        best = {results.best_row(case.side(*side)) for side in sides}
        rows.append(Row([Cell(case.title)], "title"))
        rows += [
            plain_row(
                row.contender,
                wording.mode(row),
                marks.time(row),
                wording.rate(row),
                wording.roof_share(row),
                wording.duration(row.setup_seconds) if row.setup_seconds else "",
                str(len(row.seconds) or ""),
                _notes(row, row in best),
            )
            for row in case.rows
        ]
    columns = [Column("Contender", kind="name"), Column("Mode", kind="name")]
    columns += map(Column, ("Time", "Rate", "Of roof", "Set-up", "Samples"))
    scope = "process" if results.programs else "case, without set-up"
    caption = f"Every measurement. A time is the median wall time for the whole {scope}."
    columns.append(Column("Notes", kind="name"))
    return unless_empty(caption, columns, rows, marks.legend())


def _notes(row: Measurement, is_best: bool) -> str:
    notes = {
        row.status: row.status != "ok",
        "best CPU" if row.device == CPU else "best GPU": is_best and not row.cpu_device,
        row.fault: bool(row.fault),
        "on the CPU": row.cpu_device,
        f"built in {wording.duration(row.build_seconds)}": row.build_seconds > 0 and row.transfer == RESIDENT,
        f"sliced to {_core.percent(row.slice_fraction)}": row.sliced,
        "ran once": row.ran_once,
        f"in {row.arithmetic}: not compared": in_other_arithmetic(row),
        f"on {row.machine}": bool(row.machine),
    }
    if row.phases and row.transfer != RESIDENT:
        total = row.phases.upload + row.phases.kernel + row.phases.download
        notes[f"{_core.percent(1 - row.phases.kernel / (total or 1))} copies"] = total > 0
    return ", ".join(note for note, applies in notes.items() if applies)
