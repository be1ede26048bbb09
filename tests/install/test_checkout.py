"""scripts/fairspeed asks for what a command needs, and the program then sees that alone."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
CORE = {"fft", "gemm", "gjk", "search", "sort"}
SMALL = ["--set=n=1000", "--once"]


@pytest.fixture
def checkout(tmp_path):
    """The scripts beside the real sources, with a scripts/build that only notes its last arguments."""
    if not (CHECKOUT / "scripts/fairspeed").exists():
        pytest.skip("this is a bundle, not a checkout")
    root = tmp_path / "checkout"
    shutil.copytree(CHECKOUT / "scripts", root / "scripts")
    shutil.copytree(CHECKOUT / "workloads", root / "workloads")
    (root / "analysis").symlink_to(CHECKOUT / "analysis")
    (root / "scripts/build").write_text(f'#!/bin/sh\necho "$@" >"{tmp_path}/asked"\n')
    return root


@pytest.fixture
def script(build, checkout, tmp_path):
    """Runs the script on the finished build. Returns the process, with what it `asked` of scripts/build."""

    def call(*arguments, status=0):
        environment = {**os.environ, "FAIRSPEED_BUILD_DIR": str(build), "FAIRSPEED_CUDA": "AUTO"}
        command = [checkout / "scripts/fairspeed", *arguments]
        (tmp_path / "asked").write_text("")
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        done.asked = set((tmp_path / "asked").read_text().replace("--without ", "no-").split())
        return done

    return call


def workloads_on(side, done):
    prefix = f"fairspeed-{side}-"
    return {target.removeprefix(prefix) for target in done.asked if target.startswith(prefix)}


@pytest.fixture
def every_workload(cli):
    return {workload["name"] for workload in json.loads(cli("list", "--json").stdout)["workloads"]}


def test_a_run_builds_its_workload_and_no_more(script, statuses):
    done = script("run", "sort", *SMALL, "--out=r.json")
    assert workloads_on("cpu", done) == workloads_on("workloads", done) == {"sort"}
    assert {"no-python", "no-pocl"} <= done.asked and "fairspeed-python" not in done.asked
    assert statuses("r.json")["cpu/tuned"] == {"ok"}
    if not shutil.which("nvidia-smi") and not list(Path("/dev").glob("nv*")):
        assert "no-cuda" in done.asked and not workloads_on("cuda", done)


def test_core_is_the_same_five_to_the_script_and_the_program(script, cli):
    assert workloads_on("cpu", script("run", "core", "--list")) == CORE
    assert {case["workload"] for case in json.loads(cli("run", "core", "--list").stdout)["cases"]} == CORE


def test_commands_that_name_no_workload_get_them_all(script, cli, every_workload):
    for arguments in (["list", "--json"], ["run", "--list"], ["run", "--list", "--out", "sort"]):
        done = script(*arguments)
        assert workloads_on("cpu", done) == workloads_on("cuda", done) == every_workload
        assert done.stdout == cli(*arguments).stdout


def test_a_word_after_a_flag_is_a_workload_and_one_after_an_option_is_not(script):
    assert workloads_on("cpu", script("run", "--out", "gemm", "--list", "sort")) == {"sort"}


def test_a_misspelling_is_refused_before_any_workload_is_built(script, every_workload):
    done = script("run", "srot", status=2)
    assert not done.asked and all(name in done.stderr for name in every_workload)
    done = script("rnu", status=2)
    assert "no command 'rnu'" in done.stderr and "product" not in done.asked


def test_a_resumed_run_gets_the_workloads_in_its_file(script):
    script("run", "sort", *SMALL, "--out=r.json")
    assert workloads_on("cpu", script("run", "--resume", "--out", "r.json")) == {"sort"}


def test_a_plugin_may_add_to_any_workload(script, build, statuses, every_workload):
    plugin = f"--plugin={build}/lib/fairspeed-tests/libplanted.so"
    done = script("run", "sort", *SMALL, plugin, "--contender=cpu/planted-control", "--out=r.json")
    assert workloads_on("workloads", done) | workloads_on("cpu", done) == every_workload
    assert statuses("r.json") == {"cpu/planted-control": {"ok"}}


def test_options_bring_python_and_opencl(script):
    done = script("run", "sort", "--list", "--report", "report", "--opencl", "cpu")
    assert {"fairspeed-python", "fairspeed-opencl-sort"} <= done.asked
    assert not {"no-python", "no-pocl"} & done.asked
    assert "fairspeed-python" in script("plot", "--help").asked


def test_submit_gets_the_whole_product_for_its_nodes_cards(script, checkout, tmp_path):
    assert "product" not in script("submit", "missing.toml", status=2).asked
    (checkout / "scripts/build").write_text(f'#!/bin/sh\necho "$@" $FAIRSPEED_CARDS >"{tmp_path}/asked"\n')
    (tmp_path / "plan.toml").write_text('[target.a]\ngpus = "a100:1"\n[target.b]\ngpus = "l40s:1"\n')
    assert script("submit", "plan.toml", "--cards").asked == {"product", "80", "89"}


def test_a_new_workload_is_built_when_it_is_named(script, checkout):
    script("new", "blur", "--dir=blur")
    (checkout / "workloads/blur").mkdir()
    assert workloads_on("cpu", script("run", "blur", status=2)) == {"blur"}


def test_the_program_loads_only_the_modules_listed(cli):
    modules = {"FAIRSPEED_MODULES": "fairspeed-cpu fairspeed-workloads-sort fairspeed-cpu-sort"}
    (workload,) = json.loads(cli("list", "--json", env=modules).stdout)["workloads"]
    assert workload["name"] == "sort" and {one["device"] for one in workload["contenders"]} == {"cpu"}
