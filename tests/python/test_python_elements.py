"""Buffers of every element type that the harness has."""

import sys

import numpy as np
import pytest

import fairspeed
from fairspeed import Contender, Input, _core
from fairspeed.api.arrays import NumPy
from fairspeed.api.buffers import from_specs


@pytest.mark.parametrize(("name", "size", "element"), [one for one in _core.ELEMENTS if one[0] != "bf16"])
def test_a_type_crosses_to_the_harness_and_back_under_its_own_name(name, size, element):
    spec = Input(element, (2, 3)).spec("x")
    assert spec == ("x", name, "input", [2, 3], "")
    back = from_specs([spec])["x"]
    assert (back.dtype, back.bytes) == (np.dtype(element), 6 * size)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int16", "float16", "complex128"])
def test_right_and_wrong_answers_are_told_apart(dtype):
    values = (np.arange(100) % 3).astype(dtype)
    for function, status in ((np.flip, "ok"), (np.zeros_like, "wrong")):
        cpu = Contender("cpu/mine", lambda x, function=function: function(x))
        results = fairspeed.speedup(cpu, None, values, reference=np.flip(values), once=True, progress=False)
        assert [row.status for row in results.measurements] == [status]


def test_numpy_sits_out_a_type_that_it_lacks(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    buffer = from_specs([("x", "bf16", "input", [4], "")])["x"]
    assert (buffer.element, buffer.bytes) == ("bfloat16", 8)
    with pytest.raises(fairspeed.Skipped, match="numpy has no bfloat16"):
        NumPy().view(bytes(8), buffer)
