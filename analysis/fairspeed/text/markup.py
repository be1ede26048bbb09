"""Keeps users' text as text in CSV, LaTeX and Markdown. For HTML there is `html.escape`."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable

Cell = str | int | float | bool | None

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
# An underscore inside a word starts no emphasis, and names are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")

# These work in any font encoding, with no package.
_LATEX_SIGNS = {
    **{sign: "\\" + sign for sign in "#%&_{}"},
    # After the \\ that ends a table's row, these would be read as its options.
    **{sign: "{" + sign + "}" for sign in "[]*"},
    **{sign: rf"\texttt{{\char{ord(sign)}}}" for sign in '"`'},
    "$": r"\ensuremath{\mathdollar}",
    "\\": r"\textbackslash{}",
    "~": r"\ensuremath{\sim}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{NO-BREAK SPACE}": "~",
    "×": r"\ensuremath{\times}",
    "±": r"\ensuremath{\pm}",
    "°": r"\ensuremath{^\circ}",
    "µ": r"\ensuremath{\mu}",
    "†": r"\ensuremath{\dagger}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "’": "'",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "®": "(R)",
    "™": "(TM)",
}
_LATEX_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def one_line(text: str) -> str:
    """Turns line breaks and other control characters into spaces."""
    return _CONTROL.sub(" ", text)


def csv_text(rows: Iterable[Iterable[Cell]]) -> str:
    """A CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe; None is empty."""
    text = io.StringIO()
    csv.writer(text).writerows(
        ("'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
        for row in rows
    )
    return text.getvalue()


def markdown(text: str) -> str:
    """For a paragraph or a table's cell, in GitHub's dialect."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def latex(text: str) -> str:
    """ASCII for LaTeX's text mode. A character that pdfLaTeX cannot set becomes its code, as [U+4E2D]."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))
    escaped = re.sub(r"(?<==)2\\textasciicircum\{\}(\d+)\b", r"2\\textsuperscript{\1}", escaped)
    # Doubled, these are ligatures: --flag would lose a hyphen.
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)


def _latex_character(character: str) -> str:
    if character in _LATEX_SIGNS:
        return _LATEX_SIGNS[character]
    if character.isascii():
        return character
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
