"""What a reader must know besides the figures: the audit's warnings, and the rows that have no time."""

from collections import defaultdict
from collections.abc import Callable

from fairspeed.model.fields import AuditWarning
from fairspeed.model.records import Measurement
from fairspeed.model.results import Results
from fairspeed.text import wording
from fairspeed.text.table import Cell, Column, Row, Table, plain_row


def warnings(results: Results) -> dict[AuditWarning, list[str]]:
    """Each distinct warning with the titles of the cases that it is about, the most widespread first."""
    titles = defaultdict(list)
    for case in results.cases:
        for warning in results.audit_case(case):
            titles[warning].append(case.title)
    return dict(sorted(titles.items(), key=lambda item: -len(item[1])))


def audit_tables(results: Results) -> list[Table]:
    """Empty without warnings."""
    by_case = defaultdict(list)
    for warning, titles in warnings(results).items():
        for title in ["Every case"] if len(titles) == len(results.cases) > 1 else titles:
            by_case[title].append(plain_row(warning.code, warning.message))
    rows = []
    for title in dict.fromkeys(["Every case", *(case.title for case in results.cases)]):
        if title in by_case:
            rows += [Row([Cell(title)], "title"), *by_case[title]]
    columns = [Column("Code", kind="name"), Column("Warning", kind="prose")]
    return [Table("What the fairness audit raised.", columns, rows)] if rows else []


def failure_tables(results: Results) -> list[Table]:
    """One table of the contenders that failed and one of those that were skipped, where there are any."""
    tables = [
        _untimed(
            results, lambda row: row.failed, "Contenders that failed. They have no time and no speedup."
        ),
        _untimed(results, lambda row: row.status == "skipped", "Contenders that were skipped."),
    ]
    return [table for table in tables if table.rows]


def _untimed(results: Results, chosen: Callable[[Measurement], bool], caption: str) -> Table:
    titles = defaultdict(list)
    for case in results.cases:
        for row in filter(chosen, case.rows):
            titles[row.contender, row.status, row.reason].append(case.title)
    rows = [
        plain_row(contender, status, f"On {wording.listed(cases, '; ')}{': ' * bool(reason)}{reason}")
        for (contender, status, reason), cases in titles.items()
    ]
    columns = [
        Column("Contender", kind="name"),
        Column("Status", kind="name"),
        Column("Reason", kind="prose"),
    ]
    return Table(caption, columns, rows)


def caveats(results: Results) -> list[str]:
    """Sentences on what limits the whole file."""
    rows = results.measurements
    sentences = []
    if failed := wording.listed(
        f"{row.workload} {row.contender} ({row.status})" for row in rows if row.failed
    ):
        sentences.append(f"These contenders failed and have no time: {failed}.")
    if faulty := wording.listed(f"{row.workload} {row.contender} {row.fault}" for row in rows if row.fault):
        sentences.append(f"No fair speedup comes from these: {faulty}.")
    if any(row.seconds and not row.verified for row in rows):
        sentences.append(
            "The answers behind times marked unverified were not compared with another program's."
            if results.programs
            else "Where a time is marked unverified, its answers were not checked."
        )
    if machines := wording.listed(row.machine for row in rows if row.machine):
        sentences.append(f"Some rows were recorded on {machines}.")
    if not results.provenance.complete:
        sentences.append("The run was interrupted, so cases are missing.")
    return sentences
