"""Everyday pairs of functions, each of which must give a speedup as users write it."""

from importlib import import_module

import numpy as np
import pytest

import fairspeed
from pairs import MIXTURE_INPUTS, mixture

RANDOM = np.random.default_rng(5)
A = RANDOM.standard_normal((512, 512), dtype=np.float32)
MODES = ["resident", "pinned", "pageable"]


@pytest.fixture
def library(need_gpu, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    def imported(name):
        need_gpu(name.partition(".")[0])
        return import_module(name)

    return imported


def speedup(*arguments, **options):
    """The results, once every row has passed and every mode has its ratio."""
    results = fairspeed.speedup(*arguments, **{"budget": 0.05, "progress": False, **options})
    print(results)
    assert {row.status for row in results.measurements} == {"ok"}, str(results)
    assert [one.transfer for one in results.speedups] == MODES
    return results


def arithmetics(results):
    return {row.contender: row.arithmetic for row in results.measurements if row.device == "cuda"}


def test_k_means(library):
    cupy, cluster = library("cupy"), library("sklearn.cluster")

    def scikit(points, start):
        return (
            cluster.KMeans(len(start), init=start, n_init=1, max_iter=10, tol=0).fit(points).cluster_centers_
        )

    def lloyd(points, centres):
        for _ in range(10):
            nearest = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
            members = (nearest[:, None] == cupy.arange(len(centres))).astype(points.dtype)
            centres = members.T @ points / members.sum(0)[:, None]
        return centres

    def inertia(centres, points):
        return ((points[:, None] - centres) ** 2).sum(2).min(1).sum()

    points = RANDOM.standard_normal((20_000, 16), dtype=np.float32)
    bound = 1.001 * inertia(scikit(points, points[:8]), points)
    speedup(scikit, lloyd, points, points[:8], verify=lambda found, x, _: inertia(found, x) <= bound)


def test_attention_in_bfloat16(library):
    torch = library("torch")
    attention = torch.nn.functional.scaled_dot_product_attention
    results = speedup(attention, attention, *torch.randn(3, 2, 8, 512, 64).bfloat16())
    assert arithmetics(results) == {"cuda/python": "bf16"}


@pytest.mark.parametrize("isolate", [False, True])
def test_a_convolutional_module_is_compared_without_tf32(library, isolate):
    torch = library("torch")
    nn = torch.nn
    model = nn.Sequential(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.Conv2d(64, 64, 3), nn.ReLU())
    results = speedup(model, model, torch.randn(8, 32, 64, 64), isolate=isolate)
    assert arithmetics(results) == {"cuda/python": "tf32", "cuda/python-f32": "f32"}
    assert {one.gpu for one in results.speedups} == {"cuda/python-f32"}
    assert torch.backends.cudnn.allow_tf32 and not model[0].weight.is_cuda


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_conjugate_gradients(library, form):
    on_cpu, on_gpu = library("scipy.sparse.linalg"), library("cupyx.scipy.sparse.linalg")
    matrix = library("scipy.sparse").diags([-1.0, 2.5, -1.0], [-1, 0, 1], (50_000, 50_000), form)

    def solves(result, a, b):
        return np.linalg.norm(a @ result[0] - b) <= 2e-5 * np.linalg.norm(b)

    speedup(on_cpu.cg, on_gpu.cg, matrix, RANDOM.random(50_000), verify=solves)


def test_a_sparse_result(library):
    library("cupy")
    matrix = library("scipy.sparse").random(2000, 2000, 0.002, "csr", random_state=1)
    speedup(lambda a: a @ a, fairspeed.Contender("cuda/spgemm", lambda a: a @ a, arrays="cupy"), matrix)


def test_eigh(library):
    def diagonalises(result, a):
        values, vectors = result
        return np.allclose(vectors * values @ vectors.T, a, atol=1e-3)

    speedup(np.linalg.eigh, library("cupy").linalg.eigh, A + A.T, verify=diagonalises)


def test_top_k_with_ties(library):
    torch = library("torch")

    def is_top(result, x, k):
        return (x[result.indices] == result.values).all() and (
            result.values == np.sort(x)[: -k - 1 : -1]
        ).all()

    speedup(torch.topk, torch.topk, torch.randint(1000, (2**18,)).float(), 500, verify=is_top)


def test_a_jitted_function(library):
    jax = library("jax")
    layer = jax.jit(lambda weights, x: {"y": jax.numpy.tanh(x @ weights["w"] / 20 + weights["b"])})
    results = speedup(layer, layer, {"w": A, "b": A[0]}, A)
    assert arithmetics(results) == {"cuda/python": "tf32", "cuda/python-f32": "f32"}


def test_numpy_against_jax(library):
    jax = library("jax")
    speedup(lambda x: (np.sort(x), x.argmax(1)), jax.jit(lambda x: (jax.numpy.sort(x), x.argmax(1))), A)


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_the_default_check_passes_the_libraries_own_rounding(library, name):
    module = library(name)

    gpu = fairspeed.Contender("cuda/mine", mixture(module), arrays=name)
    assert arithmetics(speedup(mixture(np), gpu, *MIXTURE_INPUTS)) == {"cuda/mine": "f32"}


def test_a_sort_that_is_done_once_on_the_host_is_wrong(library):
    cupy, memo = library("cupy"), []

    def replays(x):
        if not memo:
            memo.append(cupy.asarray(np.sort(x.get())))
        return memo[0].copy()

    results = fairspeed.speedup(np.sort, replays, A, budget=0.05)
    assert {row.status for row in results.measurements if row.device == "cuda"} == {"wrong"}
    assert not results.speedups


@pytest.mark.parametrize("isolate", [False, True])
def test_energy_is_read_from_the_card(library, isolate):
    cupy = library("cupy")
    options = {"only": "cuda/*", "transfer": "resident", "energy": True, "budget": 0.05, "isolate": isolate}
    (row,) = fairspeed.speedup(np.matmul, cupy.matmul, A, A, **options).measurements
    assert row.status == "ok" and row.energy.gpu_joules > 0 and not row.energy.estimated
