"""Tables as LaTeX floats, which need booktabs and graphicx."""

import re
from collections.abc import Iterator

from fairspeed.text.markup import latex
from fairspeed.text.table import Cell, Row, Table

# A longer table is cut into several floats, since longtable does not work in two-column papers.
_MOST_LINES = 50
_CHARACTERS_A_LINE = 80
# A float cannot break across pages, and TeX cannot measure a box much over five metres.
_LONGEST_TEXT = 600
# LaTeX holds only so many floats that it has not placed yet.
_FLOATS_A_FLUSH = 12

_COLUMN_TYPES = {"name": "l", "number": "r", "prose": r"p{0.66\linewidth}"}
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def latex_tables(tables: list[Table], name: str) -> str:
    """The first is labelled tab:fs-NAME, and any others tab:fs-NAME-2 and so on."""
    floats: list[str] = []
    for number, table in enumerate(tables, 1):
        caption = rf"\caption{{{latex(table.caption)}}}\label{{tab:fs-{name}{f'-{number}' * (number > 1)}}}"
        for rows in _pages(table.rows):
            floats.append(_float(table, rows, caption))
            caption = r"\addtocounter{table}{-1}\caption[]{Continued.}"
            if len(floats) % _FLOATS_A_FLUSH == 0:
                floats[-1] += "\\clearpage\n"
    return "\n".join(
        [
            f"% fairspeed's {name} table. Needs booktabs and graphicx.{' It is empty.' * (not floats)}",
            *floats,
            "",
        ]
    )


def _height(row: Row) -> float:
    wrapped = min(len(row.cells[-1].text), _LONGEST_TEXT) // _CHARACTERS_A_LINE
    return (2.2 if any(cell.below for cell in row.cells) else 1.4 if row.kind == "title" else 1) + wrapped


def _pages(rows: list[Row]) -> Iterator[list[Row]]:
    """A page that starts within a group repeats the group's title."""
    page: list[Row] = []
    title: list[Row] = []
    lines = 0.0
    for row in rows:
        if row.kind == "title":
            title = [row]
            continue
        if page and row.kind != "total" and lines + _height(row) > _MOST_LINES:
            yield page
            page, lines = [], 0
        added = [row] if not title or any(one is title[0] for one in page) else [*title, row]
        page += added
        lines += sum(map(_height, added))
    yield page


def _float(table: Table, rows: list[Row], caption: str) -> str:
    columns = table.columns
    lines = [
        r"\begin{table*}[tp]",
        r"\centering",
        caption,
        r"\smallskip\footnotesize",
        _FIT + "{%",
        rf"\begin{{tabular}}{{@{{}}{''.join(_COLUMN_TYPES[column.kind] for column in columns)}@{{}}}}",
        r"\toprule",
        _line([latex(column.heading) for column in columns]),
    ]
    if any(column.below for column in columns):
        lines.append(_line([latex(column.below) for column in columns]))
    lines.append(r"\midrule")
    for row in rows:
        lines += _row(row, len(columns), first=row is rows[0])
    lines += [r"\bottomrule", r"\end{tabular}}"]
    if table.notes:
        lines += [r"\par\smallskip\raggedright\scriptsize", *(rf"{_text(note)}\par" for note in table.notes)]
    return "\n".join([*lines, r"\end{table*}", ""])


def _text(text: str) -> str:
    escaped = latex(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "...")
    return re.sub(r"=2\\textasciicircum\{\}(\d+)", r"=2\\textsuperscript{\1}", escaped)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _small(text: str) -> str:
    return rf"{{\scriptsize {_text(text)}}}" if text else ""


def _first_line(cell: Cell, bold: bool) -> str:
    text = rf"\textbf{{{_text(cell.text)}}}" if bold and cell.text else _text(cell.text)
    return f"{text} {_small(cell.aside)}".strip()


def _row(row: Row, width: int, first: bool) -> list[str]:
    lines = [_line([_first_line(cell, row.kind != "plain") for cell in row.cells])]
    if row.kind == "title":
        lines = [_line([rf"\multicolumn{{{width}}}{{@{{}}l}}{{{_first_line(row.cells[0], bold=True)}}}"])]
    elif any(cell.below for cell in row.cells):
        lines.append(_line([_small(cell.below) for cell in row.cells]))
    if first or (row.kind == "plain" and len(lines) == 1):
        return lines
    return [r"\midrule" if row.kind == "total" else r"\addlinespace[2pt]", *lines]
