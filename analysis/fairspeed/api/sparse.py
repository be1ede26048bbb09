"""Sparse matrices, which travel as three dense arrays."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

_COMPRESSED = ("data", "indices", "indptr")
_PARTS = {"csr": _COMPRESSED, "csc": _COMPRESSED, "coo": ("data", "row", "col")}
_MODULES = ("scipy.sparse", "cupyx.scipy.sparse")


def is_sparse(value: object) -> bool:
    return any(name in sys.modules and sys.modules[name].issparse(value) for name in _MODULES)


def on_host(matrix: Any) -> Any:
    """A SciPy copy, sorted and without duplicates. A format that the GPU libraries lack becomes CSR."""
    if type(matrix).__module__.startswith("cupyx"):
        matrix = matrix.get()
    matrix = matrix.asformat(matrix.format if matrix.format in _PARTS else "csr").copy()
    matrix.sum_duplicates()
    # cuSPARSE takes 32-bit indices.
    if max(matrix.nnz, *matrix.shape) < 2**31:
        first, second = (getattr(matrix, name).astype(np.int32) for name in _PARTS[matrix.format][1:])
        parts = (matrix.data, (first, second)) if matrix.format == "coo" else (matrix.data, first, second)
        matrix = type(matrix)(parts, shape=matrix.shape)
    return matrix


@dataclass(frozen=True)
class Sparse:
    """`kind` is SciPy's class, since `*` means one thing for a csr_matrix and another for a csr_array."""

    kind: str
    format: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, matrix: Any) -> Self:
        return cls(type(matrix).__name__, matrix.format, tuple(matrix.shape))

    @property
    def parts(self) -> tuple[str, ...]:
        return _PARTS[self.format]

    def around(self, module: ModuleType, arrays: Sequence[Any]) -> Any:
        """A matrix of SciPy's or CuPy's. Their constructors would read the arrays, and might copy them."""
        kind = getattr(module, self.kind, None) or getattr(module, f"{self.format}_matrix")
        matrix = kind(self.shape, dtype=arrays[0].dtype)
        for name, array in zip(self.parts, arrays, strict=True):
            setattr(matrix, name, array)
        return matrix
