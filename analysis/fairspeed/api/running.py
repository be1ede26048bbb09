"""`fairspeed.run`."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

from fairspeed import _core
from fairspeed.api.call import ContenderAdapter, Process
from fairspeed.api.contender import Contender, library_of
from fairspeed.api.failure import storable
from fairspeed.api.isolation import worker_command
from fairspeed.api.notebook import Results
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


def setting(keyword: str, keywords: Mapping[str, object]) -> int | float | None:
    """The number that was given for an option, once the harness has accepted it."""
    texts = KEYWORDS[keyword].texts(keywords.get(keyword))
    try:
        _core.check_options(pairs({KEYWORDS[keyword]: texts}))
    except InputError as error:
        raise InputError(_with_keyword(str(error))) from None
    if not texts:
        return None
    return float(texts[0]) if keyword == "timeout" else _core.parse_integer(texts[0], keyword)


def needs_worker(keywords: Mapping[str, object]) -> bool:
    repeated = (setting("repeats", keywords) or 1) > 1
    return bool(keywords.get("isolate") or setting("timeout", keywords) or repeated)


def _adapters(
    workloads: Sequence[type[Workload]], contenders: Sequence[Contender], name: str, process: Process
) -> tuple[list[Any], list[Any]]:
    return list(map(WorkloadAdapter, workloads)), [ContenderAdapter(one, name, process) for one in contenders]


def _serve(workloads: Sequence[type[Workload]], contenders: Sequence[Contender], name: str, gpu: int) -> int:
    # Importing a library is no part of a contender's time to answer.
    for library in map(library_of, contenders):
        if find_spec(library):
            import_module(library)
    return _core.serve(*_adapters(workloads, contenders, name, Process(gpu)))


def _check_free(out: Path, overwrite: bool) -> None:
    if out.exists() and not out.is_file():
        raise InputError(f"out: {out} is not a regular file")
    if out.exists() and out.stat().st_size > 0 and not overwrite:
        raise InputError(f"{out} exists; choose another out, or pass overwrite=True")


class _Observer:
    """Called before each step of a run."""

    def __init__(self, progress: bool) -> None:
        self._progress = progress
        self._shown = b""

    def __call__(self, done: int, total: int, title: bytes) -> None:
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
    isolate: bool = False,
    **keywords: object,
) -> Results:
    """Verifies and times the workloads' contenders, as `fairspeed run` does; with no workload, all of them.

    `contenders` adds Python ones to a workload. The command's options are keywords, as `budget=0.5`, but no
    file is written without `out`; docs/python.md lists them. Any other keyword sets or sweeps a parameter, as
    `n=[512, 1024]`, and `params` does so for those whose names are taken.

    Python contenders run in this process. With `isolate`, `timeout` or `repeats` they run in a worker, where
    a hang or a crash costs only that contender's rows.

    A contender that fails is a row of the results. Raises InputError, and whatever a workload's code raises.
    """
    chosen, added = listed(workloads), listed(contenders)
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
    out = "".join(given[OPTIONS["out"]])
    if out:
        _check_free(Path(out), bool(given[OPTIONS["overwrite"]]))

    command = storable(shlex.join(sys.orig_argv))
    process = Process(int(setting("gpu", keywords) or 0))
    own = list(adapters), added, "".join(names[:1])
    with ExitStack() as stack:
        stack.callback(process.pools.restore)
        stack.callback(process.pass_to, None)
        worker: list[str] = []
        if added and (isolate or needs_worker(keywords)):
            worker = stack.enter_context(worker_command(partial(_serve, *own, process.gpu)))
        try:
            observer, words = _Observer(progress), list(map(os.fsencode, worker))
            text = _core.measure(pairs(given), command, *_adapters(*own, process), words, observer)
        except InputError as error:
            raise InputError(_with_keyword(str(error))) from None
    return Results.analyse(json.loads(text), out or "this run")
