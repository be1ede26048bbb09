"""The scripts in examples/, and the walk-through in docs/python.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_script(build, tmp_path):
    def call(script, *arguments):
        environment = {**os.environ, "PYTHONPATH": str(build / "python")}
        command = [sys.executable, script, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "FAILED" not in done.stdout, done.stdout
        return done.stdout

    return call


def test_the_walk_through(run_script, tmp_path):
    pytest.importorskip("pandas")
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.DOTALL | re.MULTILINE
    )
    (tmp_path / "walk.py").write_text("\n".join(blocks))
    assert run_script("walk.py").count("all verified") == 3
    assert (tmp_path / "roofline.pdf").read_bytes().startswith(b"%PDF")


def test_one_call(run_script):
    assert "all verified" in run_script(ROOT / "examples/one_call.py")


def test_sweep(run_script, tmp_path):
    pytest.importorskip("pandas")
    assert "cpu/tuned" in run_script(ROOT / "examples/sweep.py")
    assert (tmp_path / "roofline.pdf").exists()


def test_sort(run_script):
    assert re.search(r"cpu/numpy +\d", run_script(ROOT / "examples/sort.py", "2^14"))


def test_fit_pca(run_script):
    pytest.importorskip("scipy")
    output = run_script(ROOT / "examples/fit_pca.py", "2000")
    line, network = map(float, re.findall(r"^Mean squared error .*: (\S+)$", output, re.MULTILINE))
    assert network < line / 2
    assert re.search(r"\d s  cpu/numpy", output) and re.search(r"\d s  cpu/tuned", output)


def test_triton_softmax(run_script, need_gpu):
    need_gpu("torch", "triton")
    output = run_script(ROOT / "examples/triton_softmax.py")
    assert re.search(r"cuda/triton +resident +\d", output)
    assert "speedup, copies excluded" in output and "no-tuned-contender" not in output


def test_call_overhead(run_script):
    output = run_script(ROOT / "examples/call_overhead.py")
    assert re.findall(r"cpu/numpy +(\w+) caches: +\d.* in a plain loop", output) == ["warm", "cold"]
