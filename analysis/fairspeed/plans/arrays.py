"""Work on Slurm. Each job array has a folder, with its script, its record, and each job's shard and log.

A shard is written by one job on one node, and never again. What it lacks goes into a later array, so the
shards and the queue together always tell which cases are missing.
"""

import json
import secrets
import shlex
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.harness import program
from fairspeed.plans import slurm
from fairspeed.plans.part import RUN
from fairspeed.plans.progress import Progress, read_document
from fairspeed.plans.work import PlannedCase, Work

_RECORD = "array.json"


@dataclass(frozen=True)
class Array:
    """`name` is unique, and is recorded before Slurm sees it. `jobs` holds the numbers of cases."""

    folder: Path
    name: str
    conditions: list[str]
    jobs: list[list[int]]


def _home(work: Work, study: Path) -> Path:
    return study / "jobs" / work.name


def _arrays(work: Work, study: Path) -> list[Array]:
    arrays = []
    for path in sorted(_home(work, study).glob(f"*/{_RECORD}")):
        try:
            arrays.append(Array(path.parent, **json.loads(path.read_bytes())))
        except (ValueError, TypeError):
            raise InputError(f"{path} is damaged; remove its folder to measure those cases again") from None
    return arrays


def in_queue(works: list[Work], study: Path) -> bool:
    return bool(slurm.queue([array.name for work in works for array in _arrays(work, study)]))


def cluster_progress(works: list[Work], study: Path) -> list[Progress]:
    arrays = [_arrays(work, study) for work in works]
    # The queue is read first: a job that ends in between then counts as running, and not as lost.
    queue = slurm.queue([array.name for group in arrays for array in group])
    return [_progress(work, group, queue) for work, group in zip(works, arrays, strict=True)]


def _progress(work: Work, arrays: list[Array], queue: dict[tuple[str, int], bool]) -> Progress:
    progress = Progress(work)
    numbers = {case.key: case.number for case in work.cases}
    planned = set(numbers.values())
    ended: list[tuple[Path, set[int]]] = []
    for array in arrays:
        for index, job in enumerate(array.jobs):
            shard, started = array.folder / f"{index}.json", queue.get((array.name, index))
            cases = planned.intersection(job)
            if started is not None or shard.exists():
                work.check_same(array.conditions, array.folder)
            if started is None:
                ended.append((shard.with_suffix(".log"), cases))
            else:
                (progress.running if started else progress.queued).update(cases)
            if shard.exists():
                progress.documents.append(document := read_document(shard))
                progress.done |= {numbers[key] for key in work.found_in(document, shard)}
                # A case has no rows where none of its contenders has a device.
                progress.done |= cases if document["provenance"]["complete"] else set()
    progress.running -= progress.done
    progress.queued -= progress.done
    missing = {case.number for case in progress.missing}
    for log in [log for log, cases in ended if cases & missing and log.exists()][-1:]:
        said = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        progress.notes.append(f"A job of {work.name} ended early; see {log}" + f": {said}" * bool(said))
    return progress


def case_ranges(job: list[PlannedCase]) -> str:
    """As `run --cases` takes them: "1-10,15"."""
    runs = groupby(enumerate(case.number for case in job), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def submit_array(work: Work, jobs: list[list[PlannedCase]], study: Path) -> str:
    """Returns the array's id."""
    assert work.target
    home = _home(work, study)
    last = max((int(path.name) for path in home.glob("*") if path.name.isdecimal()), default=0)
    folder = home / f"{last + 1:04}"
    folder.mkdir(parents=True)
    name = f"{work.name}.{secrets.token_hex(4)}"
    script = folder / "job.sh"
    numbers = [[case.number for case in job] for job in jobs]
    record = json.dumps({"name": name, "conditions": work.conditions, "jobs": numbers})
    texts = {script: _script(work, jobs, folder), folder / _RECORD: record}
    _core.write_files([(path, text.encode(errors="surrogateescape")) for path, text in texts.items()])
    return slurm.submit(work.target, name, script, len(jobs))


def _script(work: Work, jobs: list[list[PlannedCase]], folder: Path) -> str:
    assert work.target
    command = shlex.join([str(program.path()), *work.arguments])
    if work.part.command == RUN:
        command += ' --cases="${cases[SLURM_ARRAY_TASK_ID]}"'
    lines = [
        "#!/bin/bash -l",  # Only a login shell is sure to have `module`.
        "set -e",
        f"cd {shlex.quote(str(work.part.folder))}",
        *work.target.setup,
        f"cd {shlex.quote(str(folder.absolute()))}",
        f"cases=({' '.join(map(case_ranges, jobs))})",
        f'exec {command} --out="$SLURM_ARRAY_TASK_ID.json"',
    ]
    return "\n".join(lines) + "\n"
