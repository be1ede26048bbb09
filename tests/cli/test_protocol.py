"""The protocol's promises, each against a contender that would break it."""

import os
import statistics

import numpy as np
import pytest


def codes(speedup):
    return {warning["code"] for warning in speedup["warnings"]}


def test_failures_get_a_status_and_no_time_and_the_rest_are_kept(probe):
    expected = {
        "cpu/aborts": ("crashed", "signal 6"),
        "cpu/hangs": ("timeout", "no answer"),
        "cpu/throws": ("crashed", "no luck"),
        "cpu/scribbles": ("wrong", "'step', which is read-only"),
        "cpu/first-call-only": ("wrong", "timed call 2"),
        "cpu/missing": ("skipped", "install it"),
        "mock/idle": ("wrong", "totals or products differ"),
        "mock/breaks-device": ("crashed", "illegal address"),
    }
    done = probe("--timeout=3", contenders=[*expected, "*/tuned"], status=1)
    for row in done.rows:
        status, reason = expected.get(row["contender"], ("ok", ""))
        assert row["status"] == status and reason in row["reason"], row
        assert bool(row["seconds"]) == (row["median_seconds"] is not None) == (status == "ok")
        assert status == "ok" or reason in " ".join(done.stdout.split())
    assert {(s["cpu"], s["gpu"]) for s in done.speedups().values()} == {("cpu/tuned", "mock/tuned")}
    assert "failed-contender" in codes(done.speedups()["resident"])


def test_a_crash_in_the_workload_fails_its_case_alone(probe):
    done = probe("--set=fault=abort,none", "--once", contenders=["cpu/tuned"], status=1)
    assert [row["status"] for row in done.rows] == ["crashed", "ok"]
    assert "the workload failed" in done.rows[0]["reason"]


@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_every_call_starts_from_the_original_data_and_no_other_pool_spins(probe, cache):
    done = probe("--cache", cache, contenders=["cpu/recorder", "cpu/*spinner"])
    assert [row["status"] for row in done.rows] == ["ok"] * 3
    assert all(len(row["seconds"]) >= 3 and row["cache"] == cache for row in done.rows)


def test_a_gpu_contenders_host_code_is_warm_though_its_data_is_cold(probe):
    row = probe("--transfer=resident", contenders=["mock/rehearsed"], budget=1).row("mock/rehearsed")
    assert row["status"] == "ok" and len(row["seconds"]) >= 8


def test_the_rate_follows_wall_time_with_work_past_two_to_the_32(probe):
    row = probe("--set=weight=1e10", "--threads=4", contenders=["cpu/sleeps"]).row("cpu/sleeps")
    assert min(row["seconds"]) >= 0.02
    assert row["work"]["items"] == 1e13
    assert row["rate"] == pytest.approx(1e13 / statistics.median(row["seconds"]))


def test_queued_work_and_copies_are_inside_the_clock(probe):
    done = probe(contenders=["cpu/sleeps", "mock/tuned", "mock/coarse"], budget=0.3)
    assert min(done.row("mock/tuned")["seconds"]) >= 0.002
    for mode in ("pinned", "pageable"):
        row = done.row("mock/tuned", mode)
        assert min(row["seconds"]) >= 0.006
        assert min(row["phases"][phase] for phase in ("upload", "kernel", "download")) >= 0.002
        assert row["constant_upload_seconds"] >= 0.001
    for mode, speedup in done.speedups().items():
        # The faster contender works in another arithmetic.
        assert speedup["gpu"] == "mock/tuned" and "different-arithmetic" in codes(speedup)
        times = done.row("cpu/sleeps")["median_seconds"], done.row("mock/tuned", mode)["median_seconds"]
        assert speedup["ratio"] == pytest.approx(times[0] / times[1])
    assert list(done.speedups()) == ["resident", "pinned", "pageable"]


def test_a_slow_rung_is_sliced_scaled_and_sets_no_fair_speedup(probe):
    done = probe("--set=n=100000", "--set=delay=0.001", contenders=["cpu/naive", "mock/tuned"])
    row = done.row("cpu/naive")
    assert row["sliced"] and row["slice_fraction"] < 0.01
    assert min(row["seconds"]) >= 100
    assert not done.speedups()["resident"]["qualified"]
    assert "unqualified" in done.stdout


def test_repeats_come_from_separate_processes(probe):
    done = probe("--repeats=3", "--transfer=resident", contenders=["*/tuned", "cpu/throws"], status=1)
    row = done.row("cpu/tuned")
    assert len(row["process_samples"]) == 3 and sum(row["process_samples"]) == len(row["seconds"])
    assert done.row("cpu/throws")["status"] == "crashed"


def test_threads_are_swept_and_follow_the_affinity_mask(probe):
    swept = probe("--threads=1,3", "--once", contenders=["cpu/naive", "cpu/threaded"])
    assert [row["threads"] for row in swept.rows] == [1, 1, 3]

    cpu = max(os.sched_getaffinity(0))
    masked = probe("--once", contenders=["cpu/threaded"], preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    assert masked.row("cpu/threaded")["threads"] == masked.results["machine"]["cpu"]["cores_usable"] == 1
    assert masked.results["machine"]["cpu"]["cpus"] == str(cpu)


def test_save_writes_seeded_inputs_and_verified_outputs(probe, tmp_path):
    def saved(seed, threads):
        probe(
            "--once",
            f"--seed={seed}",
            f"--threads={threads}",
            "--save=data",
            contenders=["cpu/th*"],
            status=1,
        )
        (folder,) = (tmp_path / "data").iterdir()
        return {file.stem: np.load(file) for file in folder.iterdir()}

    data = saved(1, 1)
    assert np.array_equal(data["total"], data["total.before"] + data["step"] * data["scale"])
    assert np.array_equal(saved(1, 3)["step"], data["step"])
    assert not np.array_equal(saved(2, 1)["step"], data["step"])


def test_a_contenders_name_and_output_stay_out_of_the_table(probe, tmp_path):
    done = probe("--once", contenders=["cpu/chatters", "cpu/$(touch*"])
    assert "chatter\n" in done.stderr and "chatter\n" not in done.stdout
    assert "cpu/$(touch x) <b>_%" in done.stdout and "\x1b" not in done.stdout + done.stderr
    assert "'--contender=cpu/$(touch*'" in done.results["provenance"]["command"]


def test_cuda_errors_are_reported_and_no_stream_escapes_the_clock(gpu, run, plugin):
    plugins = plugin("probe", "cuda-faults")
    done = run("probe", *plugins, "--transfer=resident", contenders=["cuda/*"], status=1)
    assert "invalid" in done.row("cuda/invalid-launch")["reason"]
    assert "illegal memory access" in done.row("cuda/illegal-address")["reason"]
    assert done.row("cuda/tuned")["status"] == "ok"
    assert min(done.row("cuda/own-stream")["seconds"]) >= 0.005
