"""An array of any library, as plain bytes in host memory."""

import sys
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from fairspeed.api.buffers import Buffer

Array: TypeAlias = Any
_Kind = TypeVar("_Kind", bound=Buffer)

BFLOAT16 = "bfloat16"
_ARRAY_CLASSES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray", "jax": "Array"}


def is_a(value: object, module: str, name: str) -> bool:
    """Without importing the module: nothing can be of its classes before that has happened."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def library_holding(value: object) -> str | None:
    return next((library for library, name in _ARRAY_CLASSES.items() if is_a(value, library, name)), None)


def holds_numbers(array: Array) -> bool:
    if library_holding(array) == "torch":
        return True
    dtype = array.dtype
    return isinstance(dtype, np.dtype) and (dtype.kind in "biufc" or dtype.name == BFLOAT16)


@dataclass(frozen=True, eq=False)
class Dense:
    """`stored` is row-major. It holds bfloat16, which NumPy lacks, as uint16."""

    stored: Array
    element: str

    @classmethod
    def of(cls, value: Array) -> Self:
        """A copy, whatever the device, strides and byte order were."""
        library = library_holding(value)
        if library == "torch":
            torch = sys.modules["torch"]
            if value.dtype == torch.bfloat16:
                return cls(cls.of(value.detach().view(torch.int16)).stored.view(np.uint16), BFLOAT16)
            value = value.numpy(force=True)
        array = np.asarray(value.get() if library == "cupy" else value)
        if array.dtype.name == BFLOAT16:
            return cls(np.array(array.view(np.uint16), order="C"), BFLOAT16)
        return cls(np.array(array, array.dtype.newbyteorder("="), order="C"), array.dtype.name)

    @property
    def values(self) -> Array:
        """For NumPy to compute with: bfloat16 comes as float32."""
        if self.element != BFLOAT16:
            return self.stored
        return (self.stored.reshape(-1).astype(np.uint32) << 16).view(np.float32).reshape(self.stored.shape)

    @property
    def epsilon(self) -> float:
        """0 for integers and booleans."""
        if self.element == BFLOAT16:
            return 2.0**-7
        return float(np.finfo(self.stored.dtype).eps) if self.stored.dtype.kind in "fc" else 0.0

    def holding(self, values: Array) -> Self:
        """Those values, rounded to this element type."""
        if self.element != BFLOAT16:
            return type(self)(np.asarray(values, self.stored.dtype), self.element)
        bits = np.asarray(values, np.float32).reshape(-1).view(np.uint32)
        return type(self)(((bits + 0x8000) >> 16).astype(np.uint16).reshape(self.stored.shape), BFLOAT16)

    def widened(self) -> Self:
        """In the next precision, if there is one."""
        if not self.epsilon:
            return self
        wide = np.float32 if self.stored.itemsize == 2 else np.result_type(self.stored.dtype, np.float64)
        return self if wide == self.stored.dtype else self.of(self.values.astype(wide))

    def buffer(self, kind: type[_Kind]) -> _Kind:
        buffer = kind(self.stored.dtype, self.stored.shape)
        buffer.element = self.element
        return buffer
