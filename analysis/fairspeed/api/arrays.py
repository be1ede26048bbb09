"""The array libraries that a contender can get its views in."""

import importlib
import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from fairspeed import _core
from fairspeed.api.buffers import Buffer
from fairspeed.api.failure import Skipped
from fairspeed.model.records import CPU

Array: TypeAlias = Any


class Library(ABC):
    name: str

    def __init__(self) -> None:
        try:
            self.module = importlib.import_module(self.name)
        except ModuleNotFoundError as missing:
            raise Skipped(f"its arrays are {self.name}'s, and {missing.name} is not installed") from None

    @abstractmethod
    def view(self, memory: _core.Memory, buffer: Buffer) -> Array: ...

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def is_plain(self, array: Array, like: Array) -> bool:
        """Its bytes are its values, in row-major order, on the device of `like`, and may be overwritten."""

    def own(self, value: object) -> Array:
        """As this library's array, without a copy if it can be. A lazy value is computed."""
        return self.module.asarray(value)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def _dtype(self, buffer: Buffer) -> Any:
        if buffer.element != buffer.dtype.name:
            raise Skipped(f'{self.name} has no {buffer.element}; use arrays="torch"')
        return buffer.dtype


class NumPy(Library):
    name = "numpy"

    def view(self, memory: _core.Memory, buffer: Buffer) -> Array:
        return np.frombuffer(memory, self._dtype(buffer)).reshape(buffer.shape)

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def is_plain(self, array: Array, like: Array) -> bool:
        return bool(array.flags.carray)


class CuPy(Library):
    name = "cupy"

    def view(self, memory: _core.Memory, buffer: Buffer) -> Array:
        if buffer.size == 0:
            return self.module.empty(buffer.shape, self._dtype(buffer))
        return self.module.from_dlpack(memory).view(self._dtype(buffer)).reshape(buffer.shape)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def is_plain(self, array: Array, like: Array) -> bool:
        return bool(array.flags.c_contiguous and array.data.device_id == like.data.device_id)


class Torch(Library):
    name = "torch"

    def view(self, memory: _core.Memory, buffer: Buffer) -> Array:
        dtype = getattr(self.module, buffer.element)
        return self.module.from_dlpack(memory).view(dtype).reshape(buffer.shape)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def is_plain(self, array: Array, like: Array) -> bool:
        lazy = array.is_conj() or array.is_neg()
        return bool(array.is_contiguous() and array.device == like.device and not lazy)

    def own(self, value: object) -> Array:
        tensor = self.module.as_tensor(value)
        return tensor.detach() if tensor.requires_grad else tensor

    def copy(self, array: Array) -> Array:
        return array.clone()


# By device; the first is the default.
LIBRARIES: dict[str, dict[str, type[Library]]] = {
    CPU: {"numpy": NumPy, "torch": Torch},
    "cuda": {"cupy": CuPy, "torch": Torch},
}
_ARRAYS_OF = {"triton": "torch", "cupyx": "cupy", "scipy": "numpy"}


def _packages(code: object) -> Iterator[str]:
    """The top-level packages that the code is from, and those whose names it uses."""
    if isinstance(code, partial):
        code = code.func
    things = [code, *(type(code).__mro__[1:])]
    for function in vars(code).values() if inspect.isclass(code) else [code]:
        if inspect.isfunction(function) or inspect.ismethod(function):
            names = inspect.getclosurevars(function)
            yield from names.unbound  # Such as those that it imports itself.
            things += [*names.nonlocals.values(), *names.globals.values()]
    for thing in things:
        origins = [thing.__name__] if isinstance(thing, ModuleType) else [type(thing).__module__]
        origins.append(str(getattr(thing, "__module__", "")))
        yield from (origin.partition(".")[0] for origin in origins)


def library_for(code: Callable[..., object], device: str) -> str:
    """The one that the code uses. Failing that, NumPy on the CPU, and on a GPU the one that is imported."""
    choices = list(LIBRARIES[device])
    used = {_ARRAYS_OF.get(package, package) for package in _packages(code)}
    return max(choices, key=lambda name: (name in used, name in sys.modules))
