"""What `fairspeed.speedup` learns from calling its functions before the race."""

import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fairspeed.api.applied import Applied
from fairspeed.api.arrays import LIBRARIES, Library
from fairspeed.api.closeness import Expected
from fairspeed.api.dense import Dense
from fairspeed.api.forgetful import Forgetful
from fairspeed.api.isolation import restart_timeout
from fairspeed.api.packing import Packed
from fairspeed.api.patience import patience
from fairspeed.api.rounding import Rounding, distance, nudge_size, shake_size, shaken, wide
from fairspeed.errors import InputError
from fairspeed.model.records import CPU

_TRIALS = 2
_LEAST_PATIENCE = 2.0
_PATIENCE_IN_CALLS = 100
# TF32 moves a result by about 3e-4 of its size, and another order of float32 sums by far less than this.
_LEAST_TF32_EFFECT = 1e-5


def _called(code: Applied, library: Library, arrays: Sequence[Dense], source: str) -> Packed:
    restart_timeout()
    return code(library, arrays, source)


@dataclass(frozen=True)
class Function:
    """One that runs on the CPU. `libraries` are those whose arrays it may take, the likeliest first."""

    code: Applied
    libraries: Sequence[str]
    source: str
    # How long it took on the user's own inputs.
    seconds: float = 0

    def first_call(self) -> tuple[Self, Packed]:
        """Itself with only the library that works, and its result. Raises the likeliest library's error."""
        errors = []
        for name in self.libraries:
            try:
                library, start = LIBRARIES[CPU][name](), time.perf_counter()
                result = _called(self.code, library, self.code.arguments.arrays, self.source)
                return replace(self, libraries=[name], seconds=time.perf_counter() - start), result
            except InputError:
                raise
            except Exception as error:
                errors.append(error)
        raise errors[0]

    def __call__(self, arrays: Sequence[Dense]) -> Packed:
        """Raises TimeoutError if it takes far longer than its first call did."""
        with patience(max(_LEAST_PATIENCE, _PATIENCE_IN_CALLS * self.seconds)):
            return _called(self.code, LIBRARIES[CPU][self.libraries[0]](), arrays, self.source)

    def forgetful(self) -> Self:
        """One that no later call can teach anything. A PyTorch module is copied for each call as it is."""
        if self.code.may_hold_modules:
            return self
        return replace(self, code=replace(self.code, function=Forgetful(self.code.function)))

    def trial(self, arrays: Sequence[Dense], like: Packed, widen: bool = False) -> list[Dense] | None:
        """Its result on inputs that the user did not give, or None if it cannot take them."""
        library = LIBRARIES[CPU][self.libraries[0]]()
        code = self.code
        try:
            with warnings.catch_warnings(action="ignore"), library.in_float64() if widen else nullcontext():
                if widen:
                    arrays = [one.widened() for one in arrays]
                    halves = any(one.element == "float32" for one in arrays)
                    code = code.with_modules(lambda module: module.float() if halves else module.double())
                return like.arranged(replace(self, code=code)(arrays))
        except Exception:
            return None


