"""The array libraries that a contender can get its views in."""

import importlib
import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from types import ModuleType
from typing import Any

import numpy as np

from fairspeed import _core
from fairspeed.api import switches
from fairspeed.api.buffers import Buffer
from fairspeed.api.dense import BFLOAT16, Array, Dense
from fairspeed.api.failure import Skipped
from fairspeed.api.sparse import Sparse
from fairspeed.model.records import CPU

# DLPack's code for each kind of element.
_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, BFLOAT16: 4, "c": 5, "b": 6}


class Library(ABC):
    """One library on one device. `place` names that device as PyTorch does."""

    name: str
    # It takes an array to be constant, so each call needs new views.
    caches_values = False

    def __init__(self, device: str = CPU, index: int = 0) -> None:
        self.place = device if device == CPU else f"{device}:{index}"
        self._index = index
        try:
            self.module = importlib.import_module(self.name)
        except ModuleNotFoundError as missing:
            raise Skipped(f"its arrays are {self.name}'s, and {missing.name} is not installed") from None

    @abstractmethod
    def view(self, memory: _core.Memory, buffer: Buffer) -> Array: ...

    @abstractmethod
    def from_host(self, dense: Dense) -> Array:
        """A copy."""

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def is_plain(self, array: Array, like: Array) -> bool:
        """Its bytes are its values, in row-major order, on the device of `like`, and may be overwritten."""

    @abstractmethod
    def sparse(self, sparse: Sparse, arrays: Sequence[Array]) -> Any:
        """A matrix that uses the arrays where they lie."""

    def own(self, value: object) -> Array:
        """As this library's array, without a copy if it can be. A lazy value is computed."""
        return self.module.asarray(value)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def written(self, view: Array, array: Array, size: int) -> Array:
        """The view, with the array's elements as its first. A library that cannot write makes a new one."""
        if array.shape == view.shape:
            view[...] = array
        else:
            view.reshape(-1)[:size] = array.reshape(-1)
        return view

    def tracked(self, array: Array) -> Array:
        """For an argument whose gradient is wanted."""
        return array

    def awaited(self, call: Callable[[], Any]) -> Callable[[], Any]:
        """The call, for the harness to time. That waits for a GPU, but not for a library's own threads."""
        return call

    def in_float64(self) -> AbstractContextManager[None]:
        return nullcontext()

    def allows_tf32(self) -> bool:
        return bool(switches.against_tf32(self.name))

    def without_tf32(self) -> AbstractContextManager[None]:
        return switches.changed(switches.against_tf32(self.name))

    def _dtype(self, element: str) -> Any:
        if element != BFLOAT16:
            return np.dtype(element)
        try:
            return np.dtype(importlib.import_module("ml_dtypes").bfloat16)
        except ModuleNotFoundError:
            raise Skipped(f'{self.name} has no {element}; install ml_dtypes, or use arrays="torch"') from None

    def _only_csr(self, sparse: Sparse) -> None:
        if sparse.format != "csr":
            raise Skipped(f"{self.name} gets sparse matrices only as CSR; pass matrix.tocsr()")


class NumPy(Library):
    name = "numpy"

    def view(self, memory: _core.Memory, buffer: Buffer) -> Array:
        return np.frombuffer(memory, self._dtype(buffer.element)).reshape(buffer.shape)

    def from_host(self, dense: Dense) -> Array:
        return dense.stored.view(self._dtype(dense.element)).copy()

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def is_plain(self, array: Array, like: Array) -> bool:
        return bool(array.flags.carray)

    def sparse(self, sparse: Sparse, arrays: Sequence[Array]) -> Any:
        return sparse.around(importlib.import_module("scipy.sparse"), arrays)


class CuPy(Library):
    name = "cupy"

    def view(self, memory: _core.Memory, buffer: Buffer) -> Array:
        if buffer.size == 0:
            return self.module.empty(buffer.shape, self._dtype(buffer.element))
        return self.module.from_dlpack(memory).view(self._dtype(buffer.element)).reshape(buffer.shape)

    def from_host(self, dense: Dense) -> Array:
        self.module.cuda.Device(self._index).use()
        return self.module.asarray(dense.stored).view(self._dtype(dense.element))

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def is_plain(self, array: Array, like: Array) -> bool:
        return bool(array.flags.c_contiguous and array.data.device_id == like.data.device_id)

    def sparse(self, sparse: Sparse, arrays: Sequence[Array]) -> Any:
        return sparse.around(importlib.import_module("cupyx.scipy.sparse"), arrays)


class Torch(Library):
    name = "torch"

    def view(self, memory: _core.Memory, buffer: Buffer) -> Array:
        dtype = getattr(self.module, buffer.element)
        return self.module.from_dlpack(memory).view(dtype).reshape(buffer.shape)

    def from_host(self, dense: Dense) -> Array:
        octets = self.module.from_numpy(dense.stored.reshape(-1).view(np.uint8).copy())
        return octets.view(getattr(self.module, dense.element)).reshape(dense.stored.shape).to(self.place)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def is_plain(self, array: Array, like: Array) -> bool:
        lazy = array.is_conj() or array.is_neg()
        return bool(array.is_contiguous() and array.device == like.device and not lazy)

    def sparse(self, sparse: Sparse, arrays: Sequence[Array]) -> Any:
        self._only_csr(sparse)
        data, indices, starts = arrays
        return self.module.sparse_csr_tensor(starts, indices, data, sparse.shape, check_invariants=False)

    def own(self, value: object) -> Array:
        # A Python float would become a float32.
        tensor = self.module.as_tensor(np.asarray(value) if isinstance(value, float | complex) else value)
        return tensor.detach() if tensor.requires_grad else tensor

    def copy(self, array: Array) -> Array:
        return array.clone()

    def tracked(self, array: Array) -> Array:
        return array.detach().requires_grad_()


