"""`fairspeed export`."""

import csv
import io
import json
import re

import pytest

import hostile
import made_up
from fairspeed.cli import main

BROKEN = made_up.row("cuda/fast", 1, status="wrong", reason="element 7 differs", seconds=[])


@pytest.fixture
def export(tmp_path, capsys):
    def call(source, *args):
        assert main(["export", str(made_up.write(tmp_path / "run.json", source)), "--format", *args]) == 0
        return capsys.readouterr().out

    return call


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_csv_has_a_line_for_each_row_and_a_column_for_each_parameter(export):
    lines = records(export([*made_up.case(), BROKEN, *made_up.size_sweep(powers=[20])], "csv"))
    assert len(lines) == 13
    tuned, broken, last = lines[2], lines[6], lines[-1]
    assert (tuned["contender"], tuned["param_n"], tuned["param_dist"]) == ("cpu/tuned", "1000", "")
    assert (float(tuned["median_seconds"]), float(tuned["roof_share"])) == pytest.approx((0.02, 0.5))
    assert (broken["status"], broken["reason"], broken["median_seconds"]) == ("wrong", BROKEN["reason"], "")
    assert (last["param_n"], last["param_dist"], last["transfer"]) == ("1048576", "uniform", "pageable")


def test_csv_of_speedups_has_the_times_that_make_each_ratio(export):
    lines = records(export(None, "csv", "--table", "speedups"))
    assert [float(line["ratio"]) for line in lines] == pytest.approx([20, 5, 2])
    for line in lines:
        assert float(line["cpu_seconds"]) / float(line["gpu_seconds"]) == float(line["ratio"])
        assert (line["qualified"], line["verdict"]) == ("True", "gpu")


def test_csv_of_samples_loses_no_digit(export):
    seconds = [float(line["seconds"]) for line in records(export(None, "csv", "--table", "samples"))]
    assert seconds == [sample for row in made_up.case() for sample in row["seconds"]]


@pytest.mark.parametrize("table", ["measurements", "speedups", "samples"])
def test_users_text_stays_text_in_csv(export, table):
    lines = records(export(hostile.document(), "csv", "--table", table))
    assert (lines[0]["workload"], lines[0]["param_file"]) == ("'" + hostile.FORMULA, hostile.TEXT)
    assert not [cell for line in lines for cell in line.values() if cell.startswith("=")]


def test_markdown_has_the_speedups_with_their_times_and_the_failures(export):
    text = export([*made_up.case(), BROKEN], "markdown")
    assert re.search(
        r"\| 20\.0 ms<br>cpu/tuned \| 1600×\\\*<br>1\.60 s \| 20\.0×\\\* .*<br>1\.00 ms, cuda/tuned", text
    )
    assert text.startswith("These contenders failed") and "element 7 differs" in text
    assert export(None, "markdown", "--table", "machine").count("| --- |") == 1


def test_a_table_without_rows_says_so(cli, tmp_path):
    made_up.write(tmp_path / "run.json")
    done = cli("export", "run.json", "--format=latex", "--table=steps")
    assert done.stderr == "run.json has no rows for the table 'steps'\n"


def test_users_text_stays_text_in_markdown(export):
    unescaped = re.sub(r"\\.|<br>|\*\*", "", export(hostile.document(), "markdown"))
    assert not re.findall(r"[<>\[\]`*$~]", unescaped)
    grids = [block.splitlines() for block in unescaped.split("\n\n") if block.startswith("|")]
    assert len(grids) == 7
    for lines in grids:
        assert len({line.count("|") for line in lines}) == 1


def test_gbench_has_each_sample_a_median_and_errors(export):
    document = json.loads(export([*made_up.case(), BROKEN], "gbench"))
    assert (document["context"]["host_name"], document["context"]["num_cpus"]) == ("example-host", 16)
    name = "gemm/n:1000/dtype:f32/cuda/tuned/pinned"
    *runs, median = (run for run in document["benchmarks"] if run["run_name"] == name)
    assert [run["real_time"] * 1e-9 for run in runs] == pytest.approx(made_up.samples_around(0.004))
    assert [run["repetition_index"] for run in runs] == list(range(11))
    assert (median["name"], median["run_type"], median["time_unit"]) == (f"{name}_median", "aggregate", "ns")
    assert (median["real_time"], median["items_per_second"]) == pytest.approx((4e6, 2.5e8))
    broken = document["benchmarks"][-1]
    assert broken["error_occurred"] and broken["error_message"] == "wrong: element 7 differs"


def test_gbench_imports_again_with_the_same_ratio(export, cli, tmp_path):
    (tmp_path / "gbench.json").write_text(export(None, "gbench"))
    sides = ("--cpu", "*cpu/tuned*", "--gpu", "*cuda/tuned/resident", "--workload", "gemm")
    cli("import", "gbench.json", *sides, "--out", "again.json")
    (line,) = records(cli("export", "again.json", "--format", "csv", "--table", "speedups").stdout)
    assert (float(line["ratio"]), line["qualified"]) == (pytest.approx(20), "False")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--format", "xlsx"], "invalid choice"),
        (["--format", "csv", "--table", "ladder"], "choose from measurements, speedups, samples"),
        (["--format", "gbench", "--table", "samples"], "leave out --table"),
        (["--format", "csv"], "absent.json"),
    ],
)
def test_bad_usage_gets_one_line(cli, args, message):
    done = cli("export", "absent.json", *args, status=2)
    assert done.stdout == "" and re.fullmatch(f"fairspeed: .*{message}.*\n", done.stderr)
