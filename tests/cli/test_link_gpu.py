"""The staged and overlapped modes, `transfer` and `--energy`, on a real GPU at small sizes."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("gpu")

NEW_MODES = "--transfer=staged,overlapped"


def test_ragged_slices_are_right_for_every_contender_that_can_be_split(run):
    sizes = ["--set=n=1024", "--set=batch=1031", "--set=m=1031", "--set=queries=300007", "--set=pairs=20011"]
    done = run("fft", "gemm", "search", "gjk", "sort", *sizes, NEW_MODES, "--once", contenders=["cuda/*"])
    assert {row["workload"] for row in done.rows} == {"fft", "gemm", "search", "gjk", "sort"}
    for row in done.rows:
        if (row["workload"], row["transfer"]) == ("sort", "overlapped"):
            assert row["status"] == "skipped" and "independent slices" in row["reason"], row
        elif row["contender"] == "cuda/cublaslt-transposed":
            assert row["status"] == "skipped" and "i8" in row["reason"], row
        else:
            assert row["status"] == "ok", row
            assert row["transfer"] == "staged" or row["overlap"]["slices"] > 1, row


def test_in_place_data_is_right_in_every_mode_and_has_its_energy(run):
    arguments = "--set=n=20000003", "--transfer=resident,staged,overlapped", "--energy"
    done = run("saxpy", *arguments, contenders=["cuda/tuned"])
    assert [row["status"] for row in done.rows] == ["ok"] * 3
    for row in done.rows:
        energy = row["energy"]
        assert (energy["gpu_joules"] is None) == ("GPU: " in energy["note"]), energy
        if "NVML" not in energy["note"]:
            assert energy["gpu_joules"] > 0 and energy["calls"] > 1, energy
            assert row["clocks"]["sm_mhz"] > 0 and row["clocks"]["temperature"] > 0


def test_opencl_is_right_in_every_mode_on_a_card(run, machine):
    if all(gpu["device"] != "opencl" for gpu in machine["gpus"]):
        pytest.skip("OpenCL has no GPU; if the card's driver is not registered, set OCL_ICD_VENDORS")
    arguments = "--set=n=3000001", "--transfer=resident,pinned,pageable,staged,overlapped", "--once"
    done = run("saxpy", *arguments, contenders=["opencl/tuned"])
    assert [(row["status"], row["cpu_device"]) for row in done.rows] == [("ok", False)] * 5


def test_transfer_verifies_and_fits_every_method(cli, tmp_path):
    cli("transfer", "--max-bytes=9000001", "--out=t.json")
    found = json.loads((tmp_path / "t.json").read_text())["transfers"]
    methods = {"bare", "pinned", "mapped", "pageable", "staged", "registered", "write-combined"}
    assert set(found["skipped"]) <= {"registered"}
    assert {(fit["method"], fit["direction"]) for fit in found["fits"]} == {
        (method, direction)
        for method in methods - set(found["skipped"])
        for direction in ("upload", "download", "both")
    }
