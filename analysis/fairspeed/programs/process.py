"""One run of a user's program, timed from its start until the last of its processes has ended."""

import contextlib
import ctypes
import os
import signal
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_MOST_OUTPUT_MIB = 64
# For helpers that end once they see their parent gone, such as those of Python's multiprocessing.
_GRACE_SECONDS = 1.0
_WATCH_SECONDS = 0.05
_TAIL_CHARACTERS = 400
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Run:
    """`status` is a row's. Times are those of the whole tree; `started_ns` is on the monotonic clock."""

    status: str
    reason: str
    started_ns: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    stdout: str = ""
    stderr: str = ""

    @property
    def printed(self) -> str:
        """For a message about a pattern that matched nothing."""
        ends = [tail(text) for text in (self.stdout, self.stderr) if text.strip()]
        return f"it printed: {' | '.join(ends)}" if ends else "it printed nothing"


def tail(text: str) -> str:
    lines = text.strip()[-4 * _TAIL_CHARACTERS :].splitlines()
    end = " | ".join(" ".join(line.split()) for line in lines if line.strip())
    return end if len(end) <= _TAIL_CHARACTERS else "..." + end[-_TAIL_CHARACTERS:]


def run(words: Sequence[str], environment: Mapping[str, str], timeout: float) -> Run:
    """Leaves no process behind. The caller must have no other children, since all of them are waited for."""
    # Orphans come to this process, so that none can hide, even in a session of its own.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Unlike a pipe, a file never makes the program wait for a reader.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        streams = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, out.fileno(), 1),
            (os.POSIX_SPAWN_DUP2, err.fileno(), 2),
        ]
        restored = signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ
        with _Watch([out, err], timeout) as watch:
            started = time.monotonic_ns()
            try:
                watch.leader = os.posix_spawnp(
                    words[0], list(words), environment, file_actions=streams, setpgroup=0, setsigdef=restored
                )
            except OSError as error:
                return Run("crashed", f"it could not be started: {error.strerror}")
            code, ended, cpu_seconds = watch.wait()
        stdout, stderr = _read(out), _read(err)
        if not (failure := watch.failure or watch.flood() or _failure(code)):
            return Run("ok", "", started, (ended - started) / 1e9, cpu_seconds, stdout, stderr)
    status, reason = failure
    end = tail(stderr) or tail(stdout)
    return Run(status, f"{reason}: {end}" if end else reason)


def _read(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - (_MOST_OUTPUT_MIB << 20)))
    return file.read().decode("utf-8", "replace")


def _failure(code: int) -> tuple[str, str] | None:
    if code < 0:
        return "crashed", f"it was ended by signal {-code} ({signal.strsignal(-code)})"
    return ("crashed", f"it exited with status {code}") if code else None


def _kill_children() -> None:
    """A child's id cannot pass to another process before it is waited for."""
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int((path / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(path.name), signal.SIGKILL)


class _Watch:
    """Ends a program that breaks a limit. It has a thread of its own, so that `wait` sees the end at once."""

    def __init__(self, outputs: list[IO[bytes]], timeout: float) -> None:
        self.leader = 0
        self.failure: tuple[str, str] | None = None
        self._outputs = outputs
        self._timeout = timeout
        self._began = time.monotonic()
        self._leader_ended: float | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "_Watch":
        self._thread.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._done.set()
        self._thread.join()
        with contextlib.suppress(ChildProcessError):
            while kind is not None:
                _kill_children()
                os.wait()

    def wait(self) -> tuple[int, int, float]:
        """The leader's exit code, when the last process ended, and the CPU time of all."""
        code, ended, cpu_seconds = 0, 0, 0.0
        with contextlib.suppress(ChildProcessError):
            while True:
                process, status, usage = os.wait4(-1, 0)
                ended = time.monotonic_ns()
                cpu_seconds += usage.ru_utime + usage.ru_stime
                if process == self.leader:
                    code = os.waitstatus_to_exitcode(status)
                    self.failure = self.failure or _failure(code)
                    self._leader_ended = time.monotonic()
        return code, ended, cpu_seconds

    def flood(self) -> tuple[str, str] | None:
        if sum(os.fstat(file.fileno()).st_size for file in self._outputs) <= _MOST_OUTPUT_MIB << 20:
            return None
        return "crashed", f"it printed more than {_MOST_OUTPUT_MIB} MiB"

    def _overdue(self) -> tuple[str, str] | None:
        now = time.monotonic()
        if self._leader_ended is not None:
            lingers = now - self._leader_ended > _GRACE_SECONDS
            return ("crashed", "it left processes running, which were ended") if lingers else None
        late = now - self._began > self._timeout
        return ("timeout", f"it was still running after {self._timeout:g} s (--timeout)") if late else None

    def _watch(self) -> None:
        while not self._done.wait(_WATCH_SECONDS):
            if broken := self.flood() or self._overdue():
                self.failure = self.failure or broken
            if self.failure:
                _kill_children()
