"""The default check of `fairspeed.speedup`: every element against a reference."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairspeed.api.dense import Array, Dense
from fairspeed.api.rounding import HALF_PRECISION, Rounding, distance, mean_of, wide
from fairspeed.api.workload import Check

# Roundings for each level of a tree sum. It lets a blocked float32 product pass, and one in TF32 fail.
_ROUNDINGS = 32
_PIECE = 1 << 20
# Another order of summation can be this much noisier than the CPU function was seen to be. Half precision
# has no room for that, and its sums are made in float32.
_OTHER_ORDER = 2**14
_OTHER_ORDER_IN_HALF = 16


def default_tolerance(epsilon: float, elements: int) -> float:
    """Grows with the depth of a sum over all elements, but always asks for half of the digits."""
    return min(_ROUNDINGS * max(math.log2(elements), 1) * epsilon, math.sqrt(epsilon))


def _errors(got: Array, expected: Array, scale: Array) -> Array:
    """Where the reference is infinite or NaN, the answer must be the same."""
    ours, theirs = wide(got), wide(expected)
    with np.errstate(all="ignore"):
        errors = np.abs(ours - theirs) / scale
    errors[np.isnan(errors)] = math.inf
    errors[(ours == theirs) | (np.isnan(ours) & np.isnan(theirs))] = 0
    return errors


@dataclass(frozen=True)
class Expected:
    """One array of the result. An element's error is its difference over its `scale`; without one, it must be
    exact. An element that fails may still match `rounded`, the CPU function's own answer."""

    name: str
    values: Array
    scale: Array | None = None
    tolerance: float = 0
    rounded: Array | None = None

    @classmethod
    def within(cls, name: str, values: Array, tolerance: float) -> Self:
        """An element's scale is its own size plus the mean size."""
        sizes = distance(values, 0)
        return cls(name, values, sizes + (mean_of(sizes) or np.finfo(float).tiny), tolerance)

    @classmethod
    def rounding(
        cls, name: str, values: Array, like: Dense, epsilon: float, elements: int, seen: Rounding | None
    ) -> Self:
        """An element's scale is its own size, plus what its rounding was seen to call for."""
        tolerance = default_tolerance(epsilon, elements)
        if seen is None or not seen.noise.any():
            return cls.within(name, values, tolerance)
        sizes = distance(values, 0)
        half = epsilon > HALF_PRECISION
        # A zero shows no noise, though a threshold may have made it of something noisy.
        quiet = np.quantile(seen.noise[seen.noise > 0], 0.1)
        noise = np.maximum(seen.noise, quiet * (half | (sizes == 0)))
        # A GPU may flush what is below the normal range to zero.
        limits = np.finfo(like.values.dtype)
        credit = seen.credit + float(limits.smallest_subnormal if like.element == "float16" else limits.tiny)
        with np.errstate(over="ignore"):
            other_order = (_OTHER_ORDER_IN_HALF if half else _OTHER_ORDER) * noise / tolerance
            scale = sizes + np.minimum(mean_of(sizes), other_order) + credit / tolerance
        return cls(name, values, np.minimum(scale, np.finfo(float).max), tolerance)

    def or_rounded(self, plain: Array, precise: Array) -> Self:
        """Also accepts the CPU function's answer, wherever more precision makes that function right."""
        if self.scale is None:
            right = precise == self.values
        else:
            right = (_errors(precise, self.values, self.scale) <= self.tolerance).reshape(precise.shape)
        return replace(self, rounded=np.where(right, plain, self.values))

    def coarsened(self, epsilon: float) -> Self:
        """For a contender that declares an arithmetic of that precision."""
        if self.scale is None:
            return self
        coarse = self.within(self.name, self.values, max(math.sqrt(epsilon), self.tolerance))
        scale = np.maximum(np.asarray(coarse.scale), self.scale * (self.tolerance / coarse.tolerance))
        return replace(self, scale=scale, tolerance=coarse.tolerance)

    @property
    def is_lost_in_rounding(self) -> bool:
        """It is not all zeros, and yet zeros would pass."""
        return bool(self.values.any()) and passed(self.check(np.zeros_like(self.values)))

    def check(self, got: Array) -> Check:
        if self.scale is None:
            return self._check_equal(got)
        worst, place = 0.0, 0
        flat = [None if one is None else one.reshape(-1) for one in (got, self.values, self.rounded)]
        for start in range(0, got.size, _PIECE):
            piece = slice(start, start + _PIECE)
            ours, theirs, rounded = (None if one is None else one[piece] for one in flat)
            errors = _errors(ours, theirs, self.scale[piece])
            if rounded is not None and errors.max() > self.tolerance:
                second = _errors(ours, rounded, self.scale[piece])
                errors[(errors > self.tolerance) & (second <= self.tolerance)] = self.tolerance
            if errors.max() > worst:
                worst, place = float(errors.max()), start + int(errors.argmax())
        return Check(worst, self.tolerance, self._mismatch(got, place))

    def _check_equal(self, got: Array) -> Check:
        # As bytes, a poisoned boolean is neither true nor false.
        ours = got.view(np.uint8) if got.dtype == bool else got
        differs = ours != self.values
        if self.rounded is not None:
            differs &= ours != self.rounded
        wrong = int(np.count_nonzero(differs))
        return Check(wrong, 0, self._mismatch(got, int(np.argmax(differs))) if wrong else "")

    def _mismatch(self, got: Array, flat: int) -> str:
        index = ", ".join(map(str, np.unravel_index(flat, got.shape)))
        return f"{self.name}{f'[{index}]' * bool(index)} is {got.flat[flat]}, not {self.values.flat[flat]}"


def passed(check: Check) -> bool:
    return check.error <= check.tolerance


def worst_of(expected: Sequence[Expected], got: Sequence[Array]) -> tuple[int, Check]:
    """The place of the array that does worst, and its check."""
    checks = [one.check(array) for one, array in zip(expected, got, strict=True)]
    return max(enumerate(checks), key=lambda found: (not passed(found[1]), found[1].error))
