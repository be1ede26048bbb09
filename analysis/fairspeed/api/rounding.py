"""How far rounding can move each element of a result, found by trying the CPU function on nearby inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from fairspeed.api.dense import Array, Dense

# A shake is this many roundings large, and its effect is divided by as much. So a jump, such as an
# eigenvector's change of sign, earns only a sliver of its size.
_SHAKE = 4096
_LARGEST_SHAKE = 1 / 16
# A stable algorithm gives the exact answer to inputs that are some roundings off: a nudge.
_NUDGE = 32
# A few trials give only the order of an error, so they are multiplied by these.
_SLOPE_MARGIN = 32
_ERROR_MARGIN = 8
# Past this share of an element's size plus the mean size, a difference is a jump, and no rounding.
_JUMP = 0.1
_MOST_CREDIT = 0.25
_ALL_ROUNDING = 1000
HALF_PRECISION = 1e-4


def shake_size(epsilon: float) -> float:
    return min(_SHAKE * epsilon, _LARGEST_SHAKE)


def nudge_size(epsilon: float) -> float:
    """Half precision makes its sums in float32, and rounds only once."""
    return epsilon * (_NUDGE if epsilon < HALF_PRECISION else 1)


def shaken(dense: Dense, size: float, seed: int, keep_ties: bool = True) -> Dense:
    """Each value changed by up to `size` of itself. With `keep_ties`, a symmetric matrix stays so."""
    if not dense.epsilon:
        return dense
    values = dense.values.reshape(-1)
    told_apart_by = np.abs(values) if keep_ties else np.arange(values.size)
    keys = told_apart_by.astype(np.float64).view(np.uint64) + np.uint64(seed)
    for shift in (32, 29):
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(shift)
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    factors = 1 + size * keys.view(np.int64) / 2.0**63
    with np.errstate(all="ignore"):
        return dense.holding((values * factors).reshape(dense.stored.shape))


def wide(array: Array) -> Array:
    """Flat, and in at least float64."""
    return array.reshape(-1).astype(np.result_type(array.dtype, np.float64), copy=False)


def distance(one: Array, other: Array) -> Array:
    """0 where either is not finite."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(np.abs(wide(one) - other), copy=False, posinf=0)


def mean_of(sizes: Array) -> float:
    # In units of the largest, nothing overflows.
    unit = float(sizes.max()) or 1.0
    return float((sizes / unit).mean()) * unit


def _pooled(values: Array, sizes: Array) -> Array:
    """A few trials can leave an element quiet by chance, so it gets at least the mean of its binade."""
    powers = np.frexp(sizes)[1]
    groups = np.where(sizes > 0, powers - powers.min() + 1, 0)
    means = np.bincount(groups, values.astype(float, copy=False)) / np.maximum(np.bincount(groups), 1)
    return np.maximum(values, means[groups])


@dataclass(frozen=True)
class Rounding:
    """For each element: the `noise` that was seen, and the difference that it would explain, as `credit`."""

    noise: Array
    credit: Array

    @classmethod
    def of(
        cls, precise: Array, plain: Array, nudges: Sequence[Array], shakes: Sequence[Array], epsilon: float
    ) -> Self:
        """All but `precise` are results in the function's own precision: on the inputs themselves, and on
        inputs that were changed by `nudge_size` and by `shake_size`."""
        precise = wide(precise)
        sizes = distance(precise, 0)
        scale = sizes + mean_of(sizes)
        nothing = np.zeros_like(sizes)
        moved = reduce(np.maximum, (distance(one, precise) for one in shakes), nothing)
        # Where a far larger shake moves an element far more, even an error of its whole size is rounding.
        smooth = moved / 16
        # So it is where more precision leaves next to nothing of the whole result, as of a residual.
        if mean_of(distance(plain, precise)) > _ALL_ROUNDING * mean_of(sizes):
            smooth = np.full_like(sizes, np.inf)
        largest = np.maximum(_JUMP * scale, smooth)

        def error(result: Array) -> Array:
            off = distance(result, precise)
            return np.where(off <= largest, off, 0)

        own, nudged = error(plain), reduce(np.maximum, map(error, nudges), nothing)
        roundings = shake_size(epsilon) / epsilon
        slope = moved / roundings
        noise = np.maximum(np.maximum(slope, own), nudged * (epsilon / nudge_size(epsilon)))
        credit = np.minimum(_ERROR_MARGIN * np.maximum(own, nudged), np.maximum(_MOST_CREDIT * scale, smooth))
        credit = np.maximum(credit, min(_SLOPE_MARGIN, roundings / 8) * slope)
        return cls(_pooled(noise, sizes), _pooled(credit, sizes))
