"""How much of the factor between two programs survives each fairer way of counting."""

from collections.abc import Sequence
from dataclasses import replace

from fairspeed import _core
from fairspeed.model.fields import ProgramRung
from fairspeed.model.records import Machine
from fairspeed.programs.audit import on_one_core
from fairspeed.programs.entrant import Entrant
from fairspeed.programs.gpu_times import GpuTime, gpu_times

OWN, WAITED, COPIES, PROCESS, CORES = "own", "waited", "copies", "process", "cores"
AT_MOST, AT_LEAST = "at most", "at least"

_BUSY_SHARE = 0.9


def rungs(cpus: Sequence[Entrant], gpu: Entrant, machine: Machine) -> list[ProgramRung]:
    """All are `ok`. Each rung takes the CPU program that is fastest by its way of counting."""
    timed = [cpu for cpu in cpus if cpu.own_seconds]
    by_timer = min(timed, key=lambda cpu: cpu.own_seconds or 0, default=None)
    by_process = min(cpus, key=lambda cpu: cpu.median)
    waited, copied = gpu_times(gpu)
    process = _process(by_process, gpu)
    by_timers = [
        _own(by_timer, gpu),
        _corrected(WAITED, "with the GPU's work waited for", by_timer, waited),
        _corrected(COPIES, "with copies", by_timer, copied),
    ]
    return [*by_timers, process, _all_cores(process, by_timers, by_process, machine)]


def _rung(name: str, label: str, cpu: Entrant | None, over: float | None, under: float | None) -> ProgramRung:
    factor = over / under if over and under else None
    return ProgramRung(name, label, factor, "", None, None, cpu.contender if cpu else "", over, under, "")


def _with_interval(rung: ProgramRung, over: list[float], under: list[float]) -> ProgramRung:
    low, high = _core.repeatable_interval(over, under) or (None, None)
    return replace(rung, low=low, high=high)


def _times(rung: ProgramRung) -> str:
    assert rung.factor and rung.cpu_seconds and rung.gpu_seconds
    times = f"{_core.duration(rung.cpu_seconds)} against {_core.duration(rung.gpu_seconds)}"
    interval = f", 95% interval {_core.interval(rung.low, rung.high)}" if rung.low and rung.high else ""
    return f"{_core.factor(rung.factor)} ({times}{interval})"


def _own(cpu: Entrant | None, gpu: Entrant) -> ProgramRung:
    rung = _rung(OWN, "by their own timers", cpu, cpu.own_seconds if cpu else None, gpu.own_seconds)
    if cpu is None or rung.factor is None:
        if not gpu.own and not gpu.no_timer:
            return replace(rung, note="Their own timers were not read; --timer reads them.")
        side = "GPU" if cpu else "CPU"
        return replace(rung, note=f"The {side} program's timer gave no time above zero.")
    if all(cpu.own_samples) and all(gpu.own_samples):
        rung = _with_interval(rung, cpu.own_samples, gpu.own_samples)
    note = f"By the programs' own timers, the speedup is {_times(rung)}."
    for side, one in (("CPU", cpu), ("GPU", gpu)):
        if one.timer_outlasts_process:
            note += f" The {side} program's timer cannot be right: it shows more than the whole process took."
        elif one.timer_is_coarse:
            note += f" The {side} program prints its time to only one digit, so that factor is rough."
    return replace(rung, note=note)


def _corrected(name: str, label: str, cpu: Entrant | None, time: GpuTime) -> ProgramRung:
    over = cpu.own_seconds if cpu and not cpu.timer_outlasts_process else None
    rung = _rung(name, label, cpu, over, time.seconds)
    note = time.note
    if rung.factor and time.least:
        rung = replace(rung, bound=AT_MOST)
        note += f" {label[0].upper()}{label[1:]}, the speedup is at most {_times(rung)}."
    if over and time.most:
        reading = "If both timers stand for the whole job" if name == WAITED else "With all the copies added"
        note += f" {reading}, it would be {_core.factor(over / time.most)}."
    return replace(rung, note=note)


def _process(cpu: Entrant, gpu: Entrant) -> ProgramRung:
    rung = _rung(PROCESS, "process against process", cpu, cpu.median, gpu.median)
    rung = _with_interval(rung, cpu.seconds, gpu.seconds)
    note = f"From the start of each process to its end, the speedup is {_times(rung)}"
    if rung.low is None or rung.high is None:
        note += f", from {len(gpu.seconds)} runs, too few for an interval"
    elif rung.high < 1:
        note += ", so the CPU program finishes first"
    elif rung.low <= 1:
        note += ", which does not tell the two apart"
    if gpu.traced and gpu.traced.startup_seconds:
        note += f"; up to {_core.duration(gpu.traced.startup_seconds)} pass before the GPU gets any work"
    return replace(rung, note=note + ".")


def _all_cores(
    process: ProgramRung, timers: list[ProgramRung], cpu: Entrant, machine: Machine
) -> ProgramRung:
    """Perfect scaling is the most that idle cores can give, so the speedup cannot fall further by them."""
    cores = machine.cpu.cores_usable
    # A program that waits for its input still holds the one core that it runs on.
    share = min(1, max(1, cpu.busy_cores) / cores)
    label = f"if the CPU program used all {cores} cores" if cores > 1 else "if the CPU program used its core"
    rung = replace(_rung(CORES, label, cpu, cpu.median * share, process.gpu_seconds), bound=AT_LEAST)
    note = f"The CPU program kept {cpu.busy_cores:.1f} of {_core.counted(cores, 'core')} busy"
    if rung.factor and share < _BUSY_SHARE:
        note += (
            f"; if it scaled perfectly to all of them, that speedup would fall to {_core.factor(rung.factor)}"
        )
        # Cores are counted over the process, which speaks for the timer only if that covers most of it.
        copies = timers[-1]
        covers_most = copies.cpu == cpu.contender and cpu.median / 2 <= (copies.cpu_seconds or 0)
        if copies.factor and covers_most and on_one_core(cpu, machine):
            note += f", and the one with copies to about {_core.factor(copies.factor * share)}"
    return replace(rung, note=note + ".")
