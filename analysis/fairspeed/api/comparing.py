"""`fairspeed.speedup`."""

import inspect
import math
import numbers
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fairspeed.api.applied import Applied
from fairspeed.api.arrays import LIBRARIES, Jax, Library, libraries_for
from fairspeed.api.contender import Contender
from fairspeed.api.isolation import call_in_worker
from fairspeed.api.notebook import Results
from fairspeed.api.packing import Packed
from fairspeed.api.pair import case_arithmetic, pair_workload
from fairspeed.api.running import KEYWORDS, needs_worker, run, setting
from fairspeed.api.study import Function, Study, gpu_sample, study, uses_tf32
from fairspeed.api.verdict import Verifier, Verify
from fairspeed.api.workload import Basis
from fairspeed.errors import InputError
from fairspeed.model.records import CPU

_T = TypeVar("_T")
_GPU = "cuda"
_LEAST_TIMEOUT = 60
_SLOWEST_BYTES_PER_SECOND = 1e7

_OWN_REFERENCE = "it agrees with the CPU function, and nothing else was checked; reference= adds a check"
_LOST_IN_ROUNDING = "the result is no larger than its own rounding, so the check proves nothing"


def _check_keywords(
    reference: object, tolerance: float | None, verify: object, flops: float, options: dict[str, Any]
) -> None:
    if not (tolerance is None or (isinstance(tolerance, numbers.Real) and 0 <= float(tolerance) < 1)):
        raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance!r}")
    if not (isinstance(flops, numbers.Real) and 0 <= float(flops) < math.inf):
        raise InputError(f"flops must be a count, not {flops!r}")
    if not (isinstance(verify, bool) or callable(verify)):
        raise InputError(f"verify must be a function of (result, *arguments), or False, not {verify!r}")
    if verify is not True and (reference is not None or tolerance is not None):
        raise InputError("verify= replaces the default check, so it takes no reference= or tolerance=")
    if unknown := options.keys() - inspect.signature(run).parameters.keys() - KEYWORDS.keys():
        raise InputError(
            f"speedup has no keyword {min(unknown)!r}; pass a function's own with functools.partial"
        )


def _contender(given: Callable[..., Any] | Contender, device: str) -> Contender:
    contender = given if isinstance(given, Contender) else Contender(f"{device}/python", given)
    if contender.device != device or isinstance(contender.code, type):
        raise InputError(f"{contender.name} must be a function on the {device} device")
    return contender


def _libraries(contender: Contender, arguments: Packed) -> list[str]:
    chosen = contender.arrays
    return [chosen] if chosen else libraries_for(contender.code, contender.device, arguments.libraries)


def _caller(options: dict[str, Any], arguments: Packed) -> Callable[[Callable[[], _T]], _T | None]:
    """Calls the user's code where the run will. None is for code that failed in a worker."""
    if not needs_worker(options):
        return lambda job: job()
    size = sum(one.stored.nbytes for one in arguments.arrays)
    timeout = setting("timeout", options) or _LEAST_TIMEOUT + size / _SLOWEST_BYTES_PER_SECOND
    return lambda job: call_in_worker(job, float(timeout))


def _gpu_library(contender: Contender, options: dict[str, Any]) -> Callable[[], Library]:
    return partial(LIBRARIES[_GPU][str(contender.arrays)], _GPU, int(setting("gpu", options) or 0))


def _with_and_without_tf32(contender: Contender, code: Applied, used: bool | None) -> list[Contender]:
    """TF32 is another arithmetic, so the speedup comes from a row in which the library may not use it."""
    exact = replace(contender, code=replace(code, without_tf32=used is not None))
    if not used:
        return [exact]
    return [replace(contender, code=code, arithmetic="tf32"), replace(exact, name=f"{contender.name}-f32")]


def _basis(found: Study, verify: Verify | bool, has_reference: bool) -> Basis:
    if not (found.expected or callable(verify)):
        return Basis(verified=False)
    warnings = {}
    if found.expected and not has_reference:
        warnings["own-reference"] = _OWN_REFERENCE
    if found.expected and all(one.is_lost_in_rounding for one in found.expected):
        warnings["weak-check"] = _LOST_IN_ROUNDING
    return Basis(knows_error=has_reference, warnings=warnings)


