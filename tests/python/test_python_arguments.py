"""What the functions of `fairspeed.speedup` may take and return."""

import json
import os
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

from pairs import cpu_row, rival_row

RANDOM = np.random.default_rng(3)
X = RANDOM.standard_normal(200)
Point = namedtuple("Point", "x y")


def test_nests_keep_their_shape_and_other_arguments_their_identity():
    notes, label, seen = [1, 2], np.array(["a"]), []

    def function(batch, point, notes, label):
        seen.append((type(point), notes, label, batch["scale"]))
        total = batch["parts"][0] + batch["parts"][1] * batch["scale"]
        return {"total": total, "more": [point.x.max(), (point.y, None, "done")], "counts": [1, 2]}

    found = cpu_row(function, {"parts": [X, -X], "scale": 3}, Point(X, 0.5), notes, label)
    assert found.status == "ok", found.reason
    assert found.work.upload_bytes == 3 * X.nbytes
    assert all(one[0] is Point and one[1] is notes and one[2] is label and one[3] == 3 for one in seen)


@pytest.mark.parametrize(
    ("rival", "status", "reason"),
    [
        (lambda x: {"high": [x.max(), 1], "low": x.min()}, "ok", ""),
        (lambda x: {"low": x.max(), "high": (x.max(), 1)}, "wrong", "result['low'] is"),
        (lambda x: {"low": x.min()}, "crashed", "a dict with the keys ['low', 'high']"),
        (
            lambda x: {"low": x.min(), "high": x.max()},
            "crashed",
            "result['high'] must be a tuple or list of 2",
        ),
    ],
)
def test_results_are_matched_by_key_and_place(rival, status, reason):
    found = rival_row(lambda x: {"low": x.min(), "high": (x.max(), 1)}, rival, X)
    assert (found.status, reason in found.reason) == (status, True), found.reason


def test_a_frame_goes_in_as_it_is_and_comes_out_as_numbers():
    frame = pytest.importorskip("pandas").DataFrame({"key": np.arange(200) % 7, "value": X})

    def sums(frame):
        return frame.groupby("key").sum()

    assert rival_row(sums, lambda frame: np.bincount(frame.key, frame.value), frame).status == "ok"
    assert rival_row(sums, lambda frame: sums(frame) + 1, frame).status == "wrong"


@pytest.fixture
def sparse():
    return pytest.importorskip("scipy.sparse")


@pytest.mark.parametrize(
    "kind", ["csr_matrix", "csr_array", "csc_array", "coo_matrix", "coo_array", "lil_array"]
)
def test_a_sparse_argument_keeps_its_class_and_counts_as_input(sparse, kind):
    matrix, seen = getattr(sparse, kind)(sparse.random(200, 200, 0.05, random_state=1)), set()

    def product(a, x):
        seen.add(type(a).__name__)
        return a @ x

    found = cpu_row(product, matrix, X, reference=matrix.toarray() @ X, budget=0.02)
    assert found.status == "ok", found.reason
    assert seen == {kind.replace("lil", "csr")}
    assert found.work.upload_bytes > 12 * matrix.nnz


def test_conjugate_gradients(sparse):
    from scipy.sparse.linalg import cg

    matrix = sparse.diags([-1.0, 2.5, -1.0], [-1, 0, 1], (200, 200))
    found = cpu_row(cg, matrix, X, budget=0.02)
    assert found.status == "ok", found.reason


def test_a_sparse_result_may_order_its_rows_entries_as_it_likes(sparse):
    matrix = sparse.random(60, 60, 0.1, "csr", random_state=1)
    assert not (matrix @ matrix).has_sorted_indices
    rivals = {
        "ok": lambda a: (a @ a).tocsc(),
        "wrong": lambda a: (a @ a).T,
        "crashed": lambda a: (a @ a).toarray(),
    }
    assert {rival_row(lambda a: a @ a, rival, matrix).status: rival for rival in rivals.values()} == rivals


def test_an_old_blas_kernel_is_held_against_only_those_that_call_it(build):
    script = """if True:
        import json, numpy as np, fairspeed, threadpoolctl
        x = np.random.default_rng(1).random((200, 200))
        runs = [fairspeed.speedup(f, None, x, once=True, only="cpu/*") for f in (np.sort, lambda a: a @ a)]
        kernels = [pool.get("architecture") for pool in threadpoolctl.threadpool_info()]
        print(json.dumps([kernels, *([w.code for w in run.measurements[0].warnings] for run in runs)]))
    """
    environment = os.environ | {"OPENBLAS_CORETYPE": "Nehalem", "PYTHONPATH": str(build / "python")}
    kernels, sort, product = json.loads(
        subprocess.check_output([sys.executable, "-c", script], env=environment)
    )
    if "Nehalem" not in kernels:
        pytest.skip("NumPy does not use an OpenBLAS for x86")
    assert ("old-blas-kernel" in sort, "old-blas-kernel" in product) == (False, True)
