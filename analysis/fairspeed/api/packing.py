"""The arguments or the result of a function, taken apart into arrays and put together again."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fairspeed.api.arrays import Library, NumPy
from fairspeed.api.dense import Array, Dense, holds_numbers, is_a, library_holding
from fairspeed.api.nesting import mapped, paired
from fairspeed.api.sparse import Sparse, is_sparse, on_host
from fairspeed.errors import InputError


@dataclass(frozen=True)
class Slot:
    """Stands for the array at `place`, or for a sparse matrix made of the three from there on."""

    place: int
    sparse: Sparse | None = None
    requires_grad: bool = False


def _is_list_of_numbers(value: object) -> bool:
    if not isinstance(value, list) or not value:
        return False
    if all(isinstance(one, numbers.Number) for one in value):
        return True
    return all(_is_list_of_numbers(one) and np.shape(one) == np.shape(value[0]) for one in value)


@dataclass
class Packed:
    """`pattern` is the nest with a Slot for each array. `libraries` are those that the arrays came from."""

    pattern: Any = None
    arrays: list[Dense] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    libraries: set[str] = field(default_factory=set)

    @classmethod
    def of_arguments(cls, arguments: tuple[object, ...]) -> Self:
        """Arrays of numbers and sparse matrices are packed. Where there are none, lists of numbers are."""
        packed = cls()

        def visit(value: Any, path: str) -> object:
            if is_a(value, "torch.nn", "Module"):
                packed.libraries.add("torch")
            library = library_holding(value)
            is_array = library and holds_numbers(value) and not np.ma.is_masked(value)
            if is_sparse(value) or (is_array and (library != "numpy" or value.ndim > 0)):
                return packed._add(value, path, "arguments")
            return value

        def visit_lists(value: Any, path: str) -> object:
            return packed._add(value, path, "arguments") if _is_list_of_numbers(value) else value

        packed.pattern = mapped(arguments, visit)
        if not packed.arrays:
            packed.pattern = mapped(arguments, visit_lists)
        return packed

    @classmethod
    def of_result(cls, result: object, source: str) -> Self:
        """Everything is packed but None and texts."""
        packed = cls()

        def visit(value: Any, path: str) -> object:
            plain = value is None or isinstance(value, str | tuple | list | dict)
            if plain and not _is_list_of_numbers(value):
                return value
            if is_sparse(value) and value.format != "csc":
                value = value.tocsr()
            return packed._add(value, path, f"{source}'s result")

        packed.pattern = mapped(result, visit)
        if not packed.arrays:
            raise InputError(f"{source} must return its result; for work in place, write a Workload")
        return packed

    def _add(self, value: Any, path: str, whole: str) -> Slot:
        what, library = whole + path, library_holding(value)
        if library == "torch" and str(value.layout) != "torch.strided":
            raise InputError(f"{what} is a sparse tensor; use a SciPy sparse matrix in its place")
        slot = Slot(len(self.arrays), requires_grad=library == "torch" and value.requires_grad)
        parts = {"": value}
        if is_sparse(value):
            matrix = on_host(value)
            slot = replace(slot, sparse=(sparse := Sparse.of(matrix)))
            parts = {f".{name}": getattr(matrix, name) for name in sparse.parts}
        for name, part in parts.items():
            dense = Dense.of(part)
            if not holds_numbers(dense.stored) or np.ma.is_masked(part):
                raise InputError(
                    f"{what} must be numbers, plain arrays of them or sparse matrices, "
                    f"and is a {type(value).__name__} of dtype {dense.stored.dtype}"
                )
            if dense.stored.size == 0:
                raise InputError(f"{what} is empty")
            self.arrays.append(dense)
            self.paths.append(path + name)
        self.libraries.add(library or "numpy")
        return slot

    def with_arrays(self, stored: Sequence[Array]) -> Self:
        pairs = zip(stored, self.arrays, strict=True)
        return replace(self, arrays=[Dense(array, old.element) for array, old in pairs])

    def unpacked(self, library: Library, arrays: Sequence[Array]) -> Any:
        """The nest around these arrays of the library's, none of which is read or copied."""

        def visit(slot: object, _: str) -> object:
            if not isinstance(slot, Slot):
                return slot
            if slot.sparse:
                return library.sparse(slot.sparse, arrays[slot.place : slot.place + 3])
            return library.tracked(arrays[slot.place]) if slot.requires_grad else arrays[slot.place]

        return mapped(self.pattern, visit)

    def in_numpy(self) -> Any:
        """With scalars for the arrays that have no axes, and sparse matrices that are safe to use."""
        for matrix in self._matrices():
            if matrix.format != "coo":
                matrix.check_format(full_check=True)
        return self.unpacked(NumPy(), [one.values[()] for one in self.arrays])

    def _matrices(self) -> list[Any]:
        slots = [slot for slot, _ in paired(self.pattern, self.pattern) if isinstance(slot, Slot)]
        stored = [one.stored for one in self.arrays]
        return [NumPy().sparse(s.sparse, stored[s.place : s.place + 3]) for s in slots if s.sparse]

    def split(self, result: object) -> tuple[list[Any], bool]:
        """The arrays of a result that is nested as this one is, and whether finding them took no work."""
        arrays, free = [], True
        for slot, value in paired(self.pattern, result):
            if not isinstance(slot, Slot):
                if not isinstance(value, type(slot)) or value != slot:
                    raise ValueError(f"it must return {slot!r} where it returned {value!r}")
            elif slot.sparse is None:
                arrays.append(value)
            elif is_sparse(value):
                free &= value.format == slot.sparse.format
                matrix = value.asformat(slot.sparse.format)
                arrays += [getattr(matrix, name) for name in slot.sparse.parts]
            else:
                raise ValueError(f"it must return a sparse matrix where it returned a {type(value).__name__}")
        return arrays, free

    def arranged(self, other: "Packed") -> list[Dense]:
        """The arrays of another result, in this one's order. Raises ValueError unless the shapes agree."""
        arrays: list[Dense] = []
        for slot, theirs in paired(self.pattern, other.pattern):
            if isinstance(slot, Slot) and isinstance(theirs, Slot):
                arrays += other.arrays[theirs.place : theirs.place + (3 if theirs.sparse else 1)]
        ours, wanted = ([one.stored.shape for one in side] for side in (self.arrays, arrays))
        if ours != wanted:
            raise ValueError(f"the shapes are {ours} and {wanted}")
        return arrays

    def in_order(self) -> Self:
        """With the entries of each sparse row sorted, which libraries differ in."""
        return self.of_result(self.in_numpy(), "the function") if self._matrices() else self