def _settled(function: object, library: str | None, seconds: float) -> Function | None:
    if isinstance(function, Function) and library:
        return replace(function, libraries=[library], seconds=seconds)
    return None


def speedup(
    cpu: Callable[..., Any] | Contender,
    gpu: Callable[..., Any] | Contender | None,
    /,
    *arguments: object,
    reference: object = None,
    tolerance: float | None = None,
    verify: Verify | bool = True,
    name: str = "python",
    flops: float = 0,
    **options: Any,
) -> Results:
    """Verifies and times two functions of the same arguments.

    Arguments and results may be nested tuples, lists and dicts. Arrays and sparse matrices among the
    arguments reach each function on its own device, as do PyTorch modules. The rest is passed as it is.

    Both results must match `reference`, which is the right result or a function that gives it; by default it
    is the CPU function's, in more precision. Integers must be exact, and floats as near as rounding allows.
    `tolerance` instead bounds each element's difference, over its own size plus the mean size.
    `verify(result, *arguments)` replaces that check. It gets NumPy arrays, and returns a bool or a Check.
    With `verify=False` nothing is checked, and the rows are unverified.

    Bare functions give an unqualified speedup; a Contender can state a tier. `options` are those of `run`.
    """
    _check_keywords(reference, tolerance, verify, flops, options)
    if not arguments:
        raise InputError("pass the functions' input arrays after the functions")
    on_cpu, on_gpu = _contender(cpu, CPU), None if gpu is None else _contender(gpu, _GPU)
    given = Packed.of_arguments(arguments)
    libraries = _libraries(on_cpu, given)
    if libraries[0] == Jax.name:
        given = replace(given, arrays=[Jax().narrowed(one) for one in given.arrays])
    function = Function(Applied(on_cpu.code, given), libraries, "the CPU function")
    untouched = function.forgetful()
    right: Function | Packed | None = None
    if callable(reference):
        right = Function(Applied(reference, given), libraries_for(reference, CPU), "the reference")
    elif reference is not None:
        right = Packed.of_result(reference, "the reference")

    call: Callable[[Callable[[], Any]], Any] = _caller(options, given)
    found: Study | None = call(partial(study, function, right, tolerance, verify is True))
    if found is None and right is not None:
        found = call(partial(study, None, right, tolerance, True))
    cpu_library: Any = (found and found.cpu_library) or libraries[0]
    if on_gpu:
        hints = replace(given, libraries=given.libraries | {cpu_library})
        gpu_library: Any = _libraries(on_gpu, hints)[0]
        on_gpu = replace(on_gpu, arrays=gpu_library)
        if found is None:
            found = call(partial(gpu_sample, Applied(on_gpu.code, given), _gpu_library(on_gpu, options)))
    # Where nothing gave a result, any will do: the rows are about to fail, and to say why.
    found = found or Study(Packed.of_result(np.zeros(1), "nothing"))

    contenders = [replace(on_cpu, code=Applied(on_cpu.code, given, found.result), arrays=cpu_library)]
    if on_gpu:
        code = Applied(on_gpu.code, given, found.result)
        may_round = on_gpu.arrays != "cupy" and not on_gpu.arithmetic
        may_round &= case_arithmetic(given.arrays + found.result.arrays) == "f32"
        used = call(partial(uses_tf32, code, _gpu_library(on_gpu, options))) if may_round else None
        contenders += _with_and_without_tf32(on_gpu, code, used)

    basis = _basis(found, verify, reference is not None)
    verifier = Verifier(
        arguments=given,
        result=found.result,
        expected=found.expected,
        cpu=_settled(untouched, found.cpu_library, found.seconds),
        reference=_settled(right, found.reference_library, found.seconds),
        tolerance=tolerance,
        verify=verify if callable(verify) else None if basis.verified else False,
    )
    return run(pair_workload(name, verifier, basis, flops), contenders=contenders, **options)
