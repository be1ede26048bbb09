"""Arrays that a contender returns in place of writing into its outputs."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from fairspeed.api.arrays import Library
from fairspeed.api.buffers import Buffer
from fairspeed.api.dense import Array
from fairspeed.api.packing import Packed

_SCALARS = (np.generic, int, float, complex)


class Returned:
    """Takes an array as it lies if it has the buffer's dtype and layout, and else converts it on the clock.

    Looking at an array takes microseconds. So once a result has needed no conversion, later ones are looked
    at when the harness asks for their addresses.
    """

    def __init__(
        self,
        library: Library,
        buffers: Mapping[str, Buffer],
        views: Mapping[str, Array],
        names: Sequence[str],
        nesting: Packed | None,
    ) -> None:
        """Without `nesting`, a result is one array or a tuple of them."""
        self._nesting = nesting
        self._library = library
        self._buffers = buffers
        self._views = views
        self._names = names
        starts = {name: library.address(view) for name, view in views.items()}
        self._spans = {name: range(start, start + buffers[name].bytes) for name, start in starts.items()}
        self._as_it_lies = False
        self._waiting: object = None
        self._held: dict[str, Array] = {}

    def take(self, result: object) -> None:
        if self._as_it_lies:
            self._waiting = result
        else:
            self._as_it_lies = self._place_all(result)

    def addresses(self) -> dict[int, int]:
        """Of the outputs that are not in the harness's memory, by their place among the buffers."""
        waiting, self._waiting = self._waiting, None
        if waiting is not None and not self._place_all(waiting):
            raise ValueError("it returned another dtype or layout than before")
        places = list(self._buffers)
        return {places.index(name): self._library.address(array) for name, array in self._held.items()}

    def release(self) -> None:
        self._held.clear()

    def _place_all(self, result: Array) -> bool:
        """True if that took no work."""
        several = isinstance(result, tuple) or (isinstance(result, list) and len(self._names) > 1)
        values, free = (
            self._nesting.split(result) if self._nesting else (result if several else [result], True)
        )
        if len(values) != len(self._names):
            raise ValueError(f"it must return ({', '.join(self._names)}), but returned {len(values)} values")
        for name, value in zip(self._names, values, strict=True):
            in_place = self._place(name, self._library.own(value))
            free &= isinstance(value, _SCALARS) or (in_place and isinstance(value, type(self._views[name])))
        return free

    def _place(self, name: str, array: Array) -> bool:
        """True if it needed no copy."""
        library, buffer, view = self._library, self._buffers[name], self._views[name]
        size = math.prod(array.shape)
        if size != buffer.size and not (buffer.counted_by and size < buffer.size):
            raise ValueError(f"it returned the shape {tuple(array.shape)} for '{name}', not {buffer.shape}")
        fits = size == buffer.size and array.dtype == view.dtype and library.is_plain(array, view)
        address = library.address(array)
        if fits and address == self._spans[name].start:
            return True
        # A view of a buffer, such as a transpose, is work that has not been done yet.
        if size and any(address in span for span in self._spans.values()):
            self._place(name, library.copy(array))
            return False
        placed = array if fits else library.written(view, array, size)
        if placed is not view:
            self._held[name] = placed
        return bool(fits)
