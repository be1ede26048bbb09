"""What a referee would ask about one program."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairspeed import _core
from fairspeed.model.fields import AuditWarning
from fairspeed.model.records import Machine
from fairspeed.programs import unoptimised
from fairspeed.programs.entrant import Entrant
from fairspeed.programs.gpu_times import gpu_times

_ONE_CORE = 1.25
# A shorter process is mostly the loading of libraries.
_TELLING_SECONDS = 0.02

TOO_LONG = "timer-too-long"
UNOPTIMISED = "debug-build"
NOT_ON_GPU = "no-gpu-work"


def on_one_core(entrant: Entrant, machine: Machine) -> bool:
    telling = machine.cpu.cores_usable > 1 and entrant.median > _TELLING_SECONDS
    return telling and entrant.busy_cores < _ONE_CORE


def audit(entrant: Entrant, others: Sequence[Entrant], machine: Machine) -> list[AuditWarning]:
    if entrant.differs:
        return [AuditWarning("different-answers", f"{entrant.reason}; either may be the wrong one")]
    if not entrant.ok:
        return []
    side = _gpu_side(entrant, machine) if entrant.on_gpu else _cpu_side(entrant, others, machine)
    return [*_timer(entrant), *side]


def _timer(entrant: Entrant) -> Iterator[AuditWarning]:
    if entrant.no_timer:
        yield AuditWarning("no-timer", entrant.no_timer)
    if (own := entrant.own_seconds) is None:
        return
    if (matches := max(one.matches for one in entrant.own)) > 1:
        yield AuditWarning("ambiguous-timer", f"--timer matches {matches} times, and the last was taken")
    if entrant.timer_outlasts_process:
        yield AuditWarning(
            TOO_LONG,
            f"its timer printed {_core.duration(own)} in a process of {_core.duration(entrant.median)}: it "
            "adds up the time of all threads, as clock() does, or --timer lacks its unit",
        )
    elif entrant.timer_is_coarse:
        step = _core.duration(entrant.resolution)
        yield AuditWarning("coarse-timer", f"its timer printed {own:g} s, in steps of {step}")


def _cpu_side(entrant: Entrant, others: Sequence[Entrant], machine: Machine) -> Iterator[AuditWarning]:
    most_threads = max(one.threads for one in others if one.contender == entrant.contender)
    if entrant.threads == most_threads and on_one_core(entrant, machine):
        cores = machine.cpu.cores_usable
        yield AuditWarning("one-core", f"it kept {entrant.busy_cores:.1f} of {cores} cores busy")
    # The program may follow a launcher, such as env or taskset.
    words = entrant.command.filled(entrant.values)
    for word in words:
        if Path(word).name == entrant.command.name or word == words[0]:
            found = shutil.which(word)
            if evidence := found and unoptimised.evidence(Path(found)):
                yield AuditWarning(UNOPTIMISED, f"it seems to be built without optimisation: {evidence}")


def _gpu_side(entrant: Entrant, machine: Machine) -> Iterator[AuditWarning]:
    if entrant.traced and entrant.traced.totals.kernels:
        yield from (time.fault for time in gpu_times(entrant) if time.fault)
    elif entrant.traced:
        yield AuditWarning(NOT_ON_GPU, "it started CUDA, but ran no kernel")
    elif not machine.gpus:
        yield AuditWarning(
            NOT_ON_GPU, f"it cannot have used a GPU that fairspeed knows: {machine.no_gpu_reason}"
        )
    elif entrant.without_cuda:
        yield AuditWarning(NOT_ON_GPU, "it never started CUDA, so it used another interface, or only the CPU")
