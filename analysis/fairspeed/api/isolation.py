"""Running a user's code in another process, where a hang or a crash does not end the caller's."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from fairspeed.api import switches
from fairspeed.errors import InputError

_T = TypeVar("_T")

# The worker finds modules where the caller does, fairspeed among them.
_START = "import sys; sys.path[:] = sys.argv[2:]; from fairspeed.api.isolation import work; work(sys.argv[1])"

_timeout = 0.0


def _dump(value: object, path: Path) -> None:
    # Only a worker needs cloudpickle.
    import cloudpickle

    class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
        def reducer_override(self, thing: object) -> object:
            # Such as torch.backends, which cloudpickle does not take for a module.
            if isinstance(thing, ModuleType) and type(thing) is not ModuleType:
                return import_module, (thing.__name__,)
            return super().reducer_override(thing)

    with path.open("wb") as file:
        Pickler(file).dump(value)


@contextmanager
def worker_command(job: Callable[[], int]) -> Iterator[list[str]]:
    """A command that does the job under the caller's library settings, and exits with what it returns."""
    with tempfile.TemporaryDirectory(prefix="fairspeed-") as folder:
        _dump(switches.current(), Path(folder, "switches"))
        try:
            _dump(job, Path(folder, "job"))
        except (TypeError, AttributeError, RuntimeError, pickle.PicklingError) as error:
            raise InputError(
                f"timeout, repeats and isolate send the code to a worker process, and that failed: {error}"
            ) from error
        yield [sys.executable, "-c", _START, folder, *map(str, sys.path)]


def work(folder: str) -> None:
    # The caller's JAX may hold three quarters of the card already.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    switches.apply(pickle.loads(Path(folder, "switches").read_bytes()))
    with Path(folder, "job").open("rb") as file:
        job = pickle.load(file)
    sys.exit(job())


def restart_timeout() -> None:
    """Under `call_in_worker`, the process ends unless this is called again in time. Elsewhere, nothing."""
    if _timeout:
        signal.setitimer(signal.ITIMER_REAL, _timeout)


def _answer(job: Callable[[], object], timeout: float, path: Path) -> int:
    global _timeout
    _timeout = timeout
    try:
        value = job()
    except InputError as error:
        value = error
    except Exception:
        return 1
    signal.setitimer(signal.ITIMER_REAL, 0)
    _dump(value, path)
    return 0


def call_in_worker(job: Callable[[], _T], timeout: float) -> _T | None:
    """What the job returns, or None if it hangs, crashes or raises. An InputError is passed on."""
    with tempfile.TemporaryDirectory(prefix="fairspeed-") as folder:
        path = Path(folder, "answer")
        with worker_command(partial(_answer, job, timeout, path)) as command:
            if subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode or not path.exists():
                return None
        value: _T = pickle.loads(path.read_bytes())
    if isinstance(value, InputError):
        raise value
    return value
