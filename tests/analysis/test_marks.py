"""An unqualified ratio, and a row that skips its job, are marked wherever they appear."""

import json

import pytest

import made_up
from fairspeed.cli import main
from fairspeed.plots.figures import plots
from fairspeed.plots.options import Options
from fairspeed.report.gbench import gbench_json
from fairspeed.report.macros import macros
from fairspeed.report.measurements import measurement_tables
from fairspeed.report.methods import methods
from fairspeed.report.tidy import CSV_TABLES
from made_up import case, row

TRACE = {"kernels": 1, "kernel_seconds": 0, "upload_bytes": 0, "download_bytes": 0, "device_bytes": 0}
FAULTS = {
    "remembers its inputs": {"remembers": True},
    "ran no kernel": {"trace": TRACE | {"kernels": 0}},
    "makes copies of its own": {"trace": TRACE | {"upload_bytes": 1 << 30}},
}


def held_back():
    return [one | {"busy_cores": 1} if one["device"] == "cpu" else one for one in case()]


def draw(figure, rows):
    (plot,) = plots(made_up.results(rows), Options.of({"figures": [figure]}))
    return plot


def text_of(plot):
    return " ".join(
        " ".join(
            text.get_text() for text in plot.figure.findobj(lambda one: hasattr(one, "get_text"))
        ).split()
    )


@pytest.fixture
def printed(tmp_path, capsys):
    """Calls a subcommand with a results file in place of each list of rows."""

    def call(*args, status=0):
        files = (
            made_up.write(tmp_path / f"{place}.json", one) if isinstance(one, list) else one
            for place, one in enumerate(args)
        )
        assert main(list(map(str, files))) == status
        return capsys.readouterr().out

    return call


def test_the_naive_factor_shares_the_mark_of_its_speedup():
    results = made_up.results(held_back())
    assert "1600x*" in results.render_summary() and "fair" not in results.render_summary()
    (line,) = (line for line in results.render().splitlines() if "naive thread, copies excluded" in line)
    assert "unqualified" in line
    (macro,) = (line for line in macros(results).splitlines() if ":gemm:naive" in line)
    assert "*" in macro
    assert {"1600×*", "160×*"} <= set(text_of(draw("ladder", held_back())).split())
    assert "fair, copies" in made_up.results().render_summary()


@pytest.mark.parametrize("marked", ["old", "new"])
@pytest.mark.parametrize("command", ["compare", "reproduce"])
def test_each_of_two_runs_has_its_own_mark(printed, command, marked):
    runs = {"old": case(), "new": case(), marked: held_back()}
    arguments = command, runs["old"], *["--results"] * (command == "reproduce"), runs["new"]
    text = printed(*arguments)
    expected = "20.0x* 20.0x " if marked == "old" else "20.0x 20.0x* "
    assert expected in " ".join(text.split()) and "* unqualified" in text
    first = json.loads(printed(*arguments, "--json"))["speedups" if command == "compare" else "ratios"][0]
    assert (first["old_qualified"], first["new_qualified"]) == (marked != "old", marked != "new")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_row_that_skips_its_job_says_so_in_every_output(fault):
    rows = [*made_up.stepped("gemm"), row("cuda/step11-cheat", 1e-6, tier="step", **FAULTS[fault])]
    results = made_up.results(rows)
    (cells,) = (one.cells for one in measurement_tables(results)[0].rows if "cheat" in one.cells[0].text)
    assert cells[-1].text == fault
    assert fault in CSV_TABLES["samples"](results) and f'"label": "{fault}"' in gbench_json(results)
    assert f"cuda/step11-cheat {fault}" in methods(results)
    steps = draw("steps", rows)
    assert b"cheat" not in steps.render("csv") and f"cuda/step11-cheat {fault}" in text_of(steps)


def test_a_row_that_remembers_has_no_scaling_curve():
    rows = [one | {"remembers": one["contender"] == "cpu/tuned"} for one in made_up.thread_sweep()]
    table = draw("scaling", rows).render("csv")
    assert b"cpu/threaded" in table and b"cpu/tuned" not in table


def test_a_row_that_has_begun_to_remember_is_a_regression(printed):
    honest, cheating = [row("cpu/tuned", 1)], [row("cpu/tuned", 0.01, remembers=True)]
    assert "NOW FAILS: it remembers its inputs" in printed("compare", honest, cheating, status=1)
    assert "1 fixed" in printed("compare", cheating, honest)


@pytest.mark.parametrize("figure", ["ladder", "speedup"])
def test_a_headline_figure_gives_the_first_call(figure):
    assert "The first call, from ordinary memory: 2.00×." in text_of(draw(figure, case()))
    both = case() + case("fft", pageable=0.5)
    assert "The mean first call, from ordinary memory: 1.00×." in text_of(draw(figure, both))


def test_a_summary_without_a_gpu_says_what_is_unverified():
    assert "unverified" in made_up.results([row("cpu/tuned", 1, verified=False)]).render_summary()


def test_the_methods_call_no_function_its_own_independent_verifier():
    own = [{"code": "own-reference", "message": "it agrees with the CPU function"}]
    text = methods(made_up.results(case(warnings=own)))
    assert "compared with the CPU function's" in text and "independent" not in text
