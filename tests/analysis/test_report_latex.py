"""A report's LaTeX, compiled."""

import os
import re
import subprocess

import pytest

import hostile
import made_up
from fairspeed.cli import main
from fairspeed.report.paper import latex_files

pytestmark = pytest.mark.usefixtures("latex")


def compiled(path, status=0):
    """Returns the log, after checking that nothing in it was lost or left sticking out of the page."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", path.name]
    done = subprocess.run(
        command, cwd=path.parent, capture_output=True, env=os.environ | {"max_print_line": "999"}
    )
    log = path.with_suffix(".log").read_text("latin-1")
    assert done.returncode == status, log[-2000:]
    assert not re.findall(r"Missing character.*|Float too large.*|.*multiply defined|Overfull \\vbox.*", log)
    return log


def written(folder, source, letter=""):
    folder.mkdir(exist_ok=True)
    for name, text in latex_files(made_up.results(source), letter, {}).items():
        (folder / name).write_text(text, "ascii")
    return folder


def paper(folder, preamble, body):
    path = folder / "paper.tex"
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
    path.write_text(rf"{start}{preamble}\begin{{document}}{body}\end{{document}}")
    return path


def test_a_whole_report_compiles_with_its_figures_whatever_the_names(tmp_path):
    results = made_up.write(tmp_path / "run.json", hostile.document())
    assert main(["report", str(results), "--out", str(tmp_path)]) == 0
    log = compiled(tmp_path / "example.tex")
    for name in ("macros", "methods", "speedups", "ladder", "measurements", "audit", "failures", "machine"):
        assert f"(./{name}.tex" in log
    assert "figures/speedup.pdf" in log
    assert r"\toprule" in (tmp_path / "speedups.tex").read_text()


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([], id="empty"),
        pytest.param(made_up.cpu_only(made_up.thread_sweep()), id="cpu-only"),
        pytest.param([*made_up.case(), made_up.row("opencl/tuned", 0.005)], id="two-devices"),
        pytest.param(
            [made_up.row("cpu/x", 1, status="crashed", reason="a b " * 9999, seconds=[])], id="long"
        ),
    ],
)
def test_odd_files_compile(tmp_path, rows):
    assert "Output written" in compiled(written(tmp_path, rows) / "example.tex")


def test_a_long_table_is_cut_into_pages_and_keeps_every_row(tmp_path):
    rows = [row for n in range(1, 400) for row in made_up.case(params={"n": n}, seconds=[n])]
    text = (written(tmp_path, rows) / "measurements.tex").read_text()
    assert len(re.findall(r"^(cpu|cuda)/", text, re.MULTILINE)) == len(rows)
    # More than the 52 floats that LaTeX can hold back.
    assert text.count(r"\begin{table*}") > 52
    assert "Output written" in compiled(paper(tmp_path, r"\textheight=9in", r"text\input{measurements}"))


def test_macros_give_the_numbers_of_two_runs_in_one_paper(tmp_path):
    written(tmp_path / "a", made_up.case() + made_up.case("fft", resident=5, pinned=1.25), "A")
    written(tmp_path / "b", made_up.size_sweep(powers=(10, 20)), "B")
    values = r"\fsResidentA;\fsPinnedA;\fsNaiveA;\fsWorkloadsA;\fsGpuA;\fsValueA{fft}{resident};"
    values += r"\fsValueA{gemm}{pinned-time};\fsValueB{sort-n-2-20-dist-uniform}{cpu-time}"
    body = rf"\input{{a/speedups}}\input{{b/speedups}}\def\ensuremath#1{{x}}\typeout{{[{values}]}}"
    source = paper(tmp_path, r"\input{a/macros}\input{b/macros}", body)
    compiled(source)
    assert "[10.0x;2.50x;800x;2;Example GPU;5.00x;4.00 ms;1.05 ms]" in compiled(source)


def test_a_misspelt_case_stops_the_paper(tmp_path):
    source = paper(written(tmp_path, None), r"\input{macros}", r"\fsValue{gem}{resident}")
    assert "There is no `resident' for the case `gem'" in compiled(source, status=1)


def test_exported_tables_compile(cli, tmp_path):
    made_up.write(tmp_path / "run.json", hostile.document())
    (tmp_path / "tables.tex").write_text(cli("export", "run.json", "--format", "latex").stdout)
    assert "Output written" in compiled(paper(tmp_path, r"\textheight=9in", r"\input{tables}"))
