"""The table of the energy that each row's call took."""

from fairspeed.model.records import Measurement
from fairspeed.model.results import Case, Results
from fairspeed.text import wording
from fairspeed.text.table import Column, Row, Table, by_case, plain_row, unless_empty


def _clocks(row: Measurement) -> list[str]:
    clocks = row.clocks
    return [
        f"{clocks.sm_mhz:.0f} MHz" if clocks and clocks.sm_mhz else "",
        f"{clocks.temperature:.0f} °C" if clocks and clocks.temperature else "",
    ]


def _rows(case: Case) -> list[Row]:
    return [
        plain_row(
            row.contender,
            wording.mode(row),
            *map(wording.joules, (row.energy.cpu_joules, row.energy.gpu_joules, row.joules)),
            *_clocks(row),
            wording.joined("estimate" * row.energy.estimated, row.fault),
        )
        for row in case.rows
        if row.energy
    ]


def energy_tables(results: Results) -> list[Table]:
    """Empty unless the run measured energy."""
    columns = [Column("Contender", kind="name"), Column("Mode", kind="name")]
    columns += [*map(Column, ("CPU", "GPU", "In all", "Clock", "Temperature")), Column("Notes", kind="name")]
    notes = dict.fromkeys(row.energy.note for row in results.measurements if row.energy and row.energy.note)
    caption = "Energy for one call. A GPU row's total includes its host; a CPU row is not charged for a card."
    return unless_empty(caption, columns, by_case(results.cases, _rows), map(wording.sentence, notes))
