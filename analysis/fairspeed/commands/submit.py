"""Runs what is missing of a plan: here, or as Slurm job arrays if the plan has targets."""

import argparse
import fcntl
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.plans import output, slurm
from fairspeed.plans.arrays import cluster_progress, in_queue, submit_array
from fairspeed.plans.cards import architectures_of
from fairspeed.plans.local import local_progress, run_here
from fairspeed.plans.merge import merge
from fairspeed.plans.plan import Plan
from fairspeed.plans.progress import Progress
from fairspeed.plans.work import Work, work_of
from fairspeed.text.markup import one_line

_INTERRUPTED = 130
_LONGEST_PAUSE = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", type=Path, metavar="PLAN", help="a TOML file; see docs/plans.md")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the study's folder (default: results/ and the plan's name)"
    )
    parser.add_argument("--part", action="append", default=[], metavar="NAME[,NAME]", help="only these parts")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--dry-run", action="store_true", help="show the jobs and their time; start nothing")
    action.add_argument("--status", action="store_true", help="show progress and merge; start nothing")
    action.add_argument("--wait", action="store_true", help="wait for Slurm's jobs to end, and merge")
    parser.add_argument(
        "--cards", action="store_true", help="print the nodes' GPU architectures; start nothing"
    )


def main(args: argparse.Namespace) -> int:
    plan = Plan.read(args.plan)
    if args.cards:
        print(*architectures_of(plan))
        return 0
    parts = plan.chosen([name.strip() for names in args.part for name in names.split(",")])
    works = [work for part in parts for work in work_of(plan, part)]
    study: Path = args.out or Path("results", args.plan.stem)
    if study.exists() and not study.is_dir():
        raise InputError(f"--out needs a folder, but {study} is a file")
    if args.dry_run:
        _dry_run(works, study)
        return 0

    status = 0
    if args.status:
        progresses = _merged(works, study)
    elif plan.targets:
        progresses = _submit(works, study, args.wait)
    else:
        status = _run_here(works, study)
        progresses = _progress(works, study)
    print(output.status(progresses), *output.strangers(plan.file_names(), study), sep="\n")
    if any(progress.running or progress.queued for progress in progresses):
        print("To follow the jobs and merge their results, give the same command with --status.")
    if missing := any(progress.missing for progress in progresses):
        print("Submitting the plan again runs the missing cases.")
    print(f"Study: {one_line(str(study))}")
    failed = any(progress.failed_rows for progress in progresses)
    return 0 if args.status else max(status, int(failed or missing))


def _progress(works: list[Work], study: Path) -> list[Progress]:
    return (
        cluster_progress(works, study) if works[0].target else [local_progress(one, study) for one in works]
    )


def _merged(works: list[Work], study: Path) -> list[Progress]:
    progresses = _progress(works, study)
    if works[0].target:
        merge(progresses, study)
    return progresses


def _checked_limit(works: list[Work]) -> int:
    """Slurm's limit on an array, once it has accepted every target."""
    limit = slurm.array_limit()
    for target in {work.target.name: work.target for work in works if work.target}.values():
        slurm.check(target)
    return limit


def _dry_run(works: list[Work], study: Path) -> None:
    limit = slurm.USUAL_ARRAY_LIMIT
    if works[0].target and shutil.which("sbatch"):
        limit = _checked_limit(works)
    elif works[0].target:
        print(f"There is no Slurm here to check the targets; assuming arrays of {limit}.", file=sys.stderr)
    print(output.dry_run(_progress(works, study), limit))


@contextmanager
def _alone_in(study: Path) -> Iterator[None]:
    _core.check_writable(study / "results.json")
    folder = os.open(study, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another fairspeed submit is at work in {study}; see --status") from None
        yield
    finally:
        os.close(folder)


def _run_here(works: list[Work], study: Path) -> int:
    """Returns 2 if a part was refused. A part that fails does not stop the others."""
    statuses = []
    with _alone_in(study):
        for progress in _progress(works, study):
            if progress.missing:
                statuses.append(run_here(progress, study))
                if statuses[-1] == _INTERRUPTED:
                    raise KeyboardInterrupt
                print(flush=True)
    return 2 if 2 in statuses else 0


def _submit(works: list[Work], study: Path, wait: bool) -> list[Progress]:
    if "\\" in str(study.resolve()):
        raise InputError(f"Slurm cannot write logs under {study.resolve()}, because of its backslash")
    limit = _checked_limit(works)
    with _alone_in(study):
        progresses = _merged(works, study)
        for progress in progresses:
            jobs = progress.jobs()
            for array in (jobs[start : start + limit] for start in range(0, len(jobs), limit)):
                number = submit_array(progress.work, array, study)
                progress.queued |= {case.number for job in array for case in job}
                count = _core.counted(len(array), "job")
                print(f"{progress.work.name}: submitted array {number} with {count}", flush=True)
    if not wait:
        return progresses
    pause = 1.0
    while in_queue(works, study):
        time.sleep(pause)
        pause = min(1.1 * pause, _LONGEST_PAUSE)
    return _merged(works, study)
