"""Workloads written in Python."""

import math
import numbers
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from fairspeed import _core
from fairspeed.api.buffers import Buffer, short_name
from fairspeed.api.failure import explain, storable
from fairspeed.errors import InputError

Value: TypeAlias = int | float | str
Memories: TypeAlias = Sequence[_core.Memory | None]

_LARGEST_INTEGER = 2.0**53
_TELLING_BYTES = 4096


@dataclass(frozen=True)
class Work:
    """What one run must do, however it is implemented. `bytes` is the least traffic to and from memory.

    The counts after it let a row's limit be named; docs/limits.md defines them.
    """

    items: float = 0
    flops: float = 0
    bytes: float = 0
    transcendentals: float = 0
    roots: float = 0
    random_reads: float = 0
    random_bytes: float = 0
    barriers: float = 0


@dataclass(frozen=True)
class Check:
    """A verifier's finding, which passes if `error <= tolerance`, and so never with a NaN."""

    error: float
    tolerance: float = 0
    detail: str = ""


@dataclass(frozen=True)
class Basis:
    """What passing a workload's check shows, if anything. Unless it `knows_error`, an error of 0 is not
    recorded. `warnings`, by code, go on every row that passes."""

    verified: bool = True
    knows_error: bool = True
    warnings: Mapping[str, str] = field(default_factory=dict)


class Workload(ABC):
    """A problem. An instance is a case, with each parameter as an attribute.

    `name` defaults to the class's, in lower case. `parameters` gives each one's default, or a tuple of texts
    to choose from, of which the first is the default. The rate counts flops where `unit` is "FLOP/s", bytes
    where it is "B/s", and otherwise items.
    """

    name: ClassVar[str] = ""
    unit: ClassVar[str] = "items/s"
    parameters: ClassVar[Mapping[str, Value | tuple[str, ...]]] = {}
    _basis: ClassVar[Basis] = Basis()

    def __init__(self, **values: Value) -> None:
        vars(self).update({name: _choices(default)[0] for name, default in self.parameters.items()} | values)

    if TYPE_CHECKING:

        def __getattr__(self, parameter: str) -> Any: ...

    @abstractmethod
    def buffers(self) -> Mapping[str, Buffer]:
        """By name. Allocates nothing, and may refuse the parameters with InputError."""

    @abstractmethod
    def generate(self, buffers: SimpleNamespace, random: np.random.Generator) -> None:
        """Fills every buffer that is not an output. Each is an attribute of `buffers`."""

    @abstractmethod
    def verify(self, before: SimpleNamespace, after: SimpleNamespace) -> Check | bool:
        """`before` holds the generated data, and `after` every buffer as a run left it."""

    def verify_in(self, arithmetic: str, before: SimpleNamespace, after: SimpleNamespace) -> Check | bool:
        """For a contender that declares an arithmetic, such as "tf32". By default, the same check."""
        return self.verify(before, after)

    def work(self) -> Work:
        """By default: the elements of the largest buffer, and one pass over all but the constants."""
        buffers = self.buffers().values()
        moved = (one.bytes * (one.read + one.written) for one in buffers if one.role != "constant")
        return Work(items=max(one.size for one in buffers), bytes=sum(moved))

    def arithmetic(self) -> str:
        """As "f32". By default, that of the first floating-point buffer, or else of the first."""
        dtypes = [buffer.dtype for buffer in self.buffers().values()]
        return short_name(next((np.finfo(one).dtype for one in dtypes if one.kind in "fc"), dtypes[0]))


def _choices(default: Value | tuple[str, ...]) -> tuple[Value, ...]:
    return default if isinstance(default, tuple) else (default,)


def _parameter(name: str, declared: Value | tuple[str, ...]) -> tuple[str, Value, float, float, list[str]]:
    """The harness's name, default, limits and choices."""
    choices = _choices(declared)
    if choices and all(isinstance(choice, str) for choice in choices):
        return name, choices[0], 0, 0, list(map(str, choices))
    if isinstance(declared, numbers.Integral):
        return name, int(declared), min(int(declared), 1), _LARGEST_INTEGER, []
    if isinstance(declared, numbers.Real):
        return name, float(declared), -math.inf, math.inf, []
    raise InputError(f"the parameter {name} must default to a number, a text or a tuple of texts")


