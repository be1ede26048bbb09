"""`fairspeed programs` on scripts that stand in for both sides."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from fairspeed.programs import unoptimised
from fairspeed.programs.answers import Answer, DifferenceError

EXAMPLE = Path(__file__).parents[2] / "examples" / "heat"
TIMER = r"--timer=time: (\S+) (\w+)"
SAME = r"--same=sum: (\S+)"


def test_a_pair_gives_rows_a_speedup_and_a_ladder_that_show_prints_again(programs, script, cli):
    cpu = script("job_cpu", "sleep 0.03; echo 'time: 20 ms'; echo 'sum: 1.000001'")
    gpu = script("job_gpu", "echo 'time: 500 us' >&2; echo 'sum: 1.000002'")
    run = programs(f"--cpu={cpu}", f"--gpu={gpu}", TIMER, SAME, "--budget=30")
    assert [(row["workload"], row["verified"]) for row in run.rows] == [("job", True)] * 2
    assert [row["program"]["own_seconds"] for row in run.rows] == pytest.approx([0.02, 0.0005])
    assert run.rows[0]["program"]["command"] == cpu and min(run.rows[0]["seconds"]) > 0.03
    assert run.rungs["own"]["factor"] == pytest.approx(40)
    (speedup,) = run.results["speedups"]
    process = run.rungs["process"]
    assert (process["factor"], process["low"]) == pytest.approx((speedup["ratio"], speedup["low"]))
    assert not speedup["qualified"] and "no-gpu-work" in run.codes(1)
    assert run.rungs["waited"]["factor"] is None and run.rungs["copies"]["factor"] is None
    assert " ".join(cli("show", "run.json").stdout.split()) in run.text


def test_sweeps_reach_the_program_as_single_words_and_threads_also_as_variables(programs, script, tmp_path):
    cpu = script(
        "cpu", 'echo "$#|$1|$2|$3|$OMP_NUM_THREADS|$OPENBLAS_CORETYPE|$(ls "$4")" >> log; touch "$4/x"'
    )
    text = "a b; touch {n} $(id)"
    sweep = "--set=n=2^1..4", f"--set=text={text}", "--threads=1,3"
    run = programs(
        f"--cpu={cpu} {{n}} {{text}} {{threads}} {{out}}", *sweep, env={"OPENBLAS_CORETYPE": "Haswell"}
    )
    cases = [(n, threads) for n in (2, 4) for threads in (1, 3)]
    assert [(row["params"], row["threads"]) for row in run.rows] == [
        ({"n": n, "text": text}, t) for n, t in cases
    ]
    assert set((tmp_path / "log").read_text().splitlines()) == {f"4|{n}|{text}|{t}|{t}||" for n, t in cases}
    assert not any(row["verified"] for row in run.rows)


def test_each_way_of_failing_costs_one_row_and_leaves_no_process(programs, script, tmp_path):
    bodies = {
        "good": ("true", "ok", ""),
        "fails": ("echo 'out of memory' >&2; exit 3", "crashed", "status 3: out of memory"),
        "dies": ("kill -SEGV $$", "crashed", "signal 11"),
        "hangs": ("echo $$ >> pids; echo stuck >&2; exec sleep 600", "timeout", "stuck"),
        "floods": ("exec head -c 80000000 /dev/zero", "crashed", "more than 64 MiB"),
        "leaves": ("setsid sh -c 'echo $$ >> pids; exec sleep 600' &", "crashed", "left processes running"),
        "later": ("[ -e seen ] && exit 1; touch seen", "crashed", "status 1"),
    }
    commands = [f"--cpu={script(name, body)}" for name, (body, _, _) in bodies.items()]
    run = programs(*commands, "--timeout=4", status=1)
    for row, (_, status, reason) in zip(run.rows, bodies.values(), strict=True):
        assert row["status"] == status and reason in row["reason"]
        assert bool(row["seconds"]) == (status == "ok")
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 2 and not any(Path("/proc", pid).exists() for pid in pids)


def test_work_that_is_left_to_a_child_is_timed(programs, script):
    (row,) = programs(f"--cpu={script('cpu', 'sleep 0.1 &')}").rows
    assert min(row["seconds"]) > 0.1


def test_a_run_beside_a_busy_process_records_it(programs, script):
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as busy:
        try:
            (row,) = programs(f"--cpu={script('cpu', 'sleep 0.3')}").rows
        finally:
            busy.kill()
    assert row["host_load"]["other_cores"] > 0.25


def test_an_ended_run_keeps_its_finished_cases_and_ends_the_program(build, script, tmp_path):
    cpu = script("cpu", '[ "$1" = 1 ] || { echo $PPID $$ > pid.new; mv pid.new pid; exec sleep 600; }')
    words = "programs", f"--cpu={cpu} {{n}}", "--set=n=1,2", "--budget=0.001", "--out=run.json"
    with subprocess.Popen([build / "bin/fairspeed", *words], cwd=tmp_path) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        parent, child = (tmp_path / "pid").read_text().split()
        os.kill(int(parent), signal.SIGTERM)
    results = json.loads((tmp_path / "run.json").read_text())
    assert process.returncode == 130 and not Path("/proc", child).exists()
    assert len(results["measurements"]) == 1 and not results["provenance"]["complete"]


def test_a_different_or_missing_answer_has_no_time(programs, script):
    answers = {"cpu": "945990", "off": "945991", "nan": "nan", "mute": ""}
    commands = [script(name, f"echo done; echo 'sum: {value}'") for name, value in answers.items()]
    run = programs(f"--cpu={commands[0]}", *(f"--gpu={one}" for one in commands[1:]), SAME, status=1)
    cpu, off, nan, mute = run.rows
    assert not cpu["verified"] and not run.results["speedups"]
    assert [row["status"] for row in (off, nan, mute)] == ["wrong"] * 3
    assert "945991, not 945990" in off["reason"] and run.codes(1) == {"different-answers"}
    assert "it printed: done" in mute["reason"]


def test_files_are_compared_and_one_that_another_run_left_is_no_answer(programs, script, tmp_path):
    for name, last in (("a", 3.0), ("near", 3.000001), ("far", 3.1)):
        np.save(tmp_path / f"{name}.npy", [1, 2, last])
    commands = [f"--cpu=cp {name}.npy field.npy" for name in ("a", "near", "far")]
    run = programs(*commands, "--cpu=true", "--same-file=field.npy", status=1)
    assert [row["verified"] for row in run.rows] == [True, True, False, False]
    assert "has 3.1, not 3.0, at [2]" in run.rows[2]["reason"]
    assert run.rows[3]["reason"] == "it did not write field.npy"


@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance", "agree"),
    [
        (["1.0D+03"], ["1000"], None, True),
        (["1e-12"], ["2e-12"], None, False),
        (["1000"], ["1001"], 0.01, True),
        (["3fa9"], ["3fa8"], 0.5, False),
        (["1"], ["1", "1"], None, False),
        (np.array([2**60]), np.array([2**60 + 1]), None, False),
        (np.array([1e9, 1, 1]), np.array([1e9, 1, 1.1]), None, False),
        (np.array([1, 1, 1e-9]), np.array([1, 1, -1e-9]), None, True),
        (np.array([1, np.nan]), np.array([1, 2]), 0.5, False),
        (np.array([1, np.inf]), np.array([1, 2]), 0.5, False),
        (np.ones((2, 3)), np.ones((3, 2)), None, False),
        (b"\0\1", b"\0\2", 0.5, False),
    ],
)
def test_which_answers_agree(ours, theirs, tolerance, agree):
    if agree:
        assert Answer({"x": ours}).error_against(Answer({"x": theirs}), tolerance) < 0.01
    else:
        with pytest.raises(DifferenceError):
            Answer({"x": ours}).error_against(Answer({"x": theirs}), tolerance)


def test_doubtful_timers_are_named(programs, script):
    printed = {
        "timer-too-long": "time: 9000.0 s",
        "coarse-timer": "time: 0.000 s",
        "ambiguous-timer": "time: 50 ns time: 70 ns",
        "no-timer": "took 3 ms",
    }
    run = programs(*(f"--cpu={script(code, f'echo {text}')}" for code, text in printed.items()), TIMER)
    assert [run.codes(row) - {"one-core"} for row in range(4)] == [{code} for code in printed]
    assert run.rows[2]["program"]["own_seconds"] == pytest.approx(70e-9)
    assert run.rows[3]["program"]["own_seconds"] is None and "it printed: took 3 ms" in run.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the programs"),
        (["--cpu=./absent"], "no such executable"),
        (["--cpu=A=1 true"], "put env before it"),
        (["--cpu=echo 'a"], "cannot be split"),
        (["--cpu=echo {n}"], "add --set n=V"),
        (["--cpu=true", "--set=n=1"], "no command has {n}"),
        (["--cpu=true", "--timer=("], "not a regular expression"),
        (["--cpu=true", "--timer=time"], "needs a group"),
        (["--cpu=true", "--threads=0"], "--threads"),
        (["--cpu=true", "--budget=nan"], "--budget"),
        (["--cpu=true", "--same-file={out}/a"], "no command is told"),
        (["--cpu=echo took 3 ms", TIMER], "it printed: took 3 ms"),
        (["--cpu=echo total 3", SAME], "it printed: total 3"),
        (["--cpu=true", "--out=kept.json"], "--overwrite"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, tmp_path, arguments, message):
    (tmp_path / "kept.json").write_text("mine")
    (line,) = cli("programs", *arguments, status=2).stderr.splitlines()
    assert message in line
    assert [path.read_text() for path in tmp_path.rglob("*.json")] == ["mine"]


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ builds the example")
def test_the_serial_unoptimised_example_is_named_for_both_and_agrees_with_the_honest_one(programs, tmp_path):
    builds = {"plain": ["-g"], "honest": ["-O2", "-fno-omit-frame-pointer", "-fopenmp"]}
    for name, flags in builds.items():
        subprocess.run(["g++", *flags, EXAMPLE / "heat_omp.cpp", "-o", tmp_path / name], check=True)
    run = programs("--cpu=env ./plain 1024 8", "--gpu=./honest 1024 8", r"--same=checksum: (\S+)")
    cpu, cores = run.rows[0], run.results["machine"]["cpu"]["cores_usable"]
    assert cpu["verified"] and cpu["contender"] == "cpu/plain" and 0 < cpu["busy_cores"] < 1.25
    assert run.codes(0) == ({"debug-build", "one-core"} if cores > 1 else {"debug-build"})
    assert "debug-build" in run.results["speedups"][0]["unqualified_by"]
    share = min(1, max(1, cpu["busy_cores"]) / cores)
    assert run.rungs["cores"]["factor"] == pytest.approx(run.rungs["process"]["factor"] * share)

    assert unoptimised.evidence(tmp_path / "honest") is unoptimised.evidence(Path(sys.executable)) is None
    subprocess.run(["strip", tmp_path / "plain"], check=True)
    assert bool(unoptimised.evidence(tmp_path / "plain")) == (os.uname().machine == "x86_64")
