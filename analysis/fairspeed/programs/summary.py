"""A ladder in sentences that a referee could paste into a review."""

from collections.abc import Iterator, Mapping

from fairspeed import _core
from fairspeed.model.fields import AuditWarning, ProgramRung
from fairspeed.model.records import CPU, Machine
from fairspeed.programs.audit import NOT_ON_GPU, UNOPTIMISED
from fairspeed.programs.entrant import Entrant
from fairspeed.programs.plan import Plan

_ROOFS = {"bandwidth": "memory bandwidth", "f32": "f32 arithmetic"}


def summary(
    rungs: list[ProgramRung],
    gpu: Entrant,
    audits: Mapping[Entrant, list[AuditWarning]],
    plan: Plan,
    machine: Machine,
) -> str:
    """`audits` has every entrant of the case."""
    names = list(dict.fromkeys(rung.cpu for rung in rungs if rung.cpu))
    opening = f"We ran {gpu.contender} and {names[-1]} unmodified and in turns, {len(gpu.seconds)} times each"
    if names[1:]:
        opening += f"; by its own timer the fastest CPU program is {names[0]}, which the timers' factors use"
    checked = "Their answers agree." if gpu.verified else "Their answers were not compared."
    doubts = [
        f"The program {entrant.contender} {warning.message.removeprefix('it ')}."
        for entrant, warnings in audits.items()
        for warning in warnings
        if warning.code in (NOT_ON_GPU, UNOPTIMISED) and (entrant is gpu or entrant.contender in names)
    ]
    if _core.is_telling_load(others := gpu.other_cores or 0, machine.cpu.cores_usable):
        doubts.append(f"Other work kept {others:.1f} cores busy meanwhile, which favours the GPU program.")
    failed = [f"{one.contender} failed, and is left out." for one in audits if not (one.ok or one.on_gpu)]
    sentences = [f"{opening}.", checked, *doubts, *failed, *(rung.note for rung in rungs)]
    sentences += _roofs(machine, gpu.device)
    if not plan.experiment.tuned:
        sentences.append("Neither program is known to be tuned, so this compares them and not the hardware.")
    return " ".join(filter(None, dict.fromkeys(sentences)))


def _roofs(machine: Machine, device: str) -> Iterator[str]:
    cpu, gpu = machine.roofs.get(CPU, {}), machine.roofs.get(device, {})
    ratios = [
        f"{_core.factor(gpu[roof] / cpu[roof])} the {name}"
        for roof, name in _ROOFS.items()
        if cpu.get(roof) and gpu.get(roof)
    ]
    if ratios:
        yield f"For scale, this GPU has {' and '.join(ratios)} of this CPU."
