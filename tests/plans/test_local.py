"""Plans without targets, and the options of `run` that jobs use."""

import fcntl
import json
import os

import pytest

PARTS = """
workloads = "probe"
contenders = "*/tuned"
budget = 0.01
[part.sweep]
set.n = "4..16"
[part.link]
command = "transfer"
device = "mock"
max_bytes = 4096
"""


def read(path):
    return json.loads(path.read_text())


def sizes(path):
    return [row["params"]["n"] for row in read(path)["measurements"] if row["device"] == "cpu"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_part_gives_one_file_and_runs_once(plan, submit, table, tmp_path):
    plan(PARTS, plugins=("probe", "mock-gpu"))
    study = tmp_path / "study"
    assert table(submit("--status"))["sweep"]["missing"] == 3
    assert list(table(submit("--part", "link"))) == ["link"]
    assert list(contents(study)) == ["link.json"]
    link = (study / "link.json").read_bytes()

    assert table(submit())["sweep"]["done"] == 3
    assert sizes(study / "sweep.json") == [4, 8, 16]
    assert read(study / "sweep.json")["provenance"]["command"].endswith(" --out=sweep.json")
    finished = contents(study)
    assert finished == {"link.json": link, "sweep.json": finished["sweep.json"]}
    submit()
    assert contents(study) == finished


def test_a_part_that_was_stopped_goes_on_and_a_changed_one_is_refused(plan, submit, table, tmp_path):
    plan(PARTS)
    submit("--part=sweep")
    path = tmp_path / "study" / "sweep.json"
    stopped = read(path)
    stopped["provenance"]["complete"] = False
    del stopped["measurements"][1:]
    path.write_text(json.dumps(stopped))
    assert table(submit("--status"))["sweep"].items() >= {"cases": 3, "done": 1, "missing": 2}.items()

    plan(PARTS.replace("0.01", "0.02"))
    assert "(then --budget=0.01, now --budget=0.02)" in submit(status=2).stderr
    assert read(path) == stopped

    plan(PARTS)
    submit("--part=sweep")
    assert sizes(path) == [4, 8, 16]
    assert read(path)["measurements"][0] == stopped["measurements"][0]

    plan(PARTS.replace("part.sweep", "part.renamed"))
    assert "from no part of the plan: sweep.json" in submit("--status").stdout


def test_a_failed_part_keeps_its_file_and_stops_no_other(plan, submit, table, tmp_path):
    plan("""
        workloads = "probe"
        budget = 0.01
        contenders = "cpu/tuned"
        [part.crashes]
        contenders = ["cpu/tuned", "cpu/aborts"]
        [part.too-large]
        set.n = "2^43"
        [part.fine]
        """)
    done = submit(status=2)
    assert {name: row["done"] for name, row in table(done).items()} == {
        "crashes": 1,
        "too-large": 0,
        "fine": 1,
    }
    assert "FAILED: 1 row of crashes" in done.stdout
    rows = read(tmp_path / "study" / "crashes.json")["measurements"]
    assert sorted(row["status"] for row in rows) == ["crashed", "ok"]
    submit("--part=crashes,fine", status=1)


def test_two_submissions_do_not_share_a_folder(plan, submit, tmp_path):
    plan(PARTS)
    (tmp_path / "study").mkdir()
    folder = os.open(tmp_path / "study", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert "another fairspeed submit" in submit(status=2).stderr
    os.close(folder)


def test_the_plan_of_the_recorded_results_is_these_commands(cli, build):
    if "cuda/tuned" not in cli("list").stdout:
        pytest.skip("the plan names CUDA contenders, and this build has none")
    shown = cli("submit", build / "share/fairspeed/paper-data/plan.toml", "--dry-run").stdout
    commands = [line.strip() for line in shown.splitlines() if line.startswith("  ")]
    assert commands[0] == "fairspeed run --preset=standard --require-gpu --out=standard.json"
    assert "fairspeed transfer --out=transfer.json" in commands


def test_run_measures_the_listed_cases_that_it_is_given(cli, build, tmp_path):
    run = (
        "run",
        "probe",
        f"--plugin={build}/lib/fairspeed-tests/libprobe.so",
        "--set=n=1..16",
        "--threads=1,2",
    )
    listed = json.loads(cli(*run, "--list").stdout)["cases"]
    assert [(case["number"], case["params"]["n"]) for case in listed] == list(enumerate([1, 2, 4, 8, 16], 1))
    assert listed[0]["rows"].items() >= {"cpu/naive": 1, "cpu/threaded": 2, "cpu/tuned": 2}.items()
    cli(*run, "--once", "--contender=cpu/naive", "--cases=5,2-3,3", "--out=some.json")
    assert sizes(tmp_path / "some.json") == [2, 4, 16]
    for wrong in ("0", "6", "3-2", "1-2-3", "1,", "1-2000000000"):
        assert cli(*run, f"--cases={wrong}", status=2).stderr.startswith("fairspeed: --cases")
