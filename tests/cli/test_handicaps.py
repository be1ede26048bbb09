"""What would hold a side back is removed, or else named."""

import json
import os
import re
import subprocess
import sys

import pytest

GEMM = "gemm", "--set=m=64", "--set=n=64", "--set=k=64", "--once"
SLOWING = {
    "OMP_PROC_BIND": "true",
    "OMP_PLACES": "threads",
    "OMP_THREAD_LIMIT": "1",
    "OMP_NUM_THREADS": "1",
    "KMP_AFFINITY": "compact",
    "MKL_THREADING_LAYER": "SEQUENTIAL",
    "MKL_CBWR": "COMPATIBLE",
    "MKL_ENABLE_INSTRUCTIONS": "SSE4_2",
    "OPENBLAS_CORETYPE": "Nehalem",
}


def codes(row):
    return [warning["code"] for warning in row.get("warnings", [])]


def ran(done, contender):
    row = done.row(contender)
    if row["status"] == "skipped":
        pytest.skip(row["reason"])
    assert row["status"] == "ok"
    return row


def in_python(build, tmp_path, code, env):
    """The results of `fairspeed.run`, which `code` makes write r.json."""
    env = {**os.environ, **env, "PYTHONPATH": str(build / "python")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=env, check=True)
    return json.loads((tmp_path / "r.json").read_text())


@pytest.fixture
def mock_mkl(build):
    return str(build / "lib/fairspeed-tests/libmock-mkl.so")


@pytest.fixture
def openmp(build):
    path = build / "lib/fairspeed-tests/libopenmp.so"
    return path if path.exists() else pytest.skip("the compiler has no OpenMP")


def test_the_environment_is_recorded_and_does_not_reach_openblas(run):
    done = run(*GEMM, contenders=["cpu/openblas"], env=SLOWING)
    assert codes(ran(done, "cpu/openblas")) == []
    assert "nehalem" not in done.results["provenance"]["libraries"]["openblas"].lower()
    assert done.results["provenance"]["environment"].items() >= SLOWING.items()


def test_a_preloaded_openblas_does_not_pass_on_its_old_kernel(run, plugin):
    ran(run(*GEMM, contenders=["cpu/openblas"]), "cpu/openblas")
    env = {"OPENBLAS_CORETYPE": "Nehalem", "FAIRSPEED_TEST_PRELOAD": "libopenblas.so.0"}
    done = run(*GEMM, *plugin("probe", "preload"), contenders=["cpu/openblas"], env=env)
    assert codes(ran(done, "cpu/openblas")) == []
    assert "nehalem" not in done.results["provenance"]["libraries"]["openblas"].lower()


def test_mkl_starts_without_the_variables(run, mock_mkl):
    done = run(*GEMM, contenders=["cpu/mkl"], env={**SLOWING, "FAIRSPEED_MKL": mock_mkl})
    assert "mock MKL starts with 0 variables" in done.stderr
    assert codes(done.row("cpu/mkl")) == []


def test_an_mkl_that_the_user_loaded_keeps_its_variables_and_says_so(run, plugin, mock_mkl):
    env = {"MKL_CBWR": "COMPATIBLE", "FAIRSPEED_MKL": mock_mkl, "FAIRSPEED_TEST_PRELOAD": mock_mkl}
    done = run(*GEMM, *plugin("probe", "preload"), contenders=["cpu/mkl"], env=env)
    (warning,) = done.row("cpu/mkl")["warnings"]
    assert warning["code"] == "held-back" and "MKL_CBWR=COMPATIBLE" in warning["message"]
    assert "starts with 0" not in done.stderr


def test_built_in_libraries_do_not_take_each_other_for_the_users(run):
    done = run(*GEMM, contenders=["cpu/mkl", "cpu/openblas"], env=SLOWING)
    assert codes(ran(done, "cpu/mkl")) == codes(ran(done, "cpu/openblas")) == []


def test_a_plugins_openmp_keeps_its_variables_but_takes_no_cores(run, plugin, openmp, machine):
    done = run("probe", *plugin("probe", "openmp"), "--once", contenders=["cpu/openmp"], env=SLOWING)
    assert done.results["provenance"]["libraries"]["openmp thread limit"] == "1"
    assert done.results["machine"]["cpu"]["cpus"] == machine["cpu"]["cpus"]


def test_an_openmp_runtime_in_python_takes_no_cores(build, tmp_path, machine):
    code = """
import ctypes, os, fairspeed
ctypes.CDLL("libgomp.so.1").omp_get_num_places()
assert len(os.sched_getaffinity(0)) == 1
fairspeed.run("saxpy", n=1000, only="cpu/tuned", once=True, out="r.json")
assert len(os.sched_getaffinity(0)) == 1
"""
    results = in_python(build, tmp_path, code, {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"})
    assert results["machine"]["cpu"]["cpus"] == machine["cpu"]["cpus"]


def test_mkl_is_offered_all_threads_for_each_of_a_few_rows(run, mock_mkl):
    case = "fft", "--set=n=2^16", "--set=batch=2", "--threads=4", "--once"
    done = run(*case, contenders=["cpu/mkl"], env={"FAIRSPEED_MKL": mock_mkl}, status=1)
    assert set(re.findall(r"plans (\d+) rows on (\d+) threads", done.stderr)) == {("1", "1"), ("1", "4")}


def test_fftw_keeps_its_measured_plan_and_owns_up_to_an_estimate(run, tmp_path):
    def warnings(seconds):
        env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "FAIRSPEED_FFTW_SECONDS": seconds}
        done = run(
            "fft", "--set=n=512", "--set=batch=1", "--threads=1", "--once", contenders=["cpu/fftw"], env=env
        )
        return codes(ran(done, "cpu/fftw"))

    assert warnings("0") == ["held-back"]
    assert warnings("600") == []
    assert warnings("0") == []
    (kept,) = (tmp_path / "cache/fairspeed/fftw").iterdir()
    kept.write_text("(damaged")
    assert warnings("0") == ["held-back"]
    assert warnings("600") == warnings("0") == []


def test_a_stand_in_for_a_cards_own_api_keeps_the_reason(probe, refused, plugin):
    env = {"FAIRSPEED_MOCK_NATIVE": "absent", "CUDA_VISIBLE_DEVICES": ""}
    done = probe("--once", "--require-gpu", contenders=["mock/tuned"], env=env)
    (handicap,) = next(gpu for gpu in done.results["machine"]["gpus"] if gpu["device"] == "mock")["handicaps"]
    assert handicap["code"] == "no-native-api" and "no 'absent' device" in handicap["message"]
    unasked = "run", "probe", *plugin("probe", "mock-gpu"), "--contender=*/tuned", "--require-gpu"
    assert handicap["message"] in refused(*unasked, env=env)


@pytest.mark.parametrize(
    ("variable", "code"), [("CUDA_FORCE_PTX_JIT", "old-gpu-code"), ("CUDA_LAUNCH_BLOCKING", "held-back")]
)
def test_a_card_that_is_held_back_says_so(run, gpu, variable, code):
    def handicaps(env):
        done = run("saxpy", "--set=n=1000", "--once", contenders=["cuda/tuned"], env=env)
        card = done.results["machine"]["gpus"][0]
        flags = done.results["provenance"]["compilers"]["cuda"]["flags"]
        if code == "old-gpu-code" and ("75-virtual,90-real" not in flags or card["architecture"] != "sm_90"):
            pytest.skip("it takes a build with both native code and older PTX")
        return [handicap["code"] for handicap in card.get("handicaps", [])]

    assert handicaps({}) == []
    assert handicaps({variable: "1"}) == [code]
