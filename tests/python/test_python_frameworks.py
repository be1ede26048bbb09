"""PyTorch and JAX on the CPU. CI runs this file in an environment of its own, which has them."""

import numpy as np
import pytest

from fairspeed import Contender
from fairspeed.api import switches
from fairspeed.api.arrays import LIBRARIES
from pairs import MIXTURE_INPUTS, cpu_row, mixture, rival_row

RANDOM = np.random.default_rng(4)
A = RANDOM.standard_normal((128, 128), dtype=np.float32)


def test_attention_in_bfloat16(torch):
    q, k, v = torch.from_numpy(RANDOM.standard_normal((3, 2, 4, 256, 64))).bfloat16()
    attention = torch.nn.functional.scaled_dot_product_attention
    found = rival_row(attention, lambda q, k, v: (q @ k.mT / 8).softmax(-1) @ v, q, k, v, budget=0.02)
    assert (found.status, found.arithmetic) == ("ok", "bf16"), found.reason
    assert rival_row(attention, lambda q, k, v: attention(q, k, v, scale=0.1), q, k, v).status == "wrong"


def test_a_module_is_the_function_or_an_argument_and_stays_as_it_was(torch):
    nn = torch.nn
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(8, 4, 3))
    images = torch.randn(2, 3, 32, 32)
    for found in (
        cpu_row(model, images, budget=0.02),
        cpu_row(model.forward, images.numpy()),
        cpu_row(lambda model, x: model(x), model, images),
    ):
        assert found.status == "ok", found.reason
        # Only a reference in float64 shows the function's own error.
        assert found.error > 0
    assert model[1].num_batches_tracked == 0 and model[0].weight.dtype == torch.float32


def test_gradients(torch):
    def gradient(x):
        (x * x).sum().backward()
        return x.grad

    found = cpu_row(gradient, torch.from_numpy(A).requires_grad_(), reference=2 * A, budget=0.02)
    assert found.status == "ok", found.reason


def test_each_function_gets_the_arrays_that_it_takes(torch):
    tensor = torch.from_numpy(A)
    for function, argument in [
        (lambda x: torch.mm(x, x), A),
        (lambda x: torch.from_numpy(x.copy()).exp(), A),
        (lambda x: x.abs() * np.pi, tensor),
        (np.sum, tensor),
        (lambda x: torch.topk(x, 3), tensor),
    ]:
        found = cpu_row(function, argument)
        assert found.status == "ok", found.reason


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_a_sparse_argument(library, request):
    request.getfixturevalue(library)
    matrix = pytest.importorskip("scipy.sparse").random(128, 128, 0.1, "csr", np.float32, random_state=1)
    product = Contender("cpu/product", lambda a, x: a @ x, arrays=library)
    found = cpu_row(product, matrix, A, reference=matrix @ A, budget=0.02)
    assert found.status == "ok", found.reason


def test_a_worker_has_the_callers_switches(torch):
    def function(x):
        assert not torch.is_grad_enabled() and torch.backends.cuda.matmul.allow_tf32
        return x + 1

    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        with torch.no_grad():
            found = cpu_row(function, torch.ones(9), isolate=True)
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False
    assert found.status == "ok", found.reason


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
def test_a_jitted_function(jax, dtype):
    function = jax.jit(lambda x: {"y": jax.numpy.tanh(x @ x / 9), "top": x.argmax(), "same": x})
    argument = jax.numpy.asarray(A, dtype) if dtype == "bfloat16" else A.astype(dtype)
    found = cpu_row(function, argument, budget=0.05)
    assert found.status == "ok", found.reason
    wrong = jax.jit(lambda x: function(x) | {"y": x})
    assert rival_row(function, wrong, argument).status == "wrong"


def test_jax_beside_numpy(jax):
    found = rival_row(lambda x: (x.argmax(1), x.sum()), lambda x: (x.argmax(1), x.sum()), A, arrays="jax")
    assert found.status == "ok", found.reason
    found = rival_row(np.exp, jax.numpy.exp, A.astype(float), arrays="jax")
    assert (found.status, "jax_enable_x64" in found.reason) == ("skipped", True)


def test_the_clock_waits_for_jax(jax):
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 3000, lambda _, y: jax.numpy.sin(y), x))
    # Fifty million sines.
    assert cpu_row(slow, A, budget=0.1).median_seconds > 0.002


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_tf32_is_forbidden_only_for_a_while(library, request):
    request.getfixturevalue(library)
    arrays = LIBRARIES["cpu"][library]()
    before = switches.current()
    assert arrays.allows_tf32()
    with arrays.without_tf32():
        assert not arrays.allows_tf32()
    assert switches.current() == before


def test_the_default_check_passes_pytorchs_own_rounding(torch):
    found = rival_row(mixture(np), mixture(torch), *MIXTURE_INPUTS, arrays="torch")
    assert found.status == "ok", found.reason