class Jax(Library):
    name = "jax"
    caches_values = True

    @cached_property
    def _device(self) -> Any:
        return self.module.devices(CPU)[0] if self.place == CPU else self.module.devices("gpu")[self._index]

    def narrowed(self, dense: Dense) -> Dense:
        """As JAX takes it: in 32 bits, unless it has been told otherwise."""
        if dense.element == BFLOAT16:
            return dense
        return Dense.of(dense.stored.astype(self.module.dtypes.canonicalize_dtype(dense.stored.dtype)))

    def view(self, memory: _core.Memory, buffer: Buffer) -> Array:
        dtype = self._dtype(buffer.element)
        if buffer.size == 0:
            return self.own(np.empty(buffer.shape, dtype))
        if self.module.dtypes.canonicalize_dtype(dtype) != dtype:
            if buffer.read:
                raise Skipped(
                    f"JAX has no {dtype} unless jax_enable_x64 is set; set it, or use 32-bit arrays"
                )
            # An output of NumPy's, such as an index, is widened by the call that writes it.
            with self.in_float64():
                return self.view(memory, buffer)
        code = _DLPACK_CODES[BFLOAT16 if buffer.element == BFLOAT16 else dtype.kind]
        array = self.module.dlpack.from_dlpack(memory.typed(code, 8 * dtype.itemsize, buffer.shape))
        if self.address(array) != memory.address():
            raise Skipped("this JAX copies the harness's buffers, so it would not see new inputs")
        return array

    def from_host(self, dense: Dense) -> Array:
        return self.own(dense.stored.view(self._dtype(dense.element)).copy())

    def address(self, array: Array) -> int:
        return int(array.unsafe_buffer_pointer())

    def is_plain(self, array: Array, like: Array) -> bool:
        return bool(array.devices() == like.devices())

    def sparse(self, sparse: Sparse, arrays: Sequence[Array]) -> Any:
        self._only_csr(sparse)
        return importlib.import_module("jax.experimental.sparse").BCSR(tuple(arrays), shape=sparse.shape)

    def own(self, value: object) -> Array:
        if isinstance(value, self.module.Array):
            return value
        return self.module.device_put(np.array(value), self._device).block_until_ready()

    def copy(self, array: Array) -> Array:
        return array.copy().block_until_ready()

    def written(self, view: Array, array: Array, size: int) -> Array:
        with self.in_float64():
            flat = self.module.device_put(array, self._device).reshape(-1).astype(view.dtype)
            return self.module.numpy.pad(flat, (0, view.size - size)).block_until_ready()

    def awaited(self, call: Callable[[], Any]) -> Callable[[], Any]:
        jax, device = self.module, self._device

        def on_its_device() -> Any:
            with jax.default_device(device):
                return jax.block_until_ready(call())

        return on_its_device

    def in_float64(self) -> AbstractContextManager[None]:
        return switches.changed({switches.JAX_X64: True})


# By device; the first is the default.
LIBRARIES: dict[str, dict[str, type[Library]]] = {
    CPU: {"numpy": NumPy, "torch": Torch, "jax": Jax},
    "cuda": {"cupy": CuPy, "torch": Torch, "jax": Jax},
}
_ARRAYS_OF = {"triton": "torch", "cupyx": "cupy", "scipy": "numpy", "jaxlib": "jax"}


def _packages(code: object) -> Iterator[str]:
    """The top-level packages that the code is from, and those whose names it uses."""
    if isinstance(code, partial):
        code = code.func
    owner = getattr(code, "__self__", None)
    things = [code, *type(code).__mro__[1:], *type(owner).__mro__]
    for function in vars(code).values() if inspect.isclass(code) else [code]:
        if inspect.isfunction(function) or inspect.ismethod(function):
            names = inspect.getclosurevars(function)
            yield from names.unbound  # Such as those that it imports itself.
            things += [*names.nonlocals.values(), *names.globals.values()]
    for thing in things:
        origins = [thing.__name__] if isinstance(thing, ModuleType) else [type(thing).__module__]
        origins.append(str(getattr(thing, "__module__", "")))
        yield from (origin.partition(".")[0] for origin in origins)


def libraries_for(code: Callable[..., object], device: str, given: Collection[str] = ()) -> list[str]:
    """Those whose arrays the code may take, the likeliest first. `given` are those of the user's arguments.

    It is the one that the code uses. Failing that, NumPy on the CPU, and on a GPU the one that is imported.
    On the CPU, tensors and JAX arrays among the arguments count for more than the code does.
    """
    used = {_ARRAYS_OF.get(package, package) for package in _packages(code)}

    def likelihood(name: str) -> tuple[bool, ...]:
        held = name in given and name != "numpy"
        return held and device == CPU, name in used, held, name in sys.modules and name != "jax"

    first, *others = sorted(LIBRARIES[device], key=likelihood, reverse=True)
    return [first, *(name for name in others if name in {"numpy", *used, *given})]
