"""The real tracer on a stand-in for a GPU program, whose kernels take 0.2 s and whose copies take 0.1 s."""

import pytest
from pytest import approx


@pytest.fixture
def traced(programs, script, stand_in):
    command, env = stand_in

    def run(way, **variables):
        # Its timer must not exceed its process.
        cpu = script("cpu", "sleep 0.2; echo 'time: 0.2000 s'; echo 'sum: 42'")
        patterns = r"--timer=time: (\S+) (s)", r"--same=sum: (\d+)"
        return programs(f"--cpu={cpu}", f"--gpu={command} {way}", *patterns, env=env | variables)

    return run


def test_a_timer_that_does_not_wait_loses_its_factor(traced):
    run = traced("forgets")
    gpu = run.rows[1]
    assert run.codes(1) == {"timer-does-not-wait", "copies-outside-timer"}
    assert (gpu["program"]["kernel_seconds"], gpu["program"]["copy_seconds"]) == approx((0.2, 0.1))
    assert 0 < gpu["program"]["startup_seconds"] <= gpu["median_seconds"] - 0.299
    assert gpu["trace"] == approx(
        {
            "kernels": 10,
            "kernel_seconds": 0.2,
            "upload_bytes": 4096,
            "download_bytes": 4096,
            "device_bytes": 0,
        }
    )
    assert run.rungs["own"]["factor"] > 5
    assert run.rungs["waited"]["factor"] == approx(1, rel=0.2) and run.rungs["waited"]["bound"] == "at most"
    assert run.rungs["copies"]["gpu_seconds"] == approx(run.rungs["waited"]["gpu_seconds"] + 0.1)
    assert "timer stops before the GPU has finished" in run.text


@pytest.mark.parametrize("way", ["waits", "events", "sum"])
def test_a_timer_that_waits_is_charged_only_with_the_copies(traced, way):
    run = traced(way)
    assert run.codes(1) == {"copies-outside-timer"}
    assert run.rungs["waited"]["factor"] == run.rungs["own"]["factor"]
    assert run.rungs["copies"]["gpu_seconds"] == approx(run.rungs["own"]["gpu_seconds"] + 0.1)


@pytest.mark.parametrize("way", ["least", "mean"])
def test_a_timer_of_one_step_in_ten_is_honest_and_owes_a_tenth_of_the_copies(traced, way):
    run = traced(way)
    assert run.codes(1) <= {"copies-outside-timer"}
    assert run.rows[1]["program"]["timed"]["kernel_seconds"] == approx(0.02)
    assert run.rungs["copies"]["gpu_seconds"] == approx(run.rungs["own"]["gpu_seconds"] + 0.01)
    assert "covers 10% of the program's kernel time" in run.text


def test_a_timer_around_everything_keeps_its_factor(traced):
    run = traced("with-copies")
    assert run.codes(1) == set()
    assert run.rungs["copies"]["factor"] == run.rungs["own"]["factor"]


def test_a_short_timer_whose_place_is_unknown_is_doubted_but_not_corrected(traced):
    run = traced("hidden")
    assert run.codes(1) == {"timer-shorter-than-kernels"}
    assert run.rungs["waited"]["factor"] is None and run.rungs["copies"]["factor"] is None
    assert "If both timers stand for the whole job, it would be 1.00x" in run.text


def test_a_program_that_runs_no_kernel_is_named(traced):
    assert traced("no-kernels").codes(1) == {"no-gpu-work"}


@pytest.mark.parametrize(
    ("way", "variables", "reason"),
    [
        ("waits", {"FAIRSPEED_CUPTI": "/no/such/libcupti.so"}, "CUPTI cannot be loaded"),
        ("waits", {"MOCK_CUPTI_REFUSES": "1"}, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        ("waits", {"FAIRSPEED_TRACER": "/no/such/tracer.so"}, "has no tracer"),
        ("waits abruptly", {}, "records were lost"),
    ],
)
def test_without_a_trace_the_rest_is_given(traced, way, variables, reason):
    run = traced(way, **variables)
    assert reason in run.rows[1]["no_trace_reason"] and reason in run.text
    assert run.rows[1]["program"]["kernel_seconds"] is None
    assert [name for name, rung in run.rungs.items() if rung["factor"]] == ["own", "process", "cores"]
