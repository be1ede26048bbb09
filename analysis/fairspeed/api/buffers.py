"""Buffers as a Python workload declares them, and as the harness describes them."""

import math
import operator
from collections.abc import Sequence
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from fairspeed import _core
from fairspeed.errors import InputError

# The harness's name, dtype, role, shape, and the output that counts the rows.
Spec: TypeAlias = tuple[str, str, str, list[int], str]

# The harness's name for each element type that it has, by the name in the array libraries.
_HARNESS_NAMES = {element: name for name, _, element in _core.ELEMENTS}
_NUMPY_NAMES = {np.dtype(code).name for code in np.typecodes["All"]}
_HARNESS_RANKS = range(1, 5)
_MOST_BYTES = 2**56


def short_name(dtype: np.dtype[np.generic]) -> str:
    """As "f32", or "c64" for two of them."""
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


class Buffer:
    """A dense row-major array of booleans or numbers, which the harness allocates.

    `element` names the type. It differs from `dtype` where NumPy lacks that type, as it does bfloat16.
    """

    role: ClassVar[str]
    counted_by = ""

    def __init__(self, dtype: DTypeLike, shape: int | Sequence[int]) -> None:
        self.dtype = np.dtype(dtype).newbyteorder("=")
        self.element = self.dtype.name
        self.shape = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        if self.dtype.kind not in "biufc":
            raise InputError(f"a buffer holds booleans or numbers, not {self.dtype}")
        self.size = math.prod(self.shape)
        self.bytes = self.size * self.dtype.itemsize
        if min(self.shape, default=0) < 0 or self.bytes > _MOST_BYTES:
            raise InputError(f"a buffer of shape {self.shape} is outside the limits of 0 to 2^56 bytes")

    @property
    def read(self) -> bool:
        return self.role != "output"

    @property
    def written(self) -> bool:
        return self.role in ("output", "inout")

    def spec(self, name: str) -> Spec:
        """Where the harness lacks the dtype or the rank, it gets rows of bytes."""
        dtype, shape = _HARNESS_NAMES.get(self.element), self.shape or (1,)
        if dtype is None or len(shape) not in _HARNESS_RANKS:
            dtype, shape = "u8", (shape[0], math.prod(shape[1:]) * self.dtype.itemsize)
        return name, dtype, self.role, list(shape), self.counted_by


class Constant(Buffer):
    """Loaded once, and all that set-up sees."""

    role = "constant"


class Input(Buffer):
    """Read-only, and uploaded on every call when copies are counted."""

    role = "input"


class InOut(Buffer):
    """Restored before every call."""

    role = "inout"


class Output(Buffer):
    """Poisoned before every call.

    With `counted_by`, the shape is a capacity, and that output, one uint32 or uint64, says how many leading
    rows were produced. Only those are downloaded.
    """

    role = "output"

    def __init__(self, dtype: DTypeLike, shape: int | Sequence[int], counted_by: str = "") -> None:
        super().__init__(dtype, shape)
        self.counted_by = counted_by


def from_specs(specs: Sequence[Spec]) -> dict[str, Buffer]:
    kinds = {kind.role: kind for kind in (Constant, Input, InOut, Output)}
    elements = {name: (size, element) for name, size, element in _core.ELEMENTS}
    buffers: dict[str, Buffer] = {}
    for name, dtype, role, shape, counted_by in specs:
        size, element = elements[dtype]
        buffers[name] = kinds[role](element if element in _NUMPY_NAMES else f"u{size}", shape)
        buffers[name].element = element
        buffers[name].counted_by = counted_by
    return buffers
