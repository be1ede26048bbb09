"""Tables in GitHub's Markdown."""

from fairspeed.text.markup import markdown
from fairspeed.text.table import Cell, Row, Table


def markdown_table(table: Table) -> str:
    """The caption, the table and its notes, as paragraphs."""
    headings = [markdown(f"{column.heading} {column.below}".strip()) for column in table.columns]
    rules = ["--:" if column.kind == "number" else "---" for column in table.columns]
    lines = [headings, rules, *(_row(row, len(rules)) for row in table.rows)]
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    return "\n\n".join(filter(None, [markdown(table.caption), grid, *map(markdown, table.notes)])) + "\n"


def _row(row: Row, width: int) -> list[str]:
    cells = [_cell(cell, bold=row.kind != "plain") for cell in row.cells]
    return cells + [""] * (width - len(cells))


def _cell(cell: Cell, bold: bool) -> str:
    text = markdown(cell.text).strip()
    first = f"**{text}**" if bold and text else text
    return f"{first} {markdown(cell.aside)}".strip() + (f"<br>{markdown(cell.below)}" if cell.below else "")
