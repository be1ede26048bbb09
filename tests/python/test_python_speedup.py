import numpy as np
import pytest

from fairspeed import InputError
from pairs import cpu_row

RANDOM = np.random.default_rng(1)
A = RANDOM.standard_normal((96, 64), dtype=np.float32)


@pytest.mark.parametrize("array", [A.T, A[::2, ::-3], np.broadcast_to(A[0], (5, 64)), A.astype(">f4")])
def test_any_strides_give_the_right_answer(array):
    expected = np.cumsum(np.array(array.tolist()), axis=1)
    assert cpu_row(lambda a: a.cumsum(axis=1), array, reference=expected).status == "ok"


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (np.matmul, (A, A.T)),
        (np.fft.fft, (A.astype(np.complex128),)),
        (np.sum, (A,)),
        (np.transpose, (A,)),
        (np.exp, (A.astype(np.float16),)),
        (np.clip, (A, -1, 0.5)),
        (np.reshape, (A, (2, 3, 4, 4, 8, 8))),
        (np.sort, ([3, 1, 2],)),
        (lambda a: (a > 0, a.argsort(), a.max()), (A,)),
        (lambda a: a * 2, (np.array([1e-300, 1e30, 1e307, np.inf, np.nan, 0]),)),
    ],
)
def test_functions_as_users_write_them(function, arguments):
    found = cpu_row(function, *arguments)
    assert found.status == "ok", found.reason


def nudged(a):
    doubled = 2 * a
    doubled[50, 7] += 0.01
    return doubled


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_one_damaged_element_is_found_at_any_scale(scale):
    found = cpu_row(lambda a: nudged(a) * scale, A, reference=lambda a: 2 * a * scale)
    assert found.status == "wrong"
    assert found.reason.startswith("result[50, 7] is")


def test_the_default_reference_is_in_float64_and_a_tolerance_can_be_stated():
    def cancels(a):
        return (a + 10_000) - 10_000

    assert cpu_row(cancels, A, tolerance=1e-5).status == "wrong"
    found = cpu_row(cancels, A, tolerance=0.01)
    assert (found.status, found.tolerance) == ("ok", 0.01)
    assert found.error > 1e-4


def test_a_product_with_the_mantissas_of_tf32_is_wrong():
    def short(a):
        return (a.view(np.uint32) + 0x1000 & 0xFFFFE000).view(np.float32)

    assert cpu_row(lambda a, b: short(a) @ short(b), A, A.T, reference=np.matmul).status == "wrong"


def test_integers_are_exact():
    large = np.array([2**62, 5])
    assert cpu_row(lambda a: a + 1, large, reference=np.array([2**62, 6])).status == "wrong"


def test_the_inputs_are_left_alone():
    def in_place(a):
        a *= 2
        return a

    mine = A.copy()
    assert "read-only" in cpu_row(in_place, mine).reason
    assert np.array_equal(mine, A)


@pytest.mark.parametrize(
    ("function", "arguments", "options", "message"),
    [
        (np.sum, (), {}, "input arrays"),
        (np.sum, (A[:0],), {}, r"arguments\[0\] is empty"),
        (np.sort, (np.array(["a"]),), {}, "dtype <U1"),
        (np.negative, (np.ma.masked_less(A, 0),), {}, "plain array"),
        (lambda a: a.sort(), (A,), {}, "must return its result"),
        (lambda a: [a, object()], (A,), {}, r"result\[1\] must be numbers"),
        (np.negative, (A,), {"verify": 3}, "verify must be a function"),
        (np.negative, (A,), {"verify": False, "tolerance": 0.1}, "takes no reference"),
        (np.negative, (A,), {"timeout": "soon"}, "^timeout: 'soon' is not a number"),
        (np.negative, (A,), {"reference": A.T}, "shapes"),
        (lambda a: a * np.nan, (A,), {}, "all NaN"),
        (np.negative, (A,), {"tolerance": np.inf}, "below 1"),
        (np.negative, (A,), {"flops": -1}, "flops must be"),
        (np.sum, (A,), {"axis": 1}, "no keyword 'axis'"),
    ],
)
def test_refusals(function, arguments, options, message):
    with pytest.raises(InputError, match=message):
        cpu_row(function, *arguments, **options)
