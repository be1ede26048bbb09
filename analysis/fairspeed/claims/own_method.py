"""A claim's `method`: a command that does and times what the authors did, and prints its two times."""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict

from fairspeed import _core
from fairspeed.claims.claim import Claim
from fairspeed.errors import InputError
from fairspeed.model.edited import as_stored
from fairspeed.model.fields import MethodRun
from fairspeed.model.results import Results
from fairspeed.programs.command import Command, places

_LIMIT_SECONDS = 900


class MethodError(Exception):
    """The method gave no times. The message says why."""


def stored_run(claim: Claim, results: Results) -> MethodRun | None:
    wanted = claim.name, claim.case, claim.method
    return next((run for run in results.methods if (run.claim, run.params, run.command) == wanted), None)


def with_run(results: Results, run: MethodRun) -> Results:
    """It replaces any earlier run of its claim."""
    document = results.to_dict()
    document["methods"] = [one for one in document["methods"] if one["claim"] != run.claim] + [asdict(run)]
    return as_stored(document)


def run_method(claim: Claim, python: str) -> MethodRun:
    """Raises MethodError, or InputError for a command that is malformed."""
    assert claim.method is not None
    # As for built-in contenders, a variable that holds a library back would not be the authors' doing.
    hidden = _core.steering_variables() if claim.shipped else {}
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    print(f"{claim.name}: re-enacting its method", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as out:
        words = _words(claim, {"out": out, "python": python, "nvcc": _nvcc()})
        try:
            done = subprocess.run(
                words,
                cwd=claim.folder,
                env=environment | {"PYTHONDONTWRITEBYTECODE": "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_LIMIT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise MethodError(f"its method took more than {_LIMIT_SECONDS} s") from None
        except OSError as error:
            raise MethodError(f"its method needs {words[0]}: {error.strerror}") from None
    if missing := re.search(r"^ModuleNotFoundError: No module named '(\w+)", done.stderr, re.MULTILINE):
        raise MethodError(
            f"its method needs {missing[1]}; install it, or name a Python that has it with --python"
        )
    if done.returncode != 0:
        said = done.stderr.strip().splitlines()[-1:] or [f"status {done.returncode}"]
        raise MethodError(f"its method failed: {said[0]}")
    printed = dict(re.findall(r"^(cpu|gpu|waited|libraries): *(.*?)\s*$", done.stdout, re.MULTILINE))
    return MethodRun(
        claim=claim.name,
        params=claim.case,
        command=claim.method,
        cpu_seconds=_seconds(printed, "cpu"),
        gpu_seconds=_seconds(printed, "gpu"),
        waited_seconds=_seconds(printed, "waited") if "waited" in printed else None,
        libraries=printed.get("libraries", ""),
    )


def _nvcc() -> str:
    return os.environ.get("CUDACXX") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"


def _words(claim: Claim, tools: dict[str, str]) -> list[str]:
    command = Command.split(claim.method or "")
    values = tools | {name: str(value) for name, value in claim.case.items()}
    for name in (name for word in command.words for name in places(word) - set(values)):
        raise InputError(f"{{{name}}} in its method has no value; give it in [case]")
    words = command.filled(values)
    if command.words[0] == "{nvcc}" and (host := os.environ.get("CUDAHOSTCXX")):
        words[1:1] = ["-ccbin", host]
    return words


def _seconds(printed: dict[str, str], name: str) -> float:
    try:
        if 0 < (seconds := float(printed[name])) < math.inf:
            return seconds
    except (KeyError, ValueError):
        pass
    raise MethodError(f'its method printed no line such as "{name}: 0.25", in seconds')
