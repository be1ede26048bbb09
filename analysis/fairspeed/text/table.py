"""A table of plain text, which the HTML, LaTeX and Markdown writers each escape and lay out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal

from fairspeed.model.results import Case
from fairspeed.text.wording import MISSING


@dataclass(frozen=True)
class Cell:
    """`aside` follows `text` on its line and `below` goes under it, both less prominent."""

    text: str = ""
    below: str = ""
    aside: str = ""


@dataclass(frozen=True)
class Column:
    """A `prose` column is the last of its table, and wraps."""

    heading: str
    below: str = ""
    kind: Literal["name", "number", "prose"] = "number"


@dataclass(frozen=True)
class Row:
    """A `title` row has one cell, which spans the table and heads the rows after it."""

    cells: list[Cell]
    kind: Literal["plain", "title", "total"] = "plain"


@dataclass(frozen=True)
class Table:
    caption: str
    columns: list[Column]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    def without_empty_columns(self) -> "Table":
        full = [row.cells for row in self.rows if row.kind != "title"]
        if not full:
            return self
        used = [
            any(cells[i] not in (Cell(), Cell(MISSING)) for cells in full) for i in range(len(self.columns))
        ]
        rows = [
            row if row.kind == "title" else Row(list(compress(row.cells, used)), row.kind)
            for row in self.rows
        ]
        return Table(self.caption, list(compress(self.columns, used)), rows, self.notes)


def plain_row(*texts: str) -> Row:
    return Row([Cell(text) for text in texts])


def by_case(cases: Iterable[Case], rows_of: Callable[[Case], list[Row]]) -> list[Row]:
    """Each case's rows under its title. A case without any is left out."""
    return [
        row for case in cases if (own := rows_of(case)) for row in (Row([Cell(case.title)], "title"), *own)
    ]


def unless_empty(
    caption: str, columns: list[Column], rows: list[Row], notes: Iterable[str] = ()
) -> list[Table]:
    """One table, without its empty columns; none if there are no rows."""
    return [Table(caption, columns, rows, list(notes)).without_empty_columns()] if rows else []