def expectations(
    cpu: Function | None,
    arrays: Sequence[Dense],
    result: Packed,
    reference: Sequence[Dense] | None,
    tolerance: float | None,
) -> list[Expected]:
    """What each array of the result must be. `result` is the CPU function's on `arrays`, if there is one."""
    coarsest = max((one.epsilon for one in arrays), default=0)
    precise = result.arrays
    if cpu and any(one.widened() is not one for one in arrays):
        precise = cpu.trial(arrays, result, widen=True) or precise
    nudges, shakes = [], []
    if cpu and coarsest and tolerance is None and any(one.epsilon for one in result.arrays):
        for seed in range(_TRIALS):
            # Equal values can cancel exactly in one algorithm and not in another, so one nudge parts them.
            nearby = [shaken(one, nudge_size(one.epsilon), seed, keep_ties=seed > 0) for one in arrays]
            nudges.append(cpu.trial(nearby, result))
            size = shake_size(coarsest)
            shakes.append(cpu.trial([shaken(one, size, _TRIALS + seed) for one in arrays], result))
            if not (nudges[-1] or shakes[-1]):
                break
    elements = max(one.stored.size for one in arrays or result.arrays)

    def expect(i: int) -> Expected:
        name, plain, right = f"result{result.paths[i]}", result.arrays[i], (reference or precise)[i].values
        if tolerance is not None:
            exact = reference is None and not plain.epsilon
            return Expected.within(name, plain.values if exact else right, tolerance)
        found = Expected(name, right)
        if plain.epsilon:
            nudged = [trial[i].values for trial in nudges if trial]
            moved = [trial[i].values for trial in shakes if trial]
            seen = Rounding.of(precise[i].values, plain.values, nudged, moved, coarsest) if moved else None
            found = Expected.rounding(name, right, plain, max(plain.epsilon, coarsest), elements, seen)
        return found if precise is result.arrays else found.or_rounded(plain.values, precise[i].values)

    return [expect(i) for i in range(len(result.arrays))]


def arranged_reference(reference: Packed, like: Packed) -> list[Dense]:
    try:
        return like.arranged(reference)
    except ValueError as error:
        raise InputError(f"the CPU function and the reference return different things: {error}") from None


@dataclass(frozen=True)
class Study:
    """`result` is a sample, for its nesting, shapes and types. `expected` is empty without a default check.

    `cpu_library` is None if the CPU function gave no result. `seconds` is the longer of its first call and
    the reference's.
    """

    result: Packed
    expected: list[Expected] = field(default_factory=list)
    cpu_library: str | None = None
    reference_library: str | None = None
    seconds: float = 0


def study(
    cpu: Function | None, reference: Function | Packed | None, tolerance: float | None, checked: bool
) -> Study:
    """Without `cpu`, there must be a reference."""
    reference_library, arrays, seconds = None, [], 0.0
    if isinstance(reference, Function):
        settled, reference = reference.first_call()
        reference_library, arrays = settled.libraries[0], settled.code.arguments.arrays
        seconds = settled.seconds
    if cpu:
        cpu, result = cpu.first_call()
        arrays, seconds = cpu.code.arguments.arrays, max(seconds, cpu.seconds)
    else:
        assert reference is not None
        result = reference
    right = arranged_reference(reference, result) if reference else None
    expected = expectations(cpu, arrays, result, right, tolerance) if checked else []
    if any(np.isnan(one.values).all() for one in expected):
        raise InputError("a result of the reference is all NaN, so it cannot tell right from unwritten")
    return Study(result, expected, cpu.libraries[0] if cpu else None, reference_library, seconds)


def gpu_sample(code: Applied, make_library: Callable[[], Library]) -> Study:
    return Study(_called(code, make_library(), code.arguments.arrays, "the GPU function"))


def uses_tf32(code: Applied, make_library: Callable[[], Library]) -> bool | None:
    """Whether forbidding TF32 changes the answer. None if it is forbidden already, or the function fails."""

    def answer(library: Library) -> list[Any]:
        result = _called(code, library, code.arguments.arrays, "the GPU function")
        return [wide(one.values) for one in result.arrays if one.epsilon]

    def gap(ours: list[Any], theirs: list[Any]) -> float:
        pairs = zip(ours, theirs, strict=True)
        return max((distance(a, b).mean() / (distance(b, 0).mean() or 1) for a, b in pairs), default=0)

    try:
        library = make_library()
        if not library.allows_tf32():
            return None
        first, again = answer(library), answer(library)
        with library.without_tf32():
            return bool(gap(first, answer(library)) > max(_LEAST_TF32_EFFECT, 8 * gap(first, again)))
    except Exception:
        # Its row will show why.
        return None
