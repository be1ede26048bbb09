"""The results of `programs` in the other commands, and claim files that name code."""

import csv
import io
import json

import pytest

TIMER = r"--timer=time: (\S+) (\w+)"
CLAIM = """
factor = {factor}
timer = 'time: (\\S+) (\\w+)'
same = 'sum: (\\S+)'
[case]
n = "2^4"
[cpu]
command = "./cpu {{n}}"
[gpu]
command = "{gpu}"
"""
FUNCTIONS = """
factor = 3
arguments = "pair.py:make"
[case]
n = 64
[cpu]
function = "pair.py:double"
[gpu]
function = "pair.py:{gpu}"
"""
PAIR = """
import pathlib, numpy
pathlib.Path("ran").touch()
print("loaded")
def make(n): return numpy.arange(n, dtype="f4")
def double(x): return x * 2
"""


@pytest.fixture
def pair(script):
    cpu = script("cpu", "touch ran; sleep 0.02; echo 'time: 20 ms'; echo 'sum: 1'")
    return cpu, script("gpu", "echo 'time: 500 us'; echo 'sum: 1'")


def test_the_report_tables_figures_and_compare_take_programs_and_keep_text_as_text(
    programs, pair, cli, tmp_path
):
    name = "=<b>x</b> $_%"
    programs(
        f"--cpu={pair[0]} {{n}}", f"--gpu={pair[1]}", "--set=n=1", TIMER, f"--name={name}", "--report=paper"
    )
    page = (tmp_path / "paper/index.html").read_text()
    assert "by their own timers" in page and "40.0×" in page and "<b>x" not in page and "&lt;b&gt;x" in page
    assert "independent verifier" not in page and "another tool" not in page
    assert r"\textless{}b" in (tmp_path / "paper/programs.tex").read_text()
    assert "/gpu own,40.0," in (tmp_path / "paper/figures/ladder.csv").read_text()
    rows = list(
        csv.DictReader(io.StringIO(cli("export", "run.json", "--format=csv", "--table=programs").stdout))
    )
    assert [(row["workload"], row["own_seconds"]) for row in rows] == [
        (f"'{name}", "0.02"),
        (f"'{name}", "0.0005"),
    ]
    assert name in cli("compare", "run.json", "paper/reported.json").stdout


def test_reproduce_shows_the_commands_and_runs_them_only_with_the_flag(programs, pair, cli, tmp_path):
    programs(f"--cpu={pair[0]} '\x1b[2K'", f"--gpu={pair[1]}", TIMER)
    (tmp_path / "ran").unlink()
    refusal = cli("reproduce", "run.json", status=2).stderr
    assert "./cpu '\\x1b[2K'" in refusal and "--run-commands" in refusal
    assert not (tmp_path / "ran").exists()
    outcome = json.loads(cli("reproduce", "run.json", "--run-commands", "--json", "--out=again.json").stdout)
    assert (tmp_path / "ran").exists() and outcome["ratios"][0]["new"] > 0
    assert json.loads((tmp_path / "again.json").read_text())["programs"]["experiment"]["timer"] == TIMER[8:]


@pytest.mark.parametrize(
    ("way", "factor", "verdict"), [("forgets", 40, "unsound timer"), ("waits", 400, "smaller here")]
)
def test_a_claim_is_tested_on_its_own_commands(cli, script, stand_in, tmp_path, way, factor, verdict):
    command, env = stand_in
    (tmp_path / "paper").mkdir()
    script("paper/cpu", "echo $1 > ran; sleep 0.02; echo 'time: 20 ms'; echo 'sum: 42'")
    (tmp_path / "paper/theirs.toml").write_text(CLAIM.format(factor=factor, gpu=f"{command} {way}"))
    assert "CPU: ./cpu {n}" in cli("claims", "paper/theirs.toml", status=2).stderr
    assert not (tmp_path / "paper/ran").exists()

    done = cli("claims", "paper/theirs.toml", "--run-commands", "--budget=0.001", "--json", env=env)
    (claim,) = json.loads(done.stdout)["claims"]
    assert (tmp_path / "paper/ran").read_text() == "16\n"
    assert claim["verdict"] == verdict and claim["same_method"][0] == claim["ladder"]["rungs"][0]["factor"]
    (kept,) = (tmp_path / "results/claims").iterdir()
    again = cli("claims", "paper/theirs.toml", "--results", kept).stdout
    assert verdict in again and "process against process" in again


def test_a_claim_on_two_functions_runs_them_only_with_the_flag(cli, tmp_path, machine):
    (tmp_path / "pair.py").write_text(PAIR)
    (tmp_path / "mine.toml").write_text(FUNCTIONS.format(gpu="double"))
    assert "pair.py:double" in cli("claims", "mine.toml", status=2).stderr
    assert not (tmp_path / "ran").exists()
    done = cli("claims", "mine.toml", "--run-commands", "--budget=0.05", "--json")
    (claim,) = json.loads(done.stdout)["claims"]
    (kept,) = (tmp_path / "results/claims").iterdir()
    assert json.loads(kept.read_text())["measurements"][0]["status"] == "ok"
    assert (claim["same_method"] is None) == (not machine["gpus"])

    (tmp_path / "mine.toml").write_text(FUNCTIONS.format(gpu="absent"))
    assert "has no function absent" in cli("claims", "mine.toml", "--run-commands", status=2).stdout


def test_a_claim_on_two_functions_is_judged_by_their_own_times(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(
        FUNCTIONS.format(gpu="double").replace("factor", 'copies = "excluded"\nfactor')
    )
    (tmp_path / "times.csv").write_text("workload,cpu_ms,gpu_ms\nmine,6,2\n")
    cli("import", "times.csv", "--out=times.json")
    (claim,) = json.loads(cli("claims", "mine.toml", "--results=times.json", "--json").stdout)["claims"]
    assert claim["verdict"] == "consistent" and claim["same_method"] == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cpu]\ncommand = 'true'", "gpu.command must be given for both sides"),
        ("timer = '(x)'", "timer needs a command"),
        ("[cpu]\nfunction = 'a.py:f'\n[gpu]\nfunction = 'a.py:g'", "arguments must name a Python file"),
    ],
)
def test_a_claim_file_with_half_of_the_code_is_refused(cli, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    assert message in cli("claims", "bad.toml", status=2).stderr
