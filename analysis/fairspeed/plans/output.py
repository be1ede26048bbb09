"""What `fairspeed submit` prints."""

import re
import shlex
from pathlib import Path

from fairspeed import _core
from fairspeed.plans import local
from fairspeed.plans.arrays import case_ranges
from fairspeed.plans.progress import Progress
from fairspeed.text.markup import one_line
from fairspeed.text.terminal import columns

_MOST_JOBS = 4
_LONGEST_COMMAND = 400


def _time(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _command(words: list[str]) -> str:
    text = one_line(shlex.join(words))
    return text if len(text) <= _LONGEST_COMMAND else text[:_LONGEST_COMMAND] + " ..."


def status(progresses: list[Progress]) -> str:
    rows = [["results", "cases", "done", "running", "queued", "missing", "time left"]]
    notes = []
    for one in progresses:
        counts = one.work.cases, one.done, one.running, one.queued, one.missing
        left = f"~{_time(one.seconds_left())}" if len(one.done) < len(one.work.cases) else "-"
        rows.append([one.work.name, *(str(len(cases)) for cases in counts), left])
        notes += one.notes
        if one.failed_rows:
            notes.append(f"FAILED: {_core.counted(one.failed_rows, 'row')} of {one.work.name}.")
    return "\n".join([columns(rows, "lrrrrrr", indent=0), *map(one_line, notes)])


def strangers(names: list[str], study: Path) -> list[str]:
    """A line about the results files that a study's folder holds beside those of `names`."""
    others = [
        path.name
        for path in sorted(study.glob("*.json"))
        if path.stem not in names and re.sub(r"\.[0-9]+$", "", path.stem) not in names
    ]
    return [one_line(f"Also in {study}, from no part of the plan: {', '.join(others)}.")] * bool(others)


def dry_run(progresses: list[Progress], array_limit: int) -> str:
    lines = []
    total_jobs, total_seconds = 0, 0.0
    for progress in progresses:
        work, jobs = progress.work, progress.jobs()
        seconds = progress.seconds(progress.missing)
        total_jobs, total_seconds = total_jobs + len(jobs), total_seconds + seconds
        cases = f"{len(progress.missing)} of {_core.counted(len(work.cases), 'case')}"
        if not jobs:
            lines += [f"{work.name}: nothing to run", ""]
        elif work.target is None:
            lines += [
                f"{work.name}: {cases}, about {_time(seconds)}",
                f"  {_command(local.command(progress))}",
                "",
            ]
        else:
            arrays = _core.counted(-(-len(jobs) // array_limit), "array")
            cases += f" in {_core.counted(len(jobs), 'job')} and {arrays}"
            lines += [
                f"{work.name}: {cases}, about {_time(seconds)}",
                f"  {_command(['sbatch', *work.target.options])}",
                f"  {_command(['fairspeed', *work.arguments])}",
            ]
            lines += [
                f"    job {number}: cases {case_ranges(job)}, about {_time(progress.seconds(job))}"
                for number, job in enumerate(jobs[:_MOST_JOBS], start=1)
            ]
            lines += [f"    and {len(jobs) - _MOST_JOBS} more"] * (len(jobs) > _MOST_JOBS) + [""]
    if not total_jobs:
        return "\n".join([*lines, "Nothing is missing."])
    nodes = " of node time" * any(progress.work.target is not None for progress in progresses)
    total = f"{_core.counted(total_jobs, 'job')}, about {_time(total_seconds)}{nodes}"
    return "\n".join([*lines, f"{total}. Nothing was started."])
