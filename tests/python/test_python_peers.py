"""The runner and the contenders in paper-data/peers/."""

import os
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import fairspeed

PEERS = Path("share/fairspeed/paper-data/peers")


@pytest.fixture
def run_peers(build, tmp_path):
    def call(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(build / "python"), *sys.path])}
        command = [sys.executable, "-B", build / PEERS / "run.py", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return call


def test_peers_share_one_file_with_the_built_in_contenders(run_peers, tmp_path):
    done = run_peers("knn", "--set=n=500,600", "--set=dim=9", "--set=queries=33", "--once", "--out=r.json")
    assert done.returncode == 0, done.stdout + done.stderr
    results = fairspeed.load(tmp_path / "r.json")
    assert {row.params["n"] for row in results.measurements} == {500, 600}
    statuses = {(row.contender, row.status) for row in results.measurements}
    peer = next(filter(find_spec, ("faiss", "sklearn")), None)
    expected = {(f"cpu/{name}", "ok" if name == peer else "skipped") for name in ("faiss", "sklearn")}
    assert statuses >= {("cpu/tuned", "ok"), *expected}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["sort"], "knn"), (["knn", "--set=n"], "NAME=VALUE"), (["knn", "--set=n=3"], "k=16")],
)
def test_bad_usage_is_refused(run_peers, arguments, cause):
    done = run_peers(*arguments)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("queries", [1, 20])
def test_pytorchs_search_is_right_across_blocks_and_far_from_the_origin(build, tmp_path, queries):
    pytest.importorskip("torch")

    class SmallBlocks(runpy.run_path(build / PEERS / "knn.py")["Torch"]):
        BLOCK_SCORES, BLOCK_QUERIES = 800, 8

    np.save(tmp_path / "points.npy", np.random.default_rng(1).normal(1e3, 1, (303, 6)).astype(np.float32))
    contender = fairspeed.Contender("cpu/torch", SmallBlocks, arrays="torch")
    options = {"inputs": [tmp_path / "points.npy"], "only": "cpu/torch", "once": True}
    (row,) = fairspeed.run("knn", queries=queries, k=5, contenders=[contender], **options).measurements
    assert row.status == "ok", row.reason


@pytest.mark.parametrize(
    "case",
    [
        "attention heads=2 queries=70 keys=70 dim=32 causal=0,1",
        "attention heads=2 queries=1,9 keys=300 dim=24 causal=1",
        "gemm m=40 n=48 k=64 dtype=bf16,i8",
    ],
)
def test_pytorch_solves_the_same_problem(run_peers, tmp_path, case):
    workload, *settings = case.split()
    options = "--contender=cpu/torch", "--once", "--out=r.json"
    done = run_peers(workload, *(f"--set={one}" for one in settings), *options)
    assert done.returncode == 0, done.stdout + done.stderr
    statuses = [row.status for row in fairspeed.load(tmp_path / "r.json").measurements]
    assert statuses == 2 * ["ok" if find_spec("torch") else "skipped"]
