"""Users' text stays text."""

import csv
import io

import pytest

from fairspeed.text.markup import csv_text, latex, markdown


def test_a_spreadsheet_runs_no_cell_and_numbers_stay_numbers():
    cells = ["=1+1", "+x", "-x", "@x", " =x", "\tx", 'a,"b"\nc', "a=b", -1.5, None]
    read = next(csv.reader(io.StringIO(csv_text([cells]))))
    assert read == ["'=1+1", "'+x", "'-x", "'@x", "' =x", "'\tx", 'a,"b"\nc', "a=b", "-1.5", ""]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a_b 5% #1 &", r"a\_b 5\% \#1 \&"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("^^5c", r"\textasciicircum{}\textasciicircum{}5c"),
        ("[1]*", "{[}1{]}{*}"),
        ("--out\n\nx", "-{}-out x"),
        ("Zoë 中", r"Zo\"{e} {[}U+4E2D{]}"),
    ],
)
def test_latex(text, escaped):
    assert latex(text) == escaped


def test_markdown_keeps_names_readable_and_makes_no_links_tags_or_cells():
    assert markdown("lower_bound _x_ <b>|[a](b)\n*") == r"lower_bound \_x\_ \<b\>\|\[a\](b) \*"
