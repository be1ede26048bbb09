"""The HTML page. It has no script and loads nothing, and all text reaches it through `_text`."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

from fairspeed import _core
from fairspeed.model.results import Results
from fairspeed.report import findings
from fairspeed.report.answer import answer
from fairspeed.report.causes import api_tables, kernel_tables, limit_tables, step_tables
from fairspeed.report.energy import energy_tables
from fairspeed.report.link import link_tables
from fairspeed.report.machine import machine_tables
from fairspeed.report.measurements import measurement_tables
from fairspeed.report.methods import methods
from fairspeed.report.programs import program_tables
from fairspeed.report.speedups import devices, ladder_tables, speedup_tables
from fairspeed.text import wording
from fairspeed.text.markup import one_line
from fairspeed.text.table import Cell, Row, Table

# With more rows than this, a table scrolls in its own box and does not bury what follows it.
_LONG_TABLE = 40
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Picture:
    svg: bytes
    caption: str


@dataclass(frozen=True)
class Run:
    """One results file. `letter` is empty unless the page has several; `copy` is its path beside the page."""

    results: Results
    letter: str
    copy: str
    pictures: list[Picture]


def page(runs: list[Run], across: Sequence[Picture] = ()) -> str:
    """`across` sets the runs' machines side by side."""
    first = runs[0].results
    title = _text(f"fairspeed: {wording.hardware(first, devices(first)[0])}")
    answers, details = [], []
    for run in runs:
        sections = _sections(run)
        answers.append(_answer(run, sections))
        details += [line for lines in sections.values() for line in lines]
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{title}</title>",
            f"<style>\n{files('fairspeed.report').joinpath('page.css').read_text('utf-8')}</style>",
            "</head>\n<body>\n<h1>How much faster is the GPU?</h1>",
            *answers,
            *['<h2 id="machines">Across machines</h2>'] * bool(across),
            *map(_figure, across),
            *details,
            "</body>\n</html>\n",
        ]
    )


def answer_fragment(results: Results) -> str:
    """The top of the page, for another page to hold. It links to the anchor "audit"."""
    return _answer(Run(results, "", "", []), [])


def _text(text: str) -> str:
    return escape(one_line(text))


def _paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{_text(text)}</p>' if style else f"<p>{_text(text)}</p>"


def _cell(cell: Cell) -> str:
    aside = f' <span class="aside">{_text(cell.aside)}</span>' if cell.aside else ""
    # Where room is short, "16.4 s / 552 µs" may break after the slash, and nowhere else.
    below = " ".join(f"<span>{_text(part)}</span>" for part in re.split(r"(?<=[,/]) ", cell.below))
    return _text(cell.text) + aside + (f" <small>{below}</small>" if cell.below else "")


def _row(table: Table, row: Row) -> str:
    if row.kind == "title":
        return f'<tr class="title"><th colspan="{len(table.columns)}">{_cell(row.cells[0])}</th></tr>'
    cells = zip(table.columns, row.cells, strict=True)
    start = '<tr class="total">' if row.kind == "total" else "<tr>"
    return (
        start + "".join(f'<td class="{column.kind}">{_cell(cell)}</td>' for column, cell in cells) + "</tr>"
    )


def _tables(tables: Iterable[Table]) -> list[str]:
    lines = []
    for table in tables:
        headings = "".join(
            f'<th scope="col" class="{column.kind}">{_text(column.heading)} {"<br>" * bool(column.below)}'
            f"{_text(column.below)}</th>"
            for column in table.columns
        )
        lines += [
            _paragraph(table.caption, "caption"),
            f'<div class="scroll{" long" * (len(table.rows) > _LONG_TABLE)}" tabindex="0"><table>',
            f"<thead><tr>{headings}</tr></thead>\n<tbody>",
            *(_row(table, row) for row in table.rows),
            "</tbody></table></div>",
            *(_paragraph(note, "note") for note in table.notes),
        ]
    return lines


def _anchor(run: Run, heading: str) -> str:
    return "-".join(filter(None, [run.letter, heading])).lower()


def _heading(run: Run, heading: str) -> str:
    return f'<h2 id="{_anchor(run, heading)}">{f"Run {run.letter}: " * bool(run.letter)}{heading}</h2>'


def _answer(run: Run, headings: Iterable[str]) -> str:
    results = run.results
    lines = [_heading(run, "Answer")] if run.letter else []
    for device in devices(results):
        found = answer(results, device)
        lines.append(_paragraph(found.hardware, "hardware"))
        cards = [
            f'<div class="{"naive" if "naive" in label else "speedup"}">'
            f"<dt>{_text(label)}</dt><dd>{_cell(cell)}</dd></div>"
            for label, cell in found.figures.items()
        ]
        lines += ["<dl>", *cards, "</dl>"] if cards else []
        lines.append(_paragraph(" ".join(found.sentences)))
        if found.verdicts:
            lines += ["<ul>", *(f"<li>{_text(verdict)}</li>" for verdict in found.verdicts), "</ul>"]
    lines += [_paragraph(sentence, "alarm") for sentence in findings.caveats(results)]
    if codes := {warning.code for warning in findings.warnings(results)}:
        audit = f'<a href="#{_anchor(run, "Audit")}">audit</a>'
        kinds = _core.counted(len(codes), "kind")
        lines.append(f"<p>The {audit} raised {kinds} of warning: {_text(', '.join(sorted(codes)))}.</p>")
    lines += [
        "<nav>",
        *(f'<a href="#{_anchor(run, heading)}">{heading}</a>' for heading in headings),
        "</nav>",
    ]
    return "\n".join(lines + _tables(speedup_tables(results)))


def _figure(picture: Picture) -> str:
    source = "data:image/svg+xml;base64," + base64.b64encode(picture.svg).decode()
    caption = _text(picture.caption)
    image = f'<div class="scroll"><img src="{source}" alt="{caption}"></div>'
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def _reproduce(run: Run) -> list[str]:
    provenance = run.results.provenance
    lines = (
        ["<p>These results came from:</p>", f"<pre>{escape(provenance.command)}</pre>"]
        if provenance.command
        else []
    )
    if run.results.programs or any(row.seconds and row.verified for row in run.results.measurements):
        lines += [
            "<p>To run the same experiment again and see which ratios held, from this page's folder:</p>",
            f"<pre>fairspeed reproduce {_text(run.copy)}</pre>",
        ]
    return lines


def _sections(run: Run) -> dict[str, list[str]]:
    """What follows the answer, by heading."""
    results = run.results
    sections = {
        "Programs": _tables(program_tables(results)),
        "Figures": [_figure(picture) for picture in run.pictures],
        "Ladder": _tables(ladder_tables(results)),
        "Times": _tables(measurement_tables(results)),
        "Steps": _tables(step_tables(results)),
        "Limits": _tables(limit_tables(results) + kernel_tables(results)),
        "APIs": _tables(api_tables(results)),
        "Energy": _tables(energy_tables(results)),
        "Link": _tables(link_tables(results)),
        "Audit": _tables(findings.audit_tables(results)) or ["<p>The audit raised no warning.</p>"],
        "Failures": ["<p>No contender failed.</p>"] * (not any(row.failed for row in results.measurements))
        + _tables(findings.failure_tables(results)),
        "Machine": _tables(machine_tables(results)),
        "Method": [_paragraph(methods(results))],
        "Reproduce": _reproduce(run),
    }
    if results.only_transfers:
        del sections["Audit"], sections["Failures"]
    return {heading: [_heading(run, heading), *lines] for heading, lines in sections.items() if lines}
