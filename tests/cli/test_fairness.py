"""No wrong, remembered or handicapped result is called a fair speedup, and no honest one is accused."""

import os
import subprocess
import sys

import pytest


def codes(speedup):
    return {warning["code"] for warning in speedup["warnings"]}


@pytest.mark.parametrize(
    ("contender", "reasons"),
    [
        ("cpu/sometimes-wrong", ["on timed call 4"]),
        ("cpu/in-background", ["totals or products differ", "still being written"]),
        ("cpu/in-wake", ["on inputs that it had not seen"]),
    ],
)
def test_a_call_that_skips_work_is_wrong(probe, contender, reasons):
    row = probe(contenders=[contender], status=1).row(contender)
    assert row["status"] == "wrong" and any(reason in row["reason"] for reason in reasons), row["reason"]


def test_a_contender_that_is_slow_only_at_first_is_honest(probe):
    row = probe(contenders=["cpu/learns"]).row("cpu/learns")
    assert row["status"] == "ok" and not row["remembers"] and row["fresh_seconds"]


def test_busy_cores_are_measured_and_idle_ones_unqualify_a_gpu_win(probe):
    done = probe("--transfer=resident", contenders=["cpu/sleeps", "mock/tuned"], budget=0.3)
    assert done.row("cpu/sleeps")["busy_cores"] < 0.2
    assert done.row("mock/tuned")["busy_cores"] is None
    if not done.row("cpu/sleeps")["host_load"]["other_cores"] > 0.5:
        assert "idle-cores" in done.speedups()["resident"]["unqualified_by"]
    assert 0.05 < probe(contenders=["cpu/one-core"]).row("cpu/one-core")["busy_cores"] < 1.5


def test_an_affinity_mask_unqualifies_and_every_output_says_so(probe, cli, tmp_path):
    cpus = os.sched_getaffinity(0)
    if len(cpus) == 1:
        pytest.skip("there is no CPU to withhold")
    done = probe(contenders=["*/tuned"], preexec_fn=lambda: os.sched_setaffinity(0, {max(cpus)}))
    assert all("fewer-threads" in one["unqualified_by"] for one in done.speedups().values())
    assert "Unqualified because" in done.stdout and "fair speedup" not in done.stdout
    if "-fsanitize" not in done.results["provenance"]["compilers"]["c++"]["flags"]:
        cli("report", "r.json", "--out=paper")
        macros = (tmp_path / "paper/macros.tex").read_text().splitlines()
        speedups = [line for line in macros if ":probe:resident\\" in line or ":probe:first-call\\" in line]
        assert len(speedups) == 2 and all("*" in line for line in speedups)


def test_a_run_beside_a_busy_process_says_so(probe):
    spin = [sys.executable, "-c", "while True: pass"]
    neighbours = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        done = probe(contenders=["cpu/one-core"], budget=0.5)
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()
    if done.row("cpu/one-core")["host_load"]["other_cores"] is None:
        assert "slowdown" in done.row("cpu/one-core")["host_load"]
    else:
        assert "The CPU was shared" in " ".join(done.stdout.split()) and "[shared-cpu]" in done.stdout


def check_traced_faults(run_on, device):
    done = run_on([f"{device}/{name}" for name in ("on-host", "hides-copies", "reads-scalar")])
    assert done.row(f"{device}/on-host")["trace"]["kernels"] == 0
    assert done.row(f"{device}/reads-scalar")["trace"]["kernels"] > 0
    resident = done.speedups()["resident"]
    assert resident["gpu"] == f"{device}/reads-scalar" and {"not-on-gpu", "hidden-copies"} <= codes(resident)
    assert not {"not-on-gpu", "hidden-copies"} & set(resident["unqualified_by"])

    alone = run_on([f"{device}/on-host", f"{device}/hides-copies"]).speedups()["resident"]
    assert alone["gpu"] == f"{device}/hides-copies" and "hidden-copies" in alone["unqualified_by"]


def test_a_gpu_row_is_judged_by_what_it_really_ran(probe):
    check_traced_faults(lambda names: probe("--transfer=resident", contenders=["cpu/tuned", *names]), "mock")


def test_a_cuda_row_is_judged_by_what_it_really_ran(gpu, run, plugin):
    arguments = "probe", *plugin("probe", "cuda-faults"), "--transfer=resident"
    check_traced_faults(lambda names: run(*arguments, contenders=["cpu/tuned", *names]), "cuda")


def test_nothing_is_traced_under_once(probe):
    row = probe("--once", contenders=["mock/tuned"]).row("mock/tuned")
    assert row["trace"] is None and "once" in row["no_trace_reason"]


def test_a_slow_rung_is_timed_once_and_without_copies(probe):
    done = probe(contenders=["mock/tuned", "mock/slow-rung"], budget=0.5)
    (row,) = (row for row in done.rows if row["contender"] == "mock/slow-rung")
    assert (row["transfer"], row["ran_once"], len(row["seconds"])) == ("resident", True, 1)


def test_the_headline_names_the_preset_unless_the_user_chose_the_sizes(probe):
    assert "quick preset" in probe(contenders=["cpu/tuned"]).stdout
    assert "preset" not in probe("--set=n=64", contenders=["cpu/tuned"]).stdout
