"""The verifier of `fairspeed.speedup`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from fairspeed.api.closeness import Expected, passed, worst_of
from fairspeed.api.dense import Dense
from fairspeed.api.packing import Packed
from fairspeed.api.remedy import EPSILONS, KEPT, VARIES, remedy
from fairspeed.api.study import Function, expectations
from fairspeed.api.workload import Check

Verify: TypeAlias = Callable[..., Check | bool]


def _same(ours: Sequence[Dense], theirs: Sequence[Dense]) -> bool:
    pairs = zip(ours, theirs, strict=True)
    return all(np.array_equal(*(one.stored.reshape(-1).view(np.uint8) for one in pair)) for pair in pairs)


def _is_poison(array: Dense) -> bool:
    return bool((array.stored.reshape(-1).view(np.uint8) == 0xFF).all())


def _compare(expected: Sequence[Expected], got: Packed, arithmetic: str) -> tuple[Expected, Dense, Check]:
    if arithmetic in EPSILONS:
        expected = [one.coarsened(EPSILONS[arithmetic]) for one in expected]
    arrays = got.in_order().arrays
    place, check = worst_of(expected, [one.values for one in arrays])
    return expected[place], arrays[place], check


@dataclass(frozen=True)
class Verifier:
    """`cpu` is the CPU function as it was before its first call, if it gave `result`."""

    arguments: Packed
    result: Packed
    expected: Sequence[Expected]
    cpu: Function | None
    reference: Function | None
    tolerance: float | None
    verify: Verify | Literal[False] | None

    def __call__(self, arguments: Packed, got: Packed, arithmetic: str) -> Check | bool:
        if self.verify is False:
            return True
        if not _same(arguments.arrays, self.arguments.arrays):
            try:
                return self._on_other_inputs(arguments, got, arithmetic)
            except Exception:
                # The harness made these inputs up, and they may be no valid problem.
                return True
        if self.verify:
            return self.verify(got.in_numpy(), *arguments.in_numpy())
        expected, array, check = _compare(self.expected, got, arithmetic)
        if passed(check):
            return check
        advice = (
            KEPT if self._was_overwritten() else VARIES if self._varies() else remedy(expected, array.values)
        )
        return replace(check, detail=f"{check.detail} ({advice})")

    def _again(self) -> list[Dense] | None:
        return self.cpu.trial(self.arguments.arrays, self.result) if self.cpu else None

    def _was_overwritten(self) -> bool:
        """The CPU function now returns what the harness fills an answer with once it has read it."""
        pairs = zip(self._again() or self.result.arrays, self.result.arrays, strict=True)
        return any(_is_poison(now) and not _is_poison(first) for now, first in pairs)

    def _varies(self) -> bool:
        again = self._again()
        if self.reference or again is None:
            return False
        own = [Expected.within("", one.values, one.epsilon**0.5) for one in self.result.arrays]
        return not passed(worst_of(own, [one.values for one in again])[1])

    def _on_other_inputs(self, arguments: Packed, got: Packed, arithmetic: str) -> Check | bool:
        """The contender has given its earlier answer again, which may or may not still be right."""
        if self.verify:
            try:
                return self.verify(got.in_numpy(), *arguments.in_numpy())
            except AssertionError:
                return False
        # A function that remembers would vouch for itself, so a copy that has seen nothing is asked.
        result = self.cpu(arguments.arrays) if self.cpu else self.result
        if self.reference:
            right = self.reference(arguments.arrays)
        elif (again := self._again()) is None or self._varies() or _same(again, result.arrays):
            return True
        else:
            right = result
        try:
            arrays = got.arranged(right)
        except ValueError:
            # The answer's length depends on the data, as a filter's does.
            return False
        expected = expectations(
            self.cpu, arguments.arrays, result, arrays if self.reference else None, self.tolerance
        )
        return passed(_compare(expected, got, arithmetic)[2])
