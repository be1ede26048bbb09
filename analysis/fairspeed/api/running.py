"""`fairspeed.run`."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from fairspeed import _core
from fairspeed.api.call import ContenderAdapter
from fairspeed.api.contender import Contender
from fairspeed.api.failure import storable
from fairspeed.api.notebook import Results
from fairspeed.api.pools import Pools
from fairspeed.api.workload import Value, Workload, WorkloadAdapter
from fairspeed.errors import InputError
from fairspeed.harness.options import OPTIONS, listed, pairs, taken_by
from fairspeed.text.markup import one_line

_Setting: TypeAlias = Value | Iterable[Value]

KEYWORDS = {option.keyword: option for option in taken_by("python") if option.name != "workloads"}


def _with_keyword(message: str) -> str:
    """The harness's messages start with the command line's flags."""
    keywords = {option.flag: keyword for keyword, option in KEYWORDS.items()} | {"--set": "parameter"}
    return re.sub(r"^--[a-z-]+", lambda flag: keywords.get(flag[0], flag[0]), message)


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
    params: Mapping[str, _Setting] | None = None,
    progress: bool = True,
    **keywords: object,
) -> Results:
    """Verifies and times the workloads' contenders, as `fairspeed run` does; with no workload, all of them.

    `contenders` adds Python ones to a workload. The command's options are keywords, as `budget=0.5`, but no
    file is written without `out`; docs/python.md lists them. Any other keyword sets or sweeps a parameter, as
    `n=[512, 1024]`, and `params` does so for those whose names are taken.

    A contender that fails is a row of the results. Raises InputError, and whatever a workload's code raises.
    """
    chosen, added, pools = listed(workloads), listed(contenders), Pools()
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

    swept = {**(params or {}), **{name: value for name, value in keywords.items() if name not in KEYWORDS}}
    settings = [f"{name}={','.join(map(str, listed(values)))}" for name, values in swept.items()]
    given = {OPTIONS["workloads"]: names, OPTIONS["settings"]: settings}
    for keyword, option in KEYWORDS.items():
        given.setdefault(option, option.texts(keywords.get(keyword)))
    if added and (given[OPTIONS["repeats"]] not in ([], ["1"]) or given[OPTIONS["timeout"]]):
        raise InputError("repeats and timeout need a worker process, and Python contenders run in this one")
    out = "".join(given[OPTIONS["out"]])
    if out:
        _check_free(Path(out), bool(given[OPTIONS["overwrite"]]))

    command = storable(shlex.join(sys.orig_argv))
    guests = [ContenderAdapter(contender, names[0], pools) for contender in added]
    try:
        text = _core.measure(
            pairs(given), command, list(adapters.values()), guests, _Observer(pools, progress)
        )
    except InputError as error:
        raise InputError(_with_keyword(str(error))) from None
    finally:
        pools.restore()
    return Results.analyse(json.loads(text), out or "this run")
