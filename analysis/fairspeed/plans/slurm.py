"""Slurm's commands. None of them needs accounting."""

import os
import re
import subprocess
from collections.abc import Collection
from pathlib import Path

from fairspeed.errors import InputError
from fairspeed.plans.target import Target

USUAL_ARRAY_LIMIT = 1001

# Slurm would run a requeued job's finished cases again. The next submission runs only the others.
_OPTIONS = ("--nodes=1", "--ntasks=1", "--no-requeue")


def _call(*command: str, folder: Path | None = None) -> str:
    # A user's defaults for squeue could hide jobs, which would then be submitted twice.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
        )
    except FileNotFoundError:
        raise InputError(f"the plan has targets, which need Slurm, and {command[0]} is not on PATH") from None
    if done.returncode != 0:
        said = (line.removeprefix(f"{command[0]}: ") for line in (done.stderr or done.stdout).splitlines())
        raise InputError(f"{command[0]} says: {'; '.join(line.removeprefix('error: ') for line in said)}")
    return done.stdout


def array_limit() -> int:
    """The most jobs that one array may have."""
    settings = _call("scontrol", "show", "config")
    limits = re.findall(r"(?:^MaxArraySize\s*=\s*|\bmax_array_tasks=)(\d+)", settings, re.MULTILINE)
    limit = min(map(int, limits), default=USUAL_ARRAY_LIMIT)
    if limit == 0:
        raise InputError("this cluster allows no job arrays: its MaxArraySize is 0")
    return limit


def gpu_types(partitions: str) -> list[str]:
    """The type of each kind of GPU in these partitions, or in all. It is empty where the site gives none."""
    listed = _call(
        "sinfo", "--noheader", "--all", "--format=%G", *[f"--partition={partitions}"] * bool(partitions)
    )
    return re.findall(r"\bgpu(?::([^:,(\s]+))?:\d+", listed)


def check(target: Target) -> None:
    """Raises InputError if Slurm would refuse the target's jobs. Submits nothing."""
    try:
        _call("sbatch", "--test-only", *_OPTIONS, *target.options, "--wrap=true")
    except InputError as error:
        words = {"partition": "partition", "feature": "constraint", "gres": "gpus", "time limit": "time"}
        keys = [key for word, key in words.items() if word in str(error) and key in target.table.values]
        raise InputError(f"{target.table.where(keys[0] if keys else '').rstrip('.')}: {error}") from None


def submit(target: Target, name: str, script: Path, jobs: int) -> str:
    """An array that starts in the script's folder, and leaves its logs there. Returns its id."""
    logs = str(script.parent.resolve()).replace("%", "%%")
    array = f"--array=0-{jobs - 1}", f"--job-name={name}", f"--output={logs}/%a.log"
    said = _call(
        "sbatch", "--parsable", *_OPTIONS, *target.options, *array, script.name, folder=script.parent
    )
    return said.strip().partition(";")[0]


def queue(names: Collection[str]) -> dict[tuple[str, int], bool]:
    """Whether each unfinished job of these arrays has started, by its array's name and its index."""
    if not names:
        return {}
    listed = _call(
        "squeue", "--noheader", "--all", "--array", f"--name={','.join(names)}", "--format=%j %K %T"
    )
    return {
        (name, int(index)): state != "PENDING" for name, index, state in map(str.split, listed.splitlines())
    }
