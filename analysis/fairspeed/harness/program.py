"""Calls to the `fairspeed` program, which does all the measuring."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.model.decoding import decode
from fairspeed.model.records import Json, Machine
from fairspeed.model.results import Results
from fairspeed.text.markup import one_line

_CONTENDER_FAILED = 1


def path() -> Path:
    named = os.environ.get("FAIRSPEED_PROGRAM")
    return Path(named).absolute() if named else _core.data_directory().parents[1] / "bin" / "fairspeed"


def _call(arguments: Sequence[str], *, quiet: bool) -> subprocess.CompletedProcess[str]:
    if any("\0" in argument for argument in arguments):
        raise InputError("an argument for fairspeed holds a NUL character")
    return subprocess.run(
        [path(), *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if quiet else None,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def _answer(*arguments: str) -> Json:
    done = _call(arguments, quiet=True)
    if done.returncode != 0:
        raise InputError(done.stderr.strip().removeprefix("fairspeed: ") or f"{arguments[0]} failed")
    answer: Json = json.loads(done.stdout)
    return answer


def machine(*options: str) -> Machine:
    return decode(Machine, _answer("machine", "--json", *options))


def workloads(plugins: Sequence[str] = ()) -> dict[str, list[str]]:
    """The names of each workload's parameters."""
    listed = _answer("list", "--json", *(f"--plugin={plugin}" for plugin in plugins))["workloads"]
    return {workload["name"]: [param["name"] for param in workload["params"]] for workload in listed}


def cases(arguments: Sequence[str]) -> Json:
    """What `fairspeed run --list` prints. Raises InputError for arguments that `run` refuses."""
    return _answer("run", "--list", *arguments)


def run(arguments: Sequence[str], out: Path) -> Results:
    """`fairspeed run`, with its progress on standard error. A failed contender is a row, not an error."""
    command = ["run", *arguments, f"--out={out}"]
    print(one_line(shlex.join(["fairspeed", *command])), file=sys.stderr, flush=True)
    status = _call(command, quiet=False).returncode
    if status not in (0, _CONTENDER_FAILED) or not out.exists():
        raise InputError(f"the run ended with status {status}, for the reason printed above")
    return Results.read(out)
