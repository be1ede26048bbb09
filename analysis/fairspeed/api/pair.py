"""`fairspeed.speedup`: a workload made from two functions and their arguments."""

import inspect
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from fairspeed.api.arrays import Array
from fairspeed.api.buffers import Buffer, Input, Output, short_name
from fairspeed.api.closeness import check_close, check_equal, default_tolerance, is_inexact, widened
from fairspeed.api.contender import Contender, library_of
from fairspeed.api.notebook import Results
from fairspeed.api.running import KEYWORDS, run
from fairspeed.api.workload import Check, Value, Work, Workload
from fairspeed.errors import InputError
from fairspeed.model.records import CPU


def _dense(value: object, what: str) -> Array:
    """A copy in the harness's layout, whatever the strides and byte order were."""
    if hasattr(value, "__cuda_array_interface__") or np.ma.is_masked(value):
        raise InputError(f"{what} must be a plain array in host memory")
    array = np.asarray(value)
    if array.dtype.kind not in "biufc" or array.size == 0:
        found = "is empty" if array.size == 0 else f"is a {type(value).__name__} of dtype {array.dtype}"
        raise InputError(f"{what} must be an array of numbers or booleans, and {found}")
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def _outputs(result: object, source: str) -> list[Array]:
    if result is None:
        raise InputError(f"{source} must return its result; for work in place, write a Workload")
    values = result if isinstance(result, tuple) else (result,)
    return [_dense(value, f"what {source} returns") for value in values]


