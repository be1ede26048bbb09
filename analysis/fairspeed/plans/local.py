"""Work on this machine: one process for a part, which writes the part's results file itself."""

import shlex
import subprocess
import sys
from pathlib import Path

from fairspeed.errors import InputError
from fairspeed.harness import program
from fairspeed.plans.progress import Progress, read_document
from fairspeed.plans.work import Work
from fairspeed.text.markup import one_line


def local_progress(work: Work, study: Path) -> Progress:
    path = study / f"{work.name}.json"
    if not path.exists():
        return Progress(work)
    document = read_document(path)
    try:
        words = shlex.split(document["provenance"]["command"])
    except ValueError:
        raise InputError(f"{path} is not from this plan; move it, or choose another --out") from None
    work.check_same([word for word in words[1:] if not word.startswith("--out=")], path)
    found, complete = work.found_in(document, path), document["provenance"]["complete"]
    return Progress(work, [document], {case.number for case in work.cases if complete or case.key in found})


def command(progress: Progress) -> list[str]:
    """To be run in the study's folder, so that the file does not record where that is."""
    work = progress.work
    return ["fairspeed", *work.arguments, f"--out={work.name}.json", *["--resume"] * bool(progress.documents)]


def run_here(progress: Progress, study: Path) -> int:
    """Returns the exit status."""
    words = command(progress)
    print(one_line(shlex.join(words)), file=sys.stderr, flush=True)
    return subprocess.run([program.path(), *words[1:]], cwd=study).returncode
