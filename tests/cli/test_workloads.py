"""What must hold for every built-in workload, whichever those are."""

import json
import os
import subprocess

import numpy as np
import pytest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def pytest_generate_tests(metafunc):
    if "workload" in metafunc.fixturenames:
        program = metafunc.config.fairspeed_build / "bin/fairspeed"
        listed = json.loads(subprocess.check_output([program, "list", "--json"]))["workloads"]
        metafunc.parametrize("workload", listed, ids=[workload["name"] for workload in listed])


def test_planted_faults_are_caught(run, plugin, workload):
    done = run(workload["name"], *plugin("planted"), "--once", contenders=["cpu/planted-*"], status=1)
    tried = [row for row in done.rows if row["status"] != "skipped"]
    for row in tried:
        expected = "ok" if row["contender"] == "cpu/planted-control" else "wrong"
        assert (row["status"], bool(row["seconds"])) == (expected, expected == "ok"), row
    assert {row["contender"].split("-")[1] for row in tried} >= {"control", "nothing", "damage"}


def test_remembered_answers_are_caught_by_address_and_by_content(run, plugin, workload):
    sizes = (one for one in workload["params"] if isinstance(one["default"], int) and one["max"] >= 2**10)
    small = [f"--set={one['name']}={max(one['min'], min(one['default'] or 16, 16))}" for one in sizes]
    contenders = ["cpu/by-*", "cpu/tuned"]
    done = run(workload["name"], *plugin("remembering"), *small, contenders=contenders, status=1)
    outcomes = {(row["contender"], row["status"], row["remembers"]) for row in done.rows}
    assert outcomes == {
        ("cpu/by-address", "wrong", False),
        ("cpu/by-content", "ok", True),
        ("cpu/tuned", "ok", False),
    }
    assert "[remembered]" in done.stdout


def test_the_ladder_is_whole(workload, build):
    names = {contender["name"] for contender in workload["contenders"]}
    assert names >= {"cpu/naive", "cpu/threaded", "cpu/tuned"}
    assert "cuda/tuned" in names or not (build / "lib/fairspeed/libfairspeed-cuda.so").exists()


@pytest.mark.parametrize("size", ["0", "-1", "abc", "2^40"])
def test_absurd_sizes_are_refused(refused, workload, size):
    name = next(param["name"] for param in workload["params"] if isinstance(param["default"], int))
    assert name in refused("run", workload["name"], f"--set={name}={size}", timeout=60)


def test_without_a_gpu_the_cpu_side_runs_and_the_recorded_comparison_is_shown(run, refused, build):
    done = run("search", "--set=n=1000", "--set=queries=1000", env=NO_GPU)
    assert done.stdout.startswith("No GPU was found")
    assert {row["device"] for row in done.rows} == {"cpu"} and not done.results["speedups"]
    last = json.loads((build / "share/fairspeed/paper-data/measured/standard.json").read_text())
    shown = done.stdout.split("last recorded comparison")[1]
    assert last["machine"]["gpus"][0]["model"] in shown and last["provenance"]["started"][:10] in shown
    assert shown.count("search n=") == 1
    assert "no GPU" in refused("run", "search", "--require-gpu", env=NO_GPU)


def test_a_setting_starts_from_the_preset_case_that_has_it(run):
    both, one = (
        run("spmv", *setting, "--once", contenders=["cpu/tuned"]).rows
        for setting in ([], ["--set=matrix=powerlaw"])
    )
    assert [row["params"] for row in one] == [both[1]["params"]]


def test_a_users_file_is_sorted_and_named_in_the_results(run, tmp_path):
    keys = np.random.default_rng(1).integers(0, 2**32, 5003)
    name = os.fsdecode(b"my keys \xe9.npy")
    np.save(tmp_path / name, keys)
    done = run("sort", "--input", name, "--save=data", "--once", errors="replace")
    assert all(np.array_equal(np.load(file), np.sort(keys)) for file in tmp_path.glob("data/*/sorted.npy"))
    assert list(tmp_path.glob("data/*/sorted.npy"))
    assert done.rows[0]["params"]["n"] == 5003 and done.rows[0]["params"]["input"].startswith("my keys")


def test_a_bad_value_in_a_file_leaves_no_results(refused, tmp_path):
    np.save(tmp_path / "keys.npy", np.array([3, -1, 2]))
    assert "keys.npy" in refused("run", "search", "--input=keys.npy", "--set=dtype=u32", "--out=r.json")
    assert not (tmp_path / "r.json").exists()


@pytest.mark.parametrize(("setting", "dims"), [("n=512", 1), ("batch=1", 1), ("dims=3", 3)])
def test_a_presets_case_of_another_kind_is_chosen_only_by_name(cli, setting, dims):
    listed = cli("run", "fft", "--preset=standard", f"--set={setting}", "--list").stdout
    assert [case["params"]["dims"] for case in json.loads(listed)["cases"]] == [dims]
