"""The verdicts of `fairspeed.speedup`: wrong answers are caught, and right ones are not accused."""

import numpy as np
import pytest

import fairspeed
from fairspeed import Check
from pairs import codes, cpu_results, cpu_row, rival_row

RANDOM = np.random.default_rng(2)
A = RANDOM.standard_normal((300, 500), dtype=np.float32)
SYMMETRIC = (A @ A.T)[:60, :60]
CENTRED = A.ravel() - A.mean()
WIDE_RANGE = RANDOM.uniform(-25, 15, 5000).astype(np.float32)


def in_sequence(a, b):
    """A product as a simple GPU kernel sums it."""
    total = np.zeros((len(a), b.shape[1]), a.dtype)
    for column, row in zip(a.T, b, strict=True):
        total += np.outer(column, row)
    return total


def ill_conditioned(seed):
    random = np.random.default_rng(seed)
    left, right = (np.linalg.qr(random.standard_normal((40, 40)))[0] for _ in range(2))
    return (left * np.logspace(0, -5, 40) @ right).astype(np.float32), random.random(40, np.float32)


def eliminated(a, b):
    """Gaussian elimination in the precision of its arguments, which NumPy's solver would raise."""
    rows = np.column_stack([a, b])
    for k in range(len(b)):
        pivot = k + np.abs(rows[k:, k]).argmax()
        rows[[k, pivot]] = rows[[pivot, k]]
        rows[k + 1 :] -= np.outer(rows[k + 1 :, k] / rows[k, k], rows[k])
    x = np.zeros_like(b)
    for k in reversed(range(len(b))):
        x[k] = (rows[k, -1] - rows[k, :-1] @ x) / rows[k, k]
    return x


def gelu(x):
    return x / 2 * (1 + np.tanh(0.79788456 * (x + 0.044715 * x**3)))


RIGHT = {
    "a sum that cancels": (np.sum, lambda x: x[::-1].reshape(300, -1).sum(0).sum(), CENTRED),
    "a result that is all rounding": (
        lambda x: (x - x.mean()).sum(),
        lambda x: (x - x.mean()).T.copy().sum(0).sum(),
        A,
    ),
    "a long sum in sequence": (lambda x: np.cumsum(x * x)[-1], lambda x: np.sum(x * x), np.tile(A, 20)),
    "a floor at a boundary": (
        lambda x: np.floor(x * 10),
        lambda x: np.floor(10 * x),
        np.float32([0.7, 0.25, 0.9]),
    ),
    "a product in another order": (np.matmul, in_sequence, A, A.T),
    "the same in float64": (np.matmul, in_sequence, A.astype(float), A.T.astype(float)),
    "zeros after a threshold": (
        lambda a, b: np.maximum(a @ b, 0),
        lambda a, b: np.maximum(in_sequence(a, b), 0),
        A,
        A.T,
    ),
    "a wide range": (np.exp, lambda x: np.exp2(x * np.float32(np.log2(np.e))), WIDE_RANGE),
    "a tail that cancels": (gelu, lambda x: x / (1 + np.exp(-1.59576912 * (x + 0.044715 * x**3))), 2 * A),
    "values flushed to zero": (np.exp, lambda x: np.exp(x) * (x > -87.4), 4 * WIDE_RANGE),
    "a solve that NumPy makes in float64": (np.linalg.solve, eliminated, A[:, :300], A[:, 300]),
    "the empty bins of a pure tone": (
        np.fft.fft,
        lambda x: np.exp(-2j * np.pi * np.outer(*[np.arange(256)] * 2) / 256).astype(np.complex64) @ x,
        np.tile(np.float32([0, 0.7, 1, 0.7, 0, -0.7, -1, -0.7]), 32),
    ),
    "float32 only": (lambda a: np.add(a, a, dtype=np.float32, casting="no"), lambda a: 2 * a, A),
    **{
        f"an ill-conditioned solve {seed}": (
            eliminated,
            lambda a, b: eliminated(a[:, ::-1], b)[::-1],
            *ill_conditioned(seed),
        )
        for seed in range(4)
    },
}


@pytest.mark.parametrize("case", RIGHT.values(), ids=RIGHT)
def test_what_rounding_explains_is_right(case):
    function, _, *arguments = case
    for found in (cpu_row(function, *arguments), rival_row(*case)):
        assert found.status == "ok", found.reason


def eigenvectors(a):
    return np.linalg.eigh(a)[1]


def with_rare_small_values(x):
    return np.where(x > -2, 1 + x * x, 1e-9 * x)


WRONG = {
    "small values": (np.exp, lambda x: np.exp(x) * (x > 0), [WIDE_RANGE], "only small values differ"),
    "rare small values": (with_rare_small_values, lambda x: (1 + x * x) * (x > -2), [A], "only small"),
    "signs": (eigenvectors, lambda a: -eigenvectors(a), [SYMMETRIC], "only signs differ"),
    "noise for eigenvectors": (eigenvectors, lambda a: eigenvectors(a) + 0.02, [SYMMETRIC], "verify="),
    "ties": (np.argsort, lambda x: np.argsort(-x, kind="stable")[::-1], [np.round(A[0])], "if ties"),
    "order": (np.sort, lambda x: np.sort(x)[::-1], [A[0] + 9], "in another order"),
    "less precision": (np.matmul, lambda a, b: np.float32(np.float16(a)) @ b, [A, A.T], "tf32"),
    "a term left out": (np.matmul, lambda a, b: a[:, 1:] @ b[1:], [A, A.T], "verify="),
    "a term left out of a sum": (np.sum, lambda x: x[1:].sum(), [CENTRED], "pass"),
    "one step off": (lambda x: np.floor(x * 10), lambda x: np.ceil(x * 10), [A], "pass"),
    "a third off in a solve": (eliminated, lambda a, b: 1.3 * eliminated(a, b), ill_conditioned(0), "pass"),
    "random samples": (lambda x: RANDOM.normal(x), lambda x: RANDOM.normal(x), [A], "from call to call"),
}


