"""Real programs under the real tracer."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "heat"
TIMER = r"--timer=time: (\S+) (s)"
SAME = r"--same=checksum: (\S+)"
CUPY = """
import sys, time
import cupy
x = cupy.ones((4096, 4096), dtype="f4")
y = x @ x
cupy.cuda.Device().synchronize()
start = time.perf_counter()
for _ in range(20):
    cupy.matmul(x, x, out=y)
if sys.argv[1] == "waits":
    cupy.cuda.Device().synchronize()
print(f"time: {time.perf_counter() - start} s")
print("checksum:", y[0, 0].get())
"""


@pytest.fixture(scope="module")
def heat(gpu, tmp_path_factory):
    nvcc = shutil.which("nvcc", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if not nvcc or not shutil.which("make"):
        pytest.skip("nvcc and make build the example")
    folder = tmp_path_factory.mktemp("example") / "heat"
    shutil.copytree(EXAMPLE, folder)
    subprocess.run(["make", "-Bj4", "all", "flawed", f"NVCC={nvcc}"], cwd=folder, check=True)
    return folder


def measured(cli, tmp_path, *arguments):
    print(cli("programs", *arguments, "--budget=0.1", "--out=run.json").stdout)
    return json.loads((tmp_path / "run.json").read_text())


def codes(row):
    return {warning["code"] for warning in row["warnings"]}


def test_the_flawed_example_has_both_faults_and_the_trace_matches_its_events(cli, tmp_path, heat):
    commands = f"--cpu={heat}/heat_serial 4096 60", f"--gpu={heat}/heat_no_wait 4096 60"
    results = measured(cli, tmp_path, *commands, TIMER, SAME)
    cpu, gpu = results["measurements"]
    assert cpu["verified"] and gpu["verified"]
    assert "one-core" in codes(cpu)
    assert {"timer-does-not-wait", "copies-outside-timer"} <= codes(gpu)
    assert gpu["trace"]["kernels"] == 60
    assert gpu["trace"]["upload_bytes"] == gpu["trace"]["download_bytes"] == 4 * 4096**2

    printed = subprocess.check_output([heat / "heat_no_wait", "4096", "60"], text=True)
    by_events = float(printed.split("by events:")[1].split()[0]) / 1e3
    print(f"traced {gpu['program']['kernel_seconds']} s, by events {by_events} s")
    assert gpu["program"]["kernel_seconds"] == pytest.approx(by_events, rel=0.1)
    own, waited, copies, process, cores = (
        one["factor"] for one in results["programs"]["ladders"][0]["rungs"]
    )
    assert own > 2 * waited and waited > copies > process > cores


@pytest.mark.parametrize("timer", [TIMER, r"--timer=by events: (\S+) (ms)"])
def test_the_honest_example_is_not_accused_of_failing_to_wait(cli, tmp_path, heat, timer):
    (gpu,) = measured(cli, tmp_path, f"--gpu={heat}/heat_cuda 4096 60", timer)["measurements"]
    assert codes(gpu) == {"copies-outside-timer"}
    assert gpu["program"]["timed"]["kernel_seconds"] == pytest.approx(gpu["program"]["kernel_seconds"])


def test_a_cupy_script_that_forgets_to_wait_is_told_from_one_that_waits(cli, tmp_path, gpu):
    pytest.importorskip("cupy")
    (tmp_path / "product.py").write_text(CUPY)
    commands = (f"--gpu={sys.executable} product.py {way}" for way in ("waits", "forgets"))
    waits, forgets = measured(cli, tmp_path, *commands, TIMER, SAME)["measurements"]
    assert "timer-does-not-wait" in codes(forgets) - codes(waits)
    assert forgets["program"]["timed"]["busy_seconds"] == pytest.approx(
        waits["program"]["own_seconds"], rel=0.2
    )
