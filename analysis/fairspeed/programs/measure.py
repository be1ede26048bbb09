"""A whole experiment on programs, case by case, into a results file."""

import copy
import functools
import json
import os
import shlex
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from fairspeed import _core
from fairspeed.harness import program
from fairspeed.model.fields import ProgramLadder
from fairspeed.model.records import CPU, Json, Machine
from fairspeed.model.results import Results
from fairspeed.programs.audit import audit
from fairspeed.programs.cases import THREADS, Point
from fairspeed.programs.entrant import Entrant
from fairspeed.programs.ladder import rungs
from fairspeed.programs.plan import Plan
from fairspeed.programs.race import Race
from fairspeed.programs.rows import row
from fairspeed.programs.summary import summary
from fairspeed.text.markup import one_line

_SEED = 1
_STEERING = ("OMP_", "GOMP_", "KMP_", "MKL_", "CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_")


def measure(plan: Plan, out: Path, *, overwrite: bool = False) -> Results:
    """Each case is on disk when it ends, so that an interruption loses only the case in hand."""
    with closing(_core.Writer(out, overwrite)) as writer:
        for results in _cases(plan):
            results.append_to(writer)
    return Results.read(out)


def _cases(plan: Plan) -> Iterator[Results]:
    # These would otherwise end this process and leave the user's program running.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    began = time.monotonic()
    machine = _machine(plan)
    empty = _empty_document(plan, machine)
    for number, point in enumerate(plan.points, 1):
        entrants = _entrants(plan, point, machine)
        race = Race(plan, entrants, functools.partial(_show, f"case {number} of {len(plan.points)}: "))
        try:
            race.warm_up()
            if number == 1:
                race.check_patterns()
            race.take_rounds(_SEED)
            race.trace()
        finally:
            _show()
        document = copy.deepcopy(empty)
        _add_case(document, entrants, point, plan, machine)
        document["provenance"] |= {
            "complete": number == len(plan.points),
            "elapsed_seconds": time.monotonic() - began,
        }
        yield _analysed(document)


def _show(*words: str) -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K" + one_line("".join(words))[:78], end="", file=sys.stderr, flush=True)


def _machine(plan: Plan) -> Machine:
    """With every CPU, as the programs have. Roofs take a while, and only their ratios are of use here."""
    machine = program.machine("--cpus=all", "--no-roofs")
    return program.machine("--cpus=all") if machine.gpus and plan.cpu and plan.gpu else machine


def _empty_document(plan: Plan, machine: Machine) -> Json:
    experiment = plan.experiment
    steering = {name: value for name, value in os.environ.items() if name.startswith(_STEERING)}
    return {
        "format": _core.RESULTS_FORMAT,
        "provenance": {
            "version": _core.VERSION,
            "commit": "",
            "dirty": False,
            "command": shlex.join(["fairspeed", *sys.argv[1:]]),
            "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "seed": _SEED,
            "compilers": {},
            "libraries": {},
            "environment": {name: value for name, value in steering.items() if "_NUM_THREADS" not in name},
            "experiment": {"workloads": [plan.name], "threads": experiment.threads, "cpus": "all"},
        },
        "machine": asdict(machine),
        "measurements": [],
        "speedups": [],
        "programs": {"experiment": asdict(experiment), "ladders": []},
    }


def _analysed(document: Json) -> Results:
    """A command or a file's name need not be UTF-8, but a results file is."""
    text = os.fsencode(json.dumps(document, ensure_ascii=False)).decode("utf-8", "replace")
    return Results.analyse(json.loads(text), "the programs' rows")


def _entrants(plan: Plan, point: Point, machine: Machine) -> list[Entrant]:
    """The host code of a GPU program gets every core."""
    cores = machine.cpu.cores_usable
    counts = dict.fromkeys(plan.experiment.threads or [cores])
    device = machine.gpus[0].device if machine.gpus else "gpu"
    lines = [(CPU, name, command, count) for name, command in plan.cpu.items() for count in counts]
    lines += [(device, name, command, cores) for name, command in plan.gpu.items()]
    return [Entrant(*line, point.words | {THREADS: str(line[3])}) for line in lines]


def _add_case(document: Json, entrants: list[Entrant], point: Point, plan: Plan, machine: Machine) -> None:
    audits = {entrant: audit(entrant, entrants, machine) for entrant in entrants}
    document["measurements"] += [row(entrant, audits[entrant], point.params, plan) for entrant in entrants]
    cpus = [entrant for entrant in entrants if entrant.ok and not entrant.on_gpu]
    for gpu in (entrant for entrant in entrants if entrant.ok and entrant.on_gpu and cpus):
        steps = rungs(cpus, gpu, machine)
        words = summary(steps, gpu, audits, plan, machine)
        ladder = ProgramLadder(plan.name, point.params, gpu.contender, steps, words)
        document["programs"]["ladders"].append(asdict(ladder))
