"""Scripts and plugins that were written for 0.1.0 work unchanged."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def call(released):
    """Runs a command beside the unpacked sources, and returns its output."""

    def call(*command, **options):
        done = subprocess.run(command, cwd=released, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    call("tar", "xf", "sources.tar.gz")
    return call


@pytest.fixture
def compile_plugin(call, build):
    if not shutil.which("cmake"):
        pytest.skip("cmake is not on PATH")

    def compiled(name, *options):
        call("cmake", "-S", f"examples/{name}", "-B", name, f"-DCMAKE_PREFIX_PATH={build}", *options)
        call("cmake", "--build", name)
        return f"--plugin={name}/lib{name}.so"

    return compiled


def statuses(path):
    return {(row["contender"], row["status"]) for row in json.loads(path.read_text())["measurements"]}


def test_the_script_of_the_python_page(call, build, tmp_path):
    pytest.importorskip("pandas")
    page = (tmp_path / "docs/python.md").read_text()
    script = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    (tmp_path / "walk.py").write_text(script)
    output = call(sys.executable, "walk.py", env=os.environ | {"PYTHONPATH": str(build / "python")})
    assert output.count("all verified") == 3 and "FAILED" not in output
    assert (tmp_path / "roofline.pdf").read_bytes().startswith(b"%PDF")


def test_the_stencil_plugin(cli, compile_plugin, machine, tmp_path):
    cli("run", "stencil", compile_plugin("stencil"), "--set=width=1031", "--once", "--out=r.json")
    expected = ["cpu/naive", "cpu/tuned", *["cuda/tuned"] * bool(machine["gpus"])]
    assert statuses(tmp_path / "r.json") == {(name, "ok") for name in expected}


def test_the_sort_plugin(cli, compile_plugin, tmp_path):
    plugin = compile_plugin("my_sort", "-DFAIRSPEED_CUDA=OFF")
    cli("run", "sort", plugin, "--contender=cpu/mine", "--set=n=1009", "--once", "--out=r.json")
    assert statuses(tmp_path / "r.json") == {("cpu/mine", "ok"), ("cpu/mine", "skipped")}
