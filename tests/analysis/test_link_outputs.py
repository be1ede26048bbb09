"""Figures, reports and exports for a survey of the link, the five transfer modes and energy."""

import csv
import io
import json

import pytest

import made_up
import made_up_link
from fairspeed.claims.claim import select_claims
from fairspeed.claims.evidence import find_evidence
from fairspeed.cli import main
from fairspeed.plots.figures import plots
from fairspeed.plots.options import Options
from fairspeed.plots.plot import LeftOut


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Returns standard output, or standard error for a refusal."""
    monkeypatch.chdir(tmp_path)
    made_up.write("link.json", made_up_link.survey())
    made_up.write("modes.json", made_up_link.with_energy(made_up_link.sweep((20, 24, 28))))

    def call(*args, status=0):
        assert main(args) == status
        out, err = capsys.readouterr()
        return err if status else out

    return call


def lines(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_survey_gets_only_the_transfer_figure_with_each_methods_curve_and_best_chunks():
    (plot,) = plots(made_up.results(made_up_link.survey()))
    upload, _, both, pinning = (
        [dict(zip(*line.get_data(), strict=True)) for line in axes.lines] for axes in plot.figure.axes
    )
    staged = list(made_up_link.RATES).index("staged")
    assert upload[staged][2**30] == pytest.approx(40, rel=1e-3) and upload[-1] == {2**26: pytest.approx(52)}
    assert both[0][2**30] == pytest.approx(80, rel=1e-3)
    assert pinning[1][2**30] == pytest.approx(2, rel=1e-3)
    key = "staged", "upload", str(2**26)
    table = [one for one in lines(plot.render("csv").decode()) if tuple(one.values())[:3] == key]
    assert [one["streams"] for one in table] == ["1", "8"]


def test_a_run_lacks_the_transfer_figure_only_if_asked_for_it():
    results = made_up.results()
    assert "transfer" not in [plot.name for plot in plots(results)]
    (asked,) = plots(results, Options(figures=("transfer",)))
    assert isinstance(asked, LeftOut) and "run fairspeed transfer" in asked.reason


def test_the_transfer_figure_takes_settings(command, tmp_path):
    settings = (
        '[transfer]\nseries = ["pageable"]\nrename = { pageable = "malloc", upload = "in" }\nylim = [0, 9]'
    )
    (tmp_path / "plots.toml").write_text(settings)
    command("plot", "link.json", "--out", "out", "--config", "plots.toml", "--format", "svg")
    assert "<!-- malloc -->" in (tmp_path / "out/transfer.svg").read_text()
    assert {line["series"] for line in lines((tmp_path / "out/transfer.csv").read_text())} == {"pageable"}


def test_a_report_has_the_link_the_new_modes_and_energy(command, tmp_path):
    command("report", "modes.json", "link.json", "--out", "out", "--anonymize")
    page = (tmp_path / "out/index.html").read_text()
    assert 'id="a-energy"' in page and 'id="b-link"' in page and 'id="a-link"' not in page
    assert "survey of the link" in page and "stage through pinned chunks" in page
    assert (tmp_path / "out/b/figures/transfer.pdf").exists()
    assert r"saxpy-n-2-28:overlapped\endcsname{5.4" in (tmp_path / "out/a/macros.tex").read_text()
    assert r"\newcommand{\fsStagedA}{3." in (tmp_path / "out/a/macros.tex").read_text()
    assert "U+" not in (tmp_path / "out/a/energy.tex").read_text()


def test_csv_has_bytes_slices_and_joules_or_a_surveys_points(command):
    last = lines(command("export", "modes.json", "--format", "csv"))[-1]
    assert (float(last["upload_bytes"]), last["slices"], last["energy_estimated"]) == (2**31, "32", "False")
    assert float(last["gpu_joules"]) == pytest.approx(300 * float(last["median_seconds"]))
    last = lines(command("export", "link.json", "--format", "csv"))[-1]
    assert (last["method"], float(last["rate"])) == ("staged", pytest.approx(52e9))


def test_compare_pairs_the_new_modes_and_refuses_a_survey(command):
    assert "cuda overlapped" in command("compare", "modes.json", "modes.json")
    assert "link.json has only the link's rates" in command("compare", "modes.json", "link.json", status=2)
    assert "link.json has only the link's rates" in command("reproduce", "link.json", status=2)


def test_claims_pass_over_a_survey_and_keep_to_pinned_copies():
    files = [made_up.results(made_up_link.survey()), made_up.results(made_up_link.sweep((28,)))]
    (evidence,) = find_evidence(select_claims(["lee2010-saxpy"])[0], files)
    assert evidence.included.transfer == "pinned"


def test_files_that_the_harness_wrote_for_the_mock_gpu_are_advised_on_and_reported(cli, build, tmp_path):
    plugins = [f"--plugin={build}/lib/fairspeed-tests/lib{name}.so" for name in ("probe", "mock-gpu")]
    cli("transfer", *plugins, "--device=mock", "--max-bytes=1Mi", "--out=link.json")
    modes = "--transfer=resident,pinned,pageable,staged,overlapped"
    chosen = "--contender=cpu/tuned", "--contender=mock/tuned"
    cli("run", "probe", *plugins, *chosen, modes, "--set=n=4096,65536", "--budget=0.05", "--out=run.json")
    runs = json.loads(cli("advise", "run.json", "link.json", "--json").stdout)["runs"]
    assert [(run["survey"], len(run["model"]["rows"]), len(run["break_even"])) for run in runs] == [
        ("link.json", 8, 5)
    ]
    cli("report", "link.json", "--out=report")
    assert "the mock cannot register memory" in (tmp_path / "report/index.html").read_text()
