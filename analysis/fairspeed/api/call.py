"""A Python contender, as the harness calls it. Only `Call.run` is on the clock."""

import platform
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

from fairspeed.api.arguments import bind
from fairspeed.api.arrays import LIBRARIES, Array, Library
from fairspeed.api.buffers import Buffer, Spec, from_specs
from fairspeed.api.contender import Contender, library_of
from fairspeed.api.pools import Pools
from fairspeed.api.returned import Returned
from fairspeed.api.workload import CaseAdapter, Memories, Value
from fairspeed.model.records import CPU

_Pairs: TypeAlias = list[tuple[str, str]]

# The kernel counts other threads' time at its ticks, so a shorter call does not show how many were busy.
_LEAST_TELLING_SECONDS = 0.01
_TELLING_CALLS = 3
_ONE_THREAD = 1.25


class Call:
    """One contender, set up on one case."""

    def __init__(
        self,
        contender: Contender,
        pools: Pools,
        buffers: dict[str, Buffer],
        params: dict[str, Value],
        constants: Memories,
        threads: int,
    ) -> None:
        self._contender = contender
        self._pools = pools
        self._buffers = buffers
        self._params = params
        self._threads = threads
        self._addresses: list[int] = []
        self._started: tuple[float, float] | None = None
        self._busy_threads: list[float] = []
        self._function = contender.code
        self._wake: Callable[[], object] = lambda: None
        if isinstance(contender.code, type):
            state = self._bind(contender.code, self._views(constants))[0]()
            self._function = state.run
            self._wake = getattr(state, "wake", self._wake)

    @cached_property
    def _library(self) -> Library:
        return LIBRARIES[self._contender.device][library_of(self._contender)]()

    def _views(self, memories: Memories) -> dict[str, Array]:
        pairs = zip(self._buffers.items(), memories, strict=True)
        return {name: self._library.view(at, buffer) for (name, buffer), at in pairs if at}

    def _bind(self, code: Callable[..., Any], views: dict[str, Array]) -> tuple[Callable[[], Any], set[str]]:
        read = [name for name in views if self._buffers[name].read and self._buffers[name].size]
        call, given = bind(code, self._params | views, read)
        return call, set(given)

    def prepare(self, memories: Memories) -> None:
        addresses = [memory.address() for memory in memories if memory]
        if addresses != self._addresses:
            views = self._views(memories)
            self._call, given = self._bind(self._function, views)
            written = {name: one for name, one in self._buffers.items() if one.written and one.size}
            filled = {name for name in given & set(written) if not written[name].read}
            # With all of its outputs in hand, what it returns is incidental, as a Triton kernel's handle.
            self._returns = not filled or any(not written[name].read for name in written.keys() - filled)
            returnable = [name for name in written if name not in filled]
            self._returned = Returned(self._library, self._buffers, views, returnable)
            self._addresses = addresses
        if self._contender.device == CPU:
            self._pools.limit(self._threads)

    def wake(self) -> None:
        self._wake()
        self._started = time.process_time(), time.perf_counter()

    def run(self) -> None:
        result = self._call()
        if result is not None and self._returns:
            self._returned.take(result)

    @property
    def addresses(self) -> dict[int, int]:
        return self._returned.addresses()

    def store(self) -> None:
        if self._started:
            busy, wall = time.process_time() - self._started[0], time.perf_counter() - self._started[1]
            self._started = None
            if wall >= _LEAST_TELLING_SECONDS:
                self._busy_threads.append(busy / wall)
        self._pools.restore()
        self._returned.store()

    def release(self) -> tuple[_Pairs, _Pairs]:
        """The libraries that it used, and its warnings."""
        self._returned.release()
        library = self._library
        libraries = [("python", platform.python_version()), (library.name, str(library.module.__version__))]
        busy = self._busy_threads
        if self._threads > 1 and len(busy) == _TELLING_CALLS and max(busy) < _ONE_THREAD:
            return libraries, [("fewer-threads", f"it kept only one of {self._threads} threads busy")]
        return libraries, []


class ContenderAdapter:
    """A contender of one workload, as the harness registers it."""

    def __init__(self, contender: Contender, workload: str, pools: Pools) -> None:
        self._contender = contender
        self._pools = pools
        self.workload = workload
        self.name = contender.name
        self.tier = contender.tier
        self.arithmetic = contender.arithmetic
        self.single_threaded = bool(contender.single_threaded)

    def set_up(
        self,
        case: CaseAdapter | None,
        params: list[tuple[str, Value]],
        specs: list[Spec],
        constants: Memories,
        threads: int,
    ) -> Call:
        """`case` is None for a workload in C++."""
        buffers = case.buffers if case else from_specs(specs)
        return Call(self._contender, self._pools, buffers, dict(params), constants, threads)
