"""`fairspeed plot`: its files, its settings file and its refusals."""

import re

import pytest

import made_up
from fairspeed.cli import main


@pytest.fixture
def plot(tmp_path, monkeypatch, capsys):
    """Calls the subcommand in this process, which has matplotlib loaded, and returns its standard error."""
    monkeypatch.chdir(tmp_path)
    made_up.write("run.json")

    def call(*args, status=0):
        assert main(["plot", *args]) == status
        return capsys.readouterr().err

    return call


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_the_same_file_gives_the_same_bytes_whatever_the_users_settings(cli, plot, tmp_path):
    made_up.write(
        "all.json", made_up.size_sweep(powers=(12, 16, 20)) + made_up.thread_sweep() + made_up.stepped()
    )
    assert plot("all.json", "--out", "first") == ""
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nlines.linewidth: 9\nsavefig.bbox: tight\n")
    cli("plot", "all.json", "--out", "second", "--format", "png,svg,pdf", env={"PYTHONHASHSEED": "7"})
    first = contents(tmp_path / "first")
    figures = ("ladder", "speedup", "phases", "size", "scaling", "roofline", "steps", "peers", "lee2010")
    assert set(first) == {f"{name}.{suffix}" for name in figures for suffix in ("pdf", "svg", "png", "csv")}
    assert [name for name, data in contents(tmp_path / "second").items() if data != first[name]] == []


@pytest.mark.parametrize(("style", "inches"), [("ieee", 3.5), ("acm", 3.33), ("slides", 10)])
def test_a_pdf_is_one_column_wide_with_embedded_truetype_fonts(plot, tmp_path, style, inches):
    plot("run.json", "--out", "out", "--style", style, "--figure", "ladder", "--format", "pdf")
    pdf = (tmp_path / "out" / "ladder.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(72 * inches)
    assert pdf.count(b"/FontFile2") == pdf.count(b"/Type /FontDescriptor") > 0
    assert b"/Type3" not in pdf


def test_a_figure_without_data_is_left_out_with_a_line(plot, tmp_path):
    said = plot("run.json", "--out", "out", "--figure", "size,phases", "--format", "svg")
    assert said.startswith("size is left out: no workload ran at several sizes")
    assert set(contents(tmp_path / "out")) == {"phases.svg", "phases.csv"}
    assert plot("run.json", "--out", "out", "--figure", "size", status=2).endswith("nothing to draw\n")


def test_several_files_are_drawn_apart_even_with_one_name(plot, tmp_path):
    made_up.write("other/run.json", made_up.case(resident=80))
    plot("run.json", "other/run.json", "--out", "out", "--figure", "speedup", "--format", "svg")
    first, second = ((tmp_path / "out" / name / "speedup.csv").read_text() for name in ("1-run", "2-run"))
    assert ",resident,20.0," in first
    assert ",resident,80.0," in second


def test_a_settings_file_saved_on_windows_is_read_and_flags_override_it(plot, tmp_path):
    text = 'style = "slides"\r\nfigures = ["phases"]\r\n[phases]\r\nwidth = "page"\r\n'
    (tmp_path / "plots.toml").write_bytes(text.encode("utf-8-sig"))
    plot("run.json", "--out", "out", "--config", "plots.toml", "--style", "acm", "--format", "svg")
    assert 'width="504pt"' in (tmp_path / "out" / "phases.svg").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"widht = 3", "widht is not a known key; did you mean 'width'?"),
        (b"[ladder]\nylim = [1, 2]", "unknown key 'ladder.ylim'"),
        (b"series = ['pinned']", "series belongs in a figure's own table"),
        (b"width = nan", "width must be"),
        (b"height = 1e9", "height must be inches from 1 to 30"),
        (b"cases = 'gemm'", "cases must be a list"),
        (b"style = ['acm']", "style must be one of ieee, acm, slides"),
        (b"figures = ['lader']", "did you mean 'ladder'?"),
        (b"cases = ['gem']", "unknown case 'gem'; did you mean 'gemm'?"),
        (b"rename = {pined = 'x'}", "did you mean 'pinned'?"),
        (b"[speedup]\nseries = ['staged']", "unknown speedup series 'staged'"),
        (b"[speedup]\nxlim = [5, 1]", "speedup.xlim must be [low, high]"),
        (b"[speedup]\nxlim = [0, 10]", "must be above 0"),
        (b"font_size = 36", "too narrow"),
        (b"width = ", "not valid TOML"),
        ("title = 'x'".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_mistake_in_the_settings_gets_one_line_and_writes_nothing(plot, tmp_path, text, message):
    (tmp_path / "plots.toml").write_bytes(text)
    said = plot("run.json", "--out", "out", "--config", "plots.toml", "--format", "svg", status=2)
    assert message in said
    assert said.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["run.json"], "required: --out"),
        (["missing.json", "--out", "out"], "cannot read missing.json"),
        (["run.json", "--out", "run.json"], "--out needs a folder"),
        (["run.json", "--out", "run.json/out", "--figure", "phases"], "Not a directory"),
        (["run.json", "--out", "out", "--format", "eps"], "unknown format 'eps'; choose from pdf, svg, png"),
        (["run.json", "--out", "out", "--config", "missing.toml"], "missing.toml: No such file"),
    ],
)
def test_bad_usage_gets_one_line(plot, args, message):
    said = plot(*args, status=2)
    assert message in said
    assert said.count("\n") == 1


def test_only_earlier_figures_are_replaced(plot, tmp_path):
    arguments, folder = ("run.json", "--out=paper", "--format=svg"), tmp_path / "paper"
    folder.mkdir()
    (folder / "speedup.csv").write_text("mine")
    assert "speedup.csv is not from an earlier plot" in plot(*arguments, "--figure=speedup", status=2)
    assert contents(folder) == {"speedup.csv": b"mine"}

    plot(*arguments, "--figure=ladder")
    first = contents(folder)
    plot(*arguments, "--figure=phases")
    plot(*arguments, "--figure=ladder", "--style=slides")
    last = contents(folder)
    assert set(last) == {"speedup.csv", "ladder.svg", "ladder.csv", "phases.svg", "phases.csv"}
    assert last["ladder.svg"] != first["ladder.svg"] and last["speedup.csv"] == b"mine"
