"""OpenCL as a user meets it, on a device that is the CPU."""

import pytest

pytestmark = pytest.mark.usefixtures("opencl")

MODES = ["resident", "pinned", "pageable", "staged", "overlapped"]
SMALL = "saxpy", "--set=n=1000"


@pytest.mark.parametrize(
    "case",
    [
        ["saxpy", "--set=n=3000001"],
        ["gemm", "--set=m=40001", "--set=n=52", "--set=k=36"],
        ["fft", "--set=n=256", "--set=batch=9001"],
        ["search", "--set=n=100003", "--set=queries=3000001"],
        ["gjk", "--set=pairs=100003", "--set=vertices=8"],
    ],
    ids=lambda case: case[0],
)
def test_every_transfer_mode_verifies(run, case):
    done = run(*case, "--opencl=cpu", f"--transfer={','.join(MODES)}", "--once", contenders=["opencl/*"])
    assert [(row["transfer"], row["status"]) for row in done.rows] == [(mode, "ok") for mode in MODES]
    assert done.row("opencl/tuned", "overlapped")["overlap"]["slices"] > 1


def test_a_cpu_is_never_reported_as_a_gpu(run, cli, refused, tmp_path):
    no_card = {"CUDA_VISIBLE_DEVICES": ""}
    done = run(*SMALL, "--opencl=cpu", contenders=["*/tuned"], env=no_card)
    row, machine = done.row("opencl/tuned"), done.results["machine"]
    assert row["status"] == "ok" and row["cpu_device"]
    assert 0 < row["build_seconds"] <= row["setup_seconds"]
    assert not machine["gpus"] and not done.results["speedups"] and machine["roofs"]["opencl"]["f32"] > 0
    own = done.stdout.split("last recorded comparison")[0]
    assert own.startswith("No GPU was found") and "is the CPU" in own and "best GPU" not in own

    cli("report", "r.json", "--out=report")
    page = (tmp_path / "report/index.html").read_text()
    assert "on the CPU" in page and "best GPU" not in page
    assert "no GPU" in refused("run", *SMALL, "--opencl=cpu", "--require-gpu", env=no_card)
    assert "needs a GPU" in refused("transfer", "--opencl=cpu", env=no_card)


def test_a_cpu_device_runs_only_when_asked_for(run):
    assert not any(row["cpu_device"] for row in run(*SMALL, "--once").rows)
    assert run(*SMALL, "--once", contenders=["opencl/*"]).row("opencl/tuned")["status"] == "ok"
    assert all(row["device"] != "opencl" for row in run(*SMALL, "--once", "--opencl=none").rows)


def test_a_device_is_chosen_by_name_and_a_wrong_name_lists_them(run, refused):
    (device,) = run(*SMALL, "--once", "--opencl=cpu").results["machine"]["cpu_devices"]
    named = run(*SMALL, "--once", f"--opencl={device['model'].upper()}")
    assert named.results["machine"]["cpu_devices"] == [device]
    message = refused("run", *SMALL, "--opencl=abacus")
    assert "'abacus'" in message and device["model"] in message


def test_without_a_driver_the_rest_runs(run, tmp_path, monkeypatch):
    (tmp_path / "vendors").mkdir()
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    done = run(*SMALL, "--once", env={"OCL_ICD_VENDORS": str(tmp_path / "vendors")})
    assert done.row("cpu/tuned")["status"] == "ok" and all(row["device"] != "opencl" for row in done.rows)
