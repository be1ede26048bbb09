"""What a GPU did during one run of an unmodified program, as gpu/tracer/ records it."""

import bisect
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fairspeed import _core

KERNEL = ("kernel",)
COPY = ("upload", "download")
ANY = (*KERNEL, *COPY, "device")

_LIBRARY = "libfairspeed-tracer.so"
_INJECTION = "CUDA_INJECTION64_PATH"
_MOST_MIB = 256


class NoTraceError(Exception):
    """The message says why."""


class NoCudaError(NoTraceError):
    """The tracer was ready, but the driver never loaded it."""


class Work(NamedTuple):
    """A kernel, copy or fill. Times are nanoseconds on the host's monotonic clock."""

    launched: int
    start: int
    end: int
    kind: str
    size: int


class Reading(NamedTuple):
    """The program read `value` from a clock."""

    when: int
    value: int


class Interval(NamedTuple):
    """The program was told the time between two events, which it had recorded at `start` and `stop`."""

    start: int
    stop: int
    value: int


@dataclass
class Log:
    """`work` is in the order of launch. `clocks` has the readings of each clock by each thread, in order."""

    work: list[Work] = field(default_factory=list)
    clocks: list[list[Reading]] = field(default_factory=list)
    intervals: list[Interval] = field(default_factory=list)
    setup_ns: int = 0

    def launched_between(self, start: int, stop: int) -> list[Work]:
        return self.work[bisect.bisect_left(self.work, (start,)) : bisect.bisect_left(self.work, (stop,))]

    def size(self, kind: str) -> int:
        return sum(one.size for one in self.work if one.kind == kind)


def busy_seconds(work: Iterable[Work], kinds: tuple[str, ...] = ANY, after: int = 0) -> float:
    """For how long any of it ran. Work on several streams at once counts once."""
    total, reached = 0, after
    for start, end in sorted((one.start, one.end) for one in work if one.kind in kinds):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total / 1e9


def tracing_environment(environment: Mapping[str, str], folder: Path) -> dict[str, str]:
    """For a run that leaves its records in `folder`."""
    library = Path(os.environ.get("FAIRSPEED_TRACER") or _core.data_directory().parents[1] / "lib" / _LIBRARY)
    if not library.is_file():
        raise NoTraceError("this build has no tracer, which needs the CUDA toolkit with CUPTI")
    if environment.get(_INJECTION):
        raise NoTraceError(f"another profiler is attached, by {_INJECTION}")
    # LD_PRELOAD cannot name a path with a space in it, as an installation's may have.
    link = folder / _LIBRARY
    link.symlink_to(library.absolute())
    return {
        **environment,
        _INJECTION: str(link),
        "LD_PRELOAD": f"{environment.get('LD_PRELOAD', '')} {link}".strip(),
        "ASAN_OPTIONS": f"verify_asan_link_order=0:{environment.get('ASAN_OPTIONS', '')}",
        "FAIRSPEED_TRACE": str(folder),
    }


def read_log(folder: Path) -> Log:
    """Of all the program's processes. A part of the work would flatter it, so that raises NoTraceError."""
    paths = sorted(folder.glob("*.trace"))
    if not paths:
        raise NoCudaError("it never started CUDA")
    if sum(path.stat().st_size for path in paths) > _MOST_MIB << 20:
        raise NoTraceError(f"its trace is past the limit of {_MOST_MIB} MiB; give it fewer steps")
    log = Log()
    for path in paths:
        lines = path.read_text("utf-8", "replace").splitlines()
        if error := next((line for line in lines if line.startswith("error ")), None):
            raise NoTraceError(error.removeprefix("error "))
        if "end" not in lines:
            raise NoTraceError("one of its processes ended without calling exit(), so records were lost")
        try:
            _add_process(log, lines)
        except (ValueError, IndexError):
            raise NoTraceError("its trace is damaged") from None
    log.work.sort()
    return log


def _add_process(log: Log, lines: Iterable[str]) -> None:
    calls: dict[int, int] = {}
    events: dict[int, int] = {}
    clocks: dict[tuple[int, int], list[Reading]] = defaultdict(list)
    # A forked child may write its parent's last lines again.
    work = set()
    for line in lines:
        kind, *words = line.split()
        numbers = list(map(int, words))
        if kind in ANY:
            start, end, call, size = numbers
            if not 0 < start <= end:
                raise NoTraceError("it ended before its GPU work did, so that work has no times")
            work.add((call, start, end, kind, size))
        elif kind == "call":
            calls.setdefault(numbers[1], numbers[0])
        elif kind == "event":
            events[numbers[1]] = numbers[0]
        elif kind == "elapsed" and numbers[0] in events and numbers[1] in events:
            log.intervals.append(Interval(events[numbers[0]], events[numbers[1]], numbers[2]))
        elif kind == "clock":
            clocks[numbers[1], numbers[2]].append(Reading(numbers[0], numbers[3]))
        elif kind == "setup":
            log.setup_ns = max(log.setup_ns, numbers[0])
    log.work += [
        Work(calls.get(call, start), start, end, kind, size) for call, start, end, kind, size in work
    ]
    log.clocks += clocks.values()
