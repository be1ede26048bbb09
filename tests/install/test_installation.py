"""An installed fairspeed does the main job outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def main_job(shell, compile_plugin, statuses, tmp_path):
    def call(program):
        clean = {
            name: value for name, value in os.environ.items() if not name.startswith(("FAIRSPEED", "PYTHON"))
        }
        clean["CUDA_VISIBLE_DEVICES"] = ""
        small = ["--set=n=1000", "--set=queries=1000", "--budget=0.02"]
        printed = shell(program, "run", "search", *small, "--out=r.json", "--report=report", env=clean)
        assert statuses("r.json")["cpu/tuned"] == {"ok"} and "last recorded comparison" in printed
        assert list((tmp_path / "report").glob("*.html"))
        assert "Lee" in shell(program, "claims", "lee2010-search", env=clean)
        assert "cpu/tuned" in shell(f"{program}-bench", "search", "--benchmark_list_tests", env=clean)
        sides = ["--cpu=echo sum 3", "--cpu=expr 3", "--same=(3)", "--budget=0.1"]
        shell(program, "programs", *sides, "--out=p.json", env=clean)
        assert all(found == {"ok"} for found in statuses("p.json").values())

        shell(program, "new", "blur", "--dir=blur", env=clean)
        compile_plugin("blur", "blur/build", "-DFAIRSPEED_CUDA=OFF")
        shell(program, "run", "blur", "--plugin=blur/build/libblur.so", "--once", env=clean)

    return call


def test_cmake_install(build, shell, main_job, tmp_path):
    if not (build / "cmake_install.cmake").exists():
        pytest.skip("this is a bundle, not a build tree")
    shell("cmake", "--install", build, "--prefix", "first place")
    prefix = (tmp_path / "first place").rename(tmp_path / "moved")
    assert f"{build}/lib/" not in shell("ldd", prefix / "bin/fairspeed", *prefix.glob("lib/fairspeed/*.so"))
    headers = prefix / "include/fairspeed"
    assert {header.name for header in headers.glob("workloads/sort/*")} == {"sort.hpp"}
    assert not list(headers.rglob("kernels"))
    for header in headers.rglob("*.hpp"):
        for included in re.findall(r'^#include "(.+)"', header.read_text(), re.MULTILINE):
            assert (headers / included).is_file(), f"{header} includes {included}"
    main_job(prefix / "bin/fairspeed")


@pytest.mark.skipif("FAIRSPEED_TEST_PIP" not in os.environ, reason="it needs PyPI; .ci/run runs it")
def test_pip_install_from_git_with_a_pair_scaffolded_in_the_tree(
    build, cli, shell, main_job, statuses, tmp_path
):
    clone = tmp_path / "clone"
    listed = subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard", "-z"], cwd=CHECKOUT, text=True
    )
    for name in filter(lambda name: (CHECKOUT / name).is_file(), listed.split("\0")):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, clone / name)
    cli("new", "demo", "--tree", clone)
    for command in (["init"], ["add", "."], ["commit", "-m", "A copy"]):
        shell("git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org", *command)

    shell(sys.executable, "-m", "venv", "venv")
    pip = [tmp_path / "venv/bin/python", "-m", "pip"]
    defines = ["FAIRSPEED_WORKLOADS=search;demo", "FAIRSPEED_CUDA=OFF"]
    # What is tested is the packaging, so only the new pair is compiled afresh.
    defines += [f"CMAKE_CXX_COMPILER_LAUNCHER={Path(__file__).with_name('reuse-objects')}"]
    settings = [f"--config-settings=cmake.define.{define}" for define in defines]
    libraries = {**os.environ, "CMAKE_PREFIX_PATH": sys.prefix, "FAIRSPEED_OBJECTS_FROM": str(build)}
    shell(*pip, "wheel", f"git+file://{clone}", "--no-deps", "--wheel-dir=dist", *settings, env=libraries)
    shutil.rmtree(clone)
    shell(*pip, "install", *(tmp_path / "dist").iterdir())

    program = tmp_path / "venv/bin/fairspeed"
    main_job(program)
    shell(program, "run", "core", "--budget=0.02", "--out=core.json")
    assert statuses("core.json")["cpu/tuned"] == {"ok"}
    script = "import fairspeed; print(set(fairspeed.run('demo', n=100, budget=0.02).frame()['status']))"
    assert shell(pip[0], "-c", script).strip() == "{'ok'}"
    faults = [f"--plugin={build}/lib/fairspeed-tests/libplanted.so", "--once", "--out=faults.json"]
    assert (
        subprocess.run([program, "run", "demo", *faults], cwd=tmp_path, capture_output=True).returncode == 1
    )
    wrong = {name for name, found in statuses("faults.json").items() if found != {"ok"}}
    assert wrong == {"cpu/planted-nothing", "cpu/planted-nan-z", "cpu/planted-damage-z"}