class _Arguments:
    """The user's arguments: the arrays become buffers, and the others are passed as they are."""

    def __init__(self, values: Sequence[Any]) -> None:
        self._values = values
        self._places = [i for i, one in enumerate(values) if not isinstance(one, tuple) and np.ndim(one) > 0]
        self.arrays = [_dense(values[i], f"argument {i + 1}") for i in self._places]
        if not self.arrays:
            raise InputError("pass the functions' input arrays after the functions")

    def around(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function of the arrays alone. Its signature names nothing, so it gets them in order."""
        if len(self._places) == len(self._values):
            return lambda *arrays: function(*arrays)
        values, places = list(self._values), self._places

        def call(*arrays: Array) -> Any:
            for place, array in zip(places, arrays, strict=True):
                values[place] = array
            return function(*values)

        return call


def _contender(given: Callable[..., Any] | Contender, device: str, arguments: _Arguments) -> Contender:
    contender = given if isinstance(given, Contender) else Contender(f"{device}/python", given)
    if contender.device != device or isinstance(contender.code, type):
        raise InputError(f"{contender.name} must be a function on the {device} device")
    arrays: Any = library_of(contender)
    return replace(contender, code=arguments.around(contender.code), arrays=arrays)


def _call(cpu: Contender, arrays: Sequence[Array]) -> list[Array]:
    """On copies, since a function may change its input."""
    copies = [array.copy() for array in arrays]
    if cpu.arrays == "numpy":
        return _outputs(cpu.code(*copies), "the CPU function")
    import torch

    with torch.no_grad():
        return _outputs(cpu.code(*map(torch.from_numpy, copies)), "the CPU function")


def _in_float64(cpu: Contender, arrays: Sequence[Array], outputs: list[Array]) -> list[Array]:
    """Integer outputs stay as they are, since they must be met exactly."""
    wide = [widened(array) if is_inexact(array) else array for array in arrays]
    if not any(map(is_inexact, outputs)) or all(a is b for a, b in zip(wide, arrays, strict=True)):
        return outputs
    try:
        pairs = list(zip(_call(cpu, wide), outputs, strict=True))
    except Exception as error:
        raise InputError("the CPU function fails on float64 inputs; pass reference=") from error
    return [precise if is_inexact(plain) else plain for precise, plain in pairs]


def _pair_workload(
    title: str,
    arrays: list[Array],
    outputs: list[Array],
    expected: list[Array],
    bound: float | None,
    flops: float,
) -> type[Workload]:
    inputs = {f"input{i}": array for i, array in enumerate(arrays)}
    names = ["result"] if len(outputs) == 1 else [f"result{i}" for i in range(len(outputs))]
    declared: dict[str, Buffer] = {name: Input(array.dtype, array.shape) for name, array in inputs.items()}
    declared |= {name: Output(array.dtype, array.shape) for name, array in zip(names, outputs, strict=True)}
    elements = max(array.size for array in arrays)
    epsilons = [float(np.finfo(array.dtype).eps) for array in arrays if is_inexact(array)]

    def check(name: str, got: Array, reference: Array) -> Check:
        if bound is not None:
            return check_close(name, got, reference, bound)
        if not is_inexact(got):
            return check_equal(name, got, reference)
        epsilon = max([float(np.finfo(got.dtype).eps), *epsilons])
        return check_close(name, got, reference, default_tolerance(epsilon, elements))

    class Pair(Workload):
        name = title
        unit = "FLOP/s" if flops else "B/s"
        parameters: ClassVar[dict[str, Value]] = {
            "inputs": "+".join(f"{short_name(a.dtype)}[{'x'.join(map(str, a.shape))}]" for a in arrays)
        }

        def buffers(self) -> dict[str, Buffer]:
            return declared

        def generate(self, buffers: SimpleNamespace, random: np.random.Generator) -> None:
            for name, array in inputs.items():
                getattr(buffers, name)[...] = array

        def work(self) -> Work:
            return replace(super().work(), flops=flops)

        def verify(self, before: SimpleNamespace, after: SimpleNamespace) -> Check:
            checks = [
                check(name, getattr(after, name), one) for name, one in zip(names, expected, strict=True)
            ]
            return max(checks, key=lambda found: (found.error > found.tolerance, found.error))

    return Pair


def speedup(
    cpu: Callable[..., Any] | Contender,
    gpu: Callable[..., Any] | Contender | None,
    /,
    *arguments: object,
    reference: object = None,
    tolerance: float | None = None,
    name: str = "python",
    flops: float = 0,
    **options: Any,
) -> Results:
    """Verifies and times two functions of the same arguments. Each returns an array, or a tuple of them.

    Arrays among the arguments reach each function as views on its own device. Both must match `reference`,
    which is the right result or a function that gives it; by default it is the CPU function's, in float64.
    `tolerance` bounds each element's difference, over its own size plus the mean size. By default integers
    are exact, and floats get a bound from their precision and number.

    Bare functions give an unqualified speedup; a Contender can state a tier. `options` are those of `run`.
    """
    if not (tolerance is None or (isinstance(tolerance, numbers.Real) and 0 <= float(tolerance) < 1)):
        raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance!r}")
    if not (isinstance(flops, numbers.Real) and 0 <= float(flops) < math.inf):
        raise InputError(f"flops must be a count, not {flops!r}")
    if unknown := options.keys() - inspect.signature(run).parameters.keys() - KEYWORDS.keys():
        raise InputError(
            f"speedup has no keyword {min(unknown)!r}; pass a function's own with functools.partial"
        )
    given = _Arguments(arguments)
    contenders = [_contender(cpu, CPU, given), *([] if gpu is None else [_contender(gpu, "cuda", given)])]
    outputs = _call(contenders[0], given.arrays)
    if reference is None:
        expected = _in_float64(contenders[0], given.arrays, outputs)
    elif callable(reference):
        expected = _outputs(given.around(reference)(*(one.copy() for one in given.arrays)), "the reference")
    else:
        expected = _outputs(reference, "the reference")
    shapes, wanted = [array.shape for array in outputs], [array.shape for array in expected]
    if shapes != wanted:
        raise InputError(f"the CPU function returns the shapes {shapes}, and the reference has {wanted}")
    if any(np.isnan(array).all() for array in expected):
        raise InputError("a result of the reference is all NaN, so it cannot tell right from unwritten")
    workload = _pair_workload(name, given.arrays, outputs, expected, tolerance, flops)
    return run(workload, contenders=contenders, **options)
