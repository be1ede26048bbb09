"""A Python contender, as the harness calls it. Only `Call.run` is on the clock."""

import os
import platform
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from fairspeed.api.applied import Applied
from fairspeed.api.arguments import bind
from fairspeed.api.arrays import LIBRARIES
from fairspeed.api.buffers import Buffer, Spec, from_specs
from fairspeed.api.contender import Contender, library_of
from fairspeed.api.dense import Array
from fairspeed.api.old_blas import OldBlasWatch
from fairspeed.api.pools import Pools
from fairspeed.api.returned import Returned
from fairspeed.api.workload import CaseAdapter, Memories, Value
from fairspeed.model.records import CPU

_Pairs: TypeAlias = list[tuple[str, str]]


@dataclass
class Process:
    """What a run's contenders share. `undo` holds the switches that the last one changed."""

    gpu: int
    pools: Pools = field(default_factory=Pools)
    undo: ExitStack = field(default_factory=ExitStack)
    # Built-in contenders may share a BLAS with Python's, and set its threads unannounced.
    has_built_ins: bool = False
    _holder: tuple[object, int] = (None, 0)

    def is_set_for(self, token: object) -> bool:
        """An import may have brought another pool."""
        return not self.has_built_ins and self._holder == (token, len(sys.modules))

    def pass_to(self, token: object) -> None:
        self.undo.close()
        self._holder = token, len(sys.modules)


class Call:
    """One contender, set up on one case."""

    def __init__(
        self,
        contender: Contender,
        process: Process,
        buffers: dict[str, Buffer],
        params: dict[str, Value],
        constants: Memories,
        threads: int,
    ) -> None:
        self._on_cpu = contender.device == CPU
        self._process = process
        self._buffers = buffers
        self._params = params
        self._threads = threads
        self._library = library = LIBRARIES[contender.device][library_of(contender)](
            contender.device, process.gpu
        )
        self._addresses: list[int] = []
        self._watch: OldBlasWatch | None = None
        self._first = True
        self._token = object()
        self._function = contender.code
        self.wake: Callable[[], object] = lambda: None
        if isinstance(contender.code, Applied):
            self._function = contender.code.placed(library)
        elif isinstance(contender.code, type):
            state = library.awaited(self._bind(contender.code, self._views(constants))[0])()
            self._function = state.run
            self.wake = getattr(state, "wake", self.wake)

    def _views(self, memories: Memories) -> dict[str, Array]:
        pairs = zip(self._buffers.items(), memories, strict=True)
        return {name: self._library.view(at, buffer) for (name, buffer), at in pairs if at}

    def _bind(self, code: Callable[..., Any], views: dict[str, Array]) -> tuple[Callable[[], Any], set[str]]:
        read = [name for name in views if self._buffers[name].read and self._buffers[name].size]
        if isinstance(code, Applied):
            return code.bound(self._library, [views[name] for name in read]), set(read)
        call, given = bind(code, self._params | views, read)
        return call, set(given)

    def _attach(self, memories: Memories, moved: bool) -> None:
        views = self._views(memories)
        call, given = self._bind(self._function, views)
        self._call = self._library.awaited(call)
        if not moved:
            return
        written = {name: one for name, one in self._buffers.items() if one.written and one.size}
        filled = {name for name in given & set(written) if not written[name].read}
        # With all of its outputs in hand, what it returns is incidental, as a Triton kernel's handle.
        self._returns = not filled or any(not written[name].read for name in written.keys() - filled)
        returnable = [name for name in written if name not in filled]
        nesting = self._function.result if isinstance(self._function, Applied) else None
        self._returned = Returned(self._library, self._buffers, views, returnable, nesting)

    def prepare(self, memories: Memories) -> None:
        """It comes between a rehearsal and the clock, where whatever runs cools the contender's code."""
        addresses = [memory.address() for memory in memories if memory]
        if addresses != self._addresses or self._library.caches_values:
            self._attach(memories, addresses != self._addresses)
            self._addresses = addresses
        if not self._process.is_set_for(self._token):
            self._set_process()

    def _set_process(self) -> None:
        process = self._process
        process.pass_to(self._token)
        if isinstance(self._function, Applied) and self._function.without_tf32:
            process.undo.enter_context(self._library.without_tf32())
        if not self._on_cpu:
            return process.pools.lift()
        process.pools.limit(self._threads)
        if self._first:
            self._watch = OldBlasWatch(process.pools.controllers())

    def run(self) -> None:
        result = self._call()
        if result is not None and self._returns:
            self._returned.take(result)

    @property
    def addresses(self) -> dict[int, int]:
        return self._returned.addresses()

    def release(self) -> tuple[_Pairs, _Pairs]:
        """The libraries that it used, and its warnings, if it has not told them yet."""
        self._returned.release()
        if not self._first:
            return [], []
        self._first = False
        library = self._library
        libraries = [("python", platform.python_version()), (library.name, str(library.module.__version__))]
        warnings = [("old-blas-kernel", text) for text in (self._watch.complaints() if self._watch else [])]
        if self._on_cpu and library.name == "jax" and self._threads < len(os.sched_getaffinity(0)):
            advice = f"JAX cannot be held to {self._threads} of the CPUs; choose them with cpus="
            warnings.append(("threads-ignored", advice))
        return libraries, warnings


class ContenderAdapter:
    """A contender of one workload, as the harness registers it."""

    def __init__(self, contender: Contender, workload: str, process: Process) -> None:
        self._contender = contender
        self._process = process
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
        self._process.has_built_ins = case is None
        self._process.pass_to(None)
        buffers = case.buffers if case else from_specs(specs)
        return Call(self._contender, self._process, buffers, dict(params), constants, threads)