@pytest.mark.parametrize(("function", "rival", "arguments", "advice"), WRONG.values(), ids=WRONG)
def test_a_wrong_verdict_names_the_likely_remedy(function, rival, arguments, advice):
    found = rival_row(function, rival, *arguments)
    assert found.status == "wrong"
    assert advice in found.reason


def test_the_cpu_function_cannot_hide_small_values_from_a_reference():
    assert cpu_row(lambda x: np.exp(x) * (x > 0), WIDE_RANGE, reference=np.exp).status == "wrong"


def test_a_function_that_is_its_own_reference_claims_no_exactness():
    def coarse(x):
        return np.sin(np.float16(x)).astype(np.float32)

    results = cpu_results(coarse, A)
    assert (results.measurements[0].status, results.measurements[0].error) == ("ok", None)
    assert "agrees with the CPU function" in " ".join(str(results).split())
    assert cpu_row(coarse, A, reference=np.sin).status == "wrong"
    exact = cpu_row(np.negative, A, reference=-A)
    assert exact.error == 0 and "own-reference" not in codes(exact)


def test_a_result_that_is_all_rounding_proves_nothing():
    assert "weak-check" in codes(cpu_row(np.sum, np.concatenate([A, -A[::-1]]).ravel() + np.float32(1e-9)))
    assert "weak-check" not in codes(cpu_row(np.sum, A))


def test_a_declared_arithmetic_is_held_to_its_own_precision():
    def declared(function):
        contender = fairspeed.Contender("cpu/short", function, arithmetic="tf32")
        return cpu_row(contender, A, A.T, reference=np.matmul).status

    assert declared(lambda a, b: np.float32(np.float16(a)) @ b) == "ok"
    assert declared(lambda a, b: a[:, 1:] @ b[1:]) == "wrong"


def test_the_users_check_gets_the_result_and_the_arguments():
    def solves(result, a, note):
        assert note == "as it is"
        return Check(np.abs(a @ result.eigenvectors - result.eigenvectors * result.eigenvalues).max(), 0.01)

    def rival(factor):
        return lambda a, note: (np.linalg.eigh(a)[0] * factor, -eigenvectors(a))

    rows = [
        rival_row(lambda a, note: np.linalg.eigh(a), rival(factor), SYMMETRIC, "as it is", verify=solves)
        for factor in (1, 2)
    ]
    assert [(row.status, row.verified, row.tolerance) for row in rows] == [
        ("ok", True, 0.01),
        ("wrong", True, 0.01),
    ]


def test_random_samples_need_no_array():
    found = cpu_row(lambda n: RANDOM.random(n), 10_000, verify=lambda x, n: 0.4 < x.mean() < 0.6, budget=0.02)
    assert found.status == "ok", found.reason


def test_without_a_check_every_output_says_so(tmp_path):
    seen = set()

    def careless(x):
        seen.add(x.tobytes())
        return RANDOM.random(3)

    results = cpu_results(careless, A[0], verify=False, budget=0.02, out=tmp_path / "r.json")
    for one in (results, fairspeed.load(tmp_path / "r.json")):
        (row,) = one.measurements
        assert (row.status, row.verified, row.error, row.tolerance) == ("ok", False, None, None)
        assert "unverified" in str(one) and "all verified" not in str(one)
    assert seen == {A[0].tobytes()}


def remembering():
    memo = []

    def sort(x):
        if not memo:
            memo.append(np.sort(x))
        return memo[0].copy()

    return sort


@pytest.mark.parametrize(
    "check",
    [{}, {"reference": np.sort}, {"reference": np.sort(A)}, {"verify": lambda y, x: (y == np.sort(x)).all()}],
    ids=["default", "reference", "array", "verify"],
)
def test_a_remembered_answer_is_wrong_on_either_side(check):
    for found in (
        cpu_row(remembering(), A, budget=0.02, **check),
        rival_row(np.sort, remembering(), A, budget=0.02, **check),
    ):
        assert found.status == "wrong"
        assert "had not seen" in found.reason


def only_these_inputs(x):
    if not np.array_equal(x, A):
        raise ValueError("not my data")
    return x + 1


@pytest.mark.parametrize(
    "function",
    [np.argmax, lambda x: x[0, :9].argsort(), lambda x: x > 0, np.ones_like, np.sign, only_these_inputs],
)
def test_an_answer_that_does_not_move_with_its_inputs_is_not_accused(function):
    for check in ({}, {"reference": function(A)}):
        found = cpu_row(function, A, budget=0.02, **check)
        assert found.status == "ok", found.reason
