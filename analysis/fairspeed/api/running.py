"""`fairspeed.run`."""

import json
import math
import numbers
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from fairspeed import _core
from fairspeed.api.call import ContenderAdapter
from fairspeed.api.contender import Contender
from fairspeed.api.failure import storable
from fairspeed.api.notebook import Results
from fairspeed.api.pools import Pools
from fairspeed.api.workload import Value, Workload, WorkloadAdapter
from fairspeed.errors import InputError
from fairspeed.model.records import PAGEABLE, PINNED, RESIDENT
from fairspeed.text.markup import one_line

_Path: TypeAlias = str | os.PathLike[str]
_Setting: TypeAlias = Value | Iterable[Value]

# The harness's messages name the command line's flags.
_ARGUMENT_OF = {"set": "parameter", "contender": "only", "input": "inputs", "require-gpu": "require_gpu"}
_ARGUMENT_OF |= {"cpu-watts": "cpu_watts", "gpu-watts": "gpu_watts"}


def _listed(values: object) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def _paths(values: object) -> list[bytes]:
    return list(map(os.fsencode, _listed(values)))


def _count(value: object, name: str, least: int, bits: int = 31) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) < 2**bits:
        raise InputError(f"{name} must be a whole number from {least} to 2^{bits} - 1, not {value!r}")
    return int(value)


def _seconds(value: object, name: str) -> float:
    if not isinstance(value, numbers.Real) or not float(value) > 0:
        raise InputError(f"{name} must be a number of seconds above 0, not {value!r}")
    return float(value)


def _watts(value: object, name: str) -> float | None:
    if value is None:
        return None
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number of watts above 0, not {value!r}")
    return float(value)


def _check_free(out: Path, overwrite: bool) -> None:
    if out.exists() and not out.is_file():
        raise InputError(f"out: {out} is not a regular file")
    if out.exists() and out.stat().st_size > 0 and not overwrite:
        raise InputError(f"{out} exists; choose another out, or pass overwrite=True")


class _Observer:
    """Called before each step of a run."""

    def __init__(self, pools: Pools, progress: bool) -> None:
        self._pools = pools
        self._progress = progress
        self._shown = b""

    def __call__(self, done: int, total: int, title: bytes) -> None:
        # A contender that raised has left its thread limit behind.
        self._pools.restore()
        if self._progress and title != self._shown:
            self._shown = title
            print(f"[{done + 1}/{total}] {one_line(title.decode(errors='replace'))}", file=sys.stderr)


def run(
    workloads: str | type[Workload] | Sequence[str | type[Workload]] = (),
    /,
    *,
    contenders: Contender | Iterable[Contender] = (),
    only: str | Iterable[str] = (),
    preset: Literal["quick", "standard"] = "quick",
    params: Mapping[str, _Setting] | None = None,
    inputs: _Path | Iterable[_Path] = (),
    transfer: str | Iterable[str] | None = None,
    threads: int | Iterable[int] = (),
    seed: int = 1,
    budget: float = 2,
    cache: Literal["cold", "warm"] = "cold",
    cpus: str = "socket",
    gpu: int = 0,
    opencl: str = "",
    require_gpu: bool = False,
    repeats: int = 1,
    plugins: _Path | Iterable[_Path] = (),
    once: bool = False,
    energy: bool = False,
    cpu_watts: float | None = None,
    gpu_watts: float | None = None,
    timeout: float | None = None,
    out: _Path | None = None,
    overwrite: bool = False,
    save: _Path | None = None,
    progress: bool = True,
    **settings: _Setting,
) -> Results:
    """Verifies and times the workloads' contenders, as `fairspeed run` does; with no workload, all of them.

    Further keywords set or sweep parameters, as `n=[512, 1024]`; `params` does so for those whose names are
    taken. `contenders` adds Python ones to a workload, and `only` keeps those whose names match a glob.
    The rest are the command's flags, but no file is written without `out`.

    A contender that fails is a row of the results. Raises InputError, and whatever a workload's code raises.
    """
    chosen, added, pools = _listed(workloads), _listed(contenders), Pools()
    for workload in chosen:
        if not (isinstance(workload, str) or (isinstance(workload, type) and issubclass(workload, Workload))):
            raise InputError(f"a workload is a name or a subclass of Workload, not {workload!r}")
    adapters = {one: WorkloadAdapter(one) for one in chosen if not isinstance(one, str)}
    names = [adapters[one].name if one in adapters else one for one in chosen]
    if not all(isinstance(contender, Contender) for contender in added):
        raise InputError("contenders takes Contender objects; to choose by name, use only=")
    if (added or adapters) and len(names) != 1:
        raise InputError("with Python workloads or contenders, run one workload at a time")
    if adapters and not added:
        raise InputError(f"{names[0]} has no contender; pass contenders=[Contender(...)]")
    if added and (repeats != 1 or timeout is not None):
        raise InputError("repeats and timeout need a worker process, and Python contenders run in this one")
    if out is not None:
        _check_free(Path(out), overwrite)
    if transfer is None:
        transfer = [RESIDENT] if once else [RESIDENT, PINNED, PAGEABLE]

    swept = {**(params or {}), **settings}
    fields = {
        "workloads": names,
        "preset": str(preset),
        "settings": [f"{name}={','.join(map(str, _listed(values)))}" for name, values in swept.items()],
        "inputs": _paths(inputs),
        "contenders": list(map(str, _listed(only))),
        "transfers": [mode for modes in _listed(transfer) for mode in str(modes).split(",")],
        "threads": [_count(count, "threads", 1) for count in _listed(threads)],
        "seed": _count(seed, "seed", 0, bits=53),
        "budget": _seconds(budget, "budget"),
        "cache": str(cache),
        "cpus": str(cpus),
        "gpu": _count(gpu, "gpu", 0),
        "opencl": str(opencl),
        "repeats": _count(repeats, "repeats", 1),
        "plugins": _paths(plugins),
        "once": bool(once),
        "energy": bool(energy) or cpu_watts is not None or gpu_watts is not None,
        "cpu_watts": _watts(cpu_watts, "cpu_watts"),
        "gpu_watts": _watts(gpu_watts, "gpu_watts"),
        "timeout": None if timeout is None else _seconds(timeout, "timeout"),
        "out": os.fsencode(out or ""),
        "save": os.fsencode(save or ""),
        "require_gpu": bool(require_gpu),
        "command": storable(shlex.join(sys.orig_argv)),
    }
    guests = [ContenderAdapter(contender, names[0], pools) for contender in added]
    try:
        text = _core.measure(fields, list(adapters.values()), guests, _Observer(pools, progress))
    except InputError as error:
        message = re.sub(r"^--([a-z-]+)", lambda flag: _ARGUMENT_OF.get(flag[1], flag[1]), str(error))
        raise InputError(message) from None
    finally:
        pools.restore()
    return Results.analyse(json.loads(text), str(out or "this run"))