class CaseAdapter:
    """A case, as the harness calls it.

    Several sets of inputs are alive at once. Each gets an instance of its own, so that `generate` may leave
    on `self` what `verify` needs.
    """

    def __init__(self, make_case: Callable[[], Workload], params: list[tuple[str, Value]]) -> None:
        self._make_case = make_case
        self._case = case = make_case()
        # By the address of a set: what told its data apart when it was generated, and its instance.
        self._sets: dict[int, tuple[bytes, Workload]] = {}
        self.params = params
        self.buffers = dict(case.buffers())
        self._check_buffers()
        self.specs = [buffer.spec(name) for name, buffer in self.buffers.items()]
        self.arithmetic = case.arithmetic()

    def _check_buffers(self) -> None:
        for name, buffer in self.buffers.items():
            if not isinstance(buffer, Buffer):
                raise InputError(f"the buffer '{name}' must be a Constant, Input, Output or InOut")
            if name in self._case.parameters:
                raise InputError(f"'{name}' names both a buffer and a parameter")
        counters = [
            name
            for name, buffer in self.buffers.items()
            if buffer.written and buffer.size == 1 and short_name(buffer.dtype) in ("u32", "u64")
        ]
        for name, buffer in self.buffers.items():
            if buffer.counted_by and buffer.counted_by not in counters:
                raise InputError(f"'{name}' must be counted by an output that is one uint32 or uint64")
        if not any(buffer.written for buffer in self.buffers.values()):
            raise InputError("a workload needs an Output or an InOut, or there is nothing to verify")

    def _views(self, memories: Memories) -> SimpleNamespace:
        pairs = zip(self.buffers.items(), memories, strict=True)
        return SimpleNamespace(
            **{name: np.frombuffer(at, one.dtype).reshape(one.shape) for (name, one), at in pairs if at}
        )

    def _identity(self, memories: Memories) -> tuple[int, bytes]:
        pairs = [(one.role, at) for one, at in zip(self.buffers.values(), memories, strict=True) if at]
        varying = [at for role, at in pairs if role in ("input", "inout")]
        if not varying:
            return 0, b""
        constants = b"".join(zlib.crc32(at).to_bytes(4) for role, at in pairs if role == "constant")
        return varying[0].address(), constants + bytes(memoryview(varying[0])[:_TELLING_BYTES])

    def _case_of(self, memories: Memories) -> Workload:
        """Inputs that the harness improvised, or drew beside other constants, get the first instance."""
        address, start = self._identity(memories)
        generated, case = self._sets.get(address, (None, self._case))
        return case if generated == start else self._case

    def generate(self, memories: Memories, seed: int) -> None:
        views = self._views(memories)
        given = dict(vars(views))
        case = self._case
        if self._sets:
            case = self._make_case()
            case.buffers()
        case.generate(views, np.random.default_rng(seed))
        address, start = self._identity(memories)
        # Without inputs there is only one set, whatever constants were drawn later.
        if address or not self._sets:
            self._sets[address] = start, case
        for name, view in given.items():
            if vars(views)[name] is not view:
                raise InputError(f"generate must fill '{name}', not replace it: write buffers.{name}[...] =")

    def work(self) -> list[float]:
        work = self._case.work()
        return [float(getattr(work, count.name)) for count in fields(Work)]

    def verify(self, arithmetic: str, before: Memories, after: Memories) -> tuple[float, float, str]:
        case = self._case_of(before)
        verify = partial(case.verify_in, arithmetic) if arithmetic else case.verify
        try:
            # Poisoned outputs are NaN.
            with np.errstate(invalid="ignore"):
                found = verify(self._views(before), self._views(after))
        except Exception as error:
            # Garbage in an output can make a sound verifier raise, as can NumPy's assertions.
            return math.nan, 0, f"the verifier raised: {explain(error, error.__traceback__)[1]}"
        if isinstance(found, bool | np.bool_):
            return (0, 0, "") if found else (math.nan, 0, "the verifier rejected it")
        if not isinstance(found, Check):
            raise InputError(f"verify must return a Check or a bool, not {type(found).__name__}")
        return float(found.error), float(found.tolerance), storable(found.detail)


class WorkloadAdapter:
    """A workload, as the harness registers it."""

    def __init__(self, workload: type[Workload]) -> None:
        if lacking := sorted(workload.__abstractmethods__):
            raise InputError(f"{workload.__name__} must define {' and '.join(lacking)}")
        self._workload = workload
        self.name = workload.name or workload.__name__.lower()
        self.unit = workload.unit
        self.basis = workload._basis
        self.params = [_parameter(name, declared) for name, declared in workload.parameters.items()]

    def case(self, settings: list[tuple[str, Value]]) -> CaseAdapter:
        values = {name: default for name, default, *_ in self.params} | dict(settings)
        return CaseAdapter(partial(self._workload, **values), list(values.items()))
