"""The kinds of table in a report, by the names that files and `export --table` use."""

from collections.abc import Callable

from fairspeed.model.results import Results
from fairspeed.report.causes import api_tables, kernel_tables, limit_tables, step_tables
from fairspeed.report.energy import energy_tables
from fairspeed.report.findings import audit_tables, failure_tables
from fairspeed.report.link import link_tables
from fairspeed.report.machine import machine_tables
from fairspeed.report.measurements import measurement_tables
from fairspeed.report.programs import program_tables
from fairspeed.report.speedups import ladder_tables, speedup_tables
from fairspeed.text.table import Table

TABLES: dict[str, Callable[[Results], list[Table]]] = {
    "speedups": speedup_tables,
    "ladder": ladder_tables,
    "programs": program_tables,
    "measurements": measurement_tables,
    "steps": step_tables,
    "limits": limit_tables,
    "kernels": kernel_tables,
    "apis": api_tables,
    "audit": audit_tables,
    "failures": failure_tables,
    "energy": energy_tables,
    "link": link_tables,
    "machine": machine_tables,
}
