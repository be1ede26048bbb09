"""What a GPU program's own time becomes once its work is waited for, and once its copies are counted."""

from dataclasses import dataclass

from fairspeed import _core
from fairspeed.model.fields import AuditWarning, TimedWork
from fairspeed.programs.entrant import Entrant, Traced

# The GPU's clock is set against the host's to about this.
_SKEW_SECONDS = 20e-6
_TELLING_SHARE = 0.1
# The traced run is another run, which may have been slower by this.
_RUN_TO_RUN = 1.25
_TELLING_COPIES = 0.05
_WHOLE_SHARE = 0.95

NO_WAIT = "timer-does-not-wait"


@dataclass(frozen=True)
class GpuTime:
    """`seconds` is None where the evidence does not tell. With `least`, the true time may be longer.

    `note` is a sentence about the program. `most` is the time on the harshest reading, where that differs.
    """

    seconds: float | None
    note: str = ""
    least: bool = False
    fault: AuditWarning | None = None
    most: float | None = None


def gpu_times(gpu: Entrant) -> tuple[GpuTime, GpuTime]:
    """With the work waited for, and also with copies."""
    own, traced = gpu.own_seconds, gpu.traced
    if own is None or gpu.timer_outlasts_process:
        return GpuTime(None), GpuTime(None)
    if traced is None:
        unknown = (
            "Whether the GPU program's timer waits for the GPU, and whether it counts the copies, is unknown"
        )
        return GpuTime(None, f"{unknown}, because it was not traced: {gpu.no_trace}."), GpuTime(None)
    if not traced.totals.kernels:
        return GpuTime(None), GpuTime(None)
    # No time that the timer printed can have held more work than this.
    room = _RUN_TO_RUN * max(gpu.own_samples) + gpu.resolution + _SKEW_SECONDS
    if traced.timed is None:
        return _by_totals(own, room, traced)
    waited = _waited(own, room, traced.timed)
    return waited, _with_copies(waited, traced, traced.timed)


def _waited(own: float, room: float, timed: TimedWork) -> GpuTime:
    if timed.unfinished_seconds <= max(_TELLING_SHARE * own, _SKEW_SECONDS) and timed.busy_seconds <= room:
        return GpuTime(own, "The GPU program's timer covers the work that it launches.")
    problem = (
        f"timer stops before the GPU has finished: it printed {_core.duration(own)}, and the work "
        f"launched under it takes {_core.duration(timed.busy_seconds)}"
    )
    seconds = max(own + timed.unfinished_seconds, timed.busy_seconds)
    return GpuTime(seconds, f"The GPU program's {problem}.", True, AuditWarning(NO_WAIT, f"its {problem}"))


def _with_copies(waited: GpuTime, traced: Traced, timed: TimedWork) -> GpuTime:
    """A timer around a part of the kernels is charged with that share of the copies."""
    assert waited.seconds is not None
    if not traced.copy_seconds:
        note = "It made no explicit copies; moves of managed memory are not traced."
        return GpuTime(waited.seconds, note, least=True)
    share = timed.kernel_seconds / (traced.totals.kernel_seconds or 1)
    owed = max(0, share * traced.copy_seconds - timed.copy_seconds)
    outside = max(0, traced.copy_seconds - timed.copy_seconds)
    if not outside:
        return GpuTime(waited.seconds, "The copies between host and GPU are inside it.", waited.least)
    problem = f"timer leaves out {_core.duration(outside)} of copies between host and GPU"
    note, most = f"Its {problem}.", None
    if share < _WHOLE_SHARE:
        note += (
            f" It covers {_core.percent(share)} of the program's kernel time, so it is charged with that "
            "share of the copies."
        )
        most = waited.seconds + outside
    telling = owed > _TELLING_COPIES * waited.seconds
    fault = AuditWarning("copies-outside-timer", f"its {problem}") if telling else None
    return GpuTime(waited.seconds + owed, note, True, fault, most)


def _by_totals(own: float, room: float, traced: Traced) -> tuple[GpuTime, GpuTime]:
    """For a timer whose place in the program is unknown."""
    kernels = traced.totals.kernel_seconds
    if kernels > room:
        launches = f"{traced.totals.kernels} launch{'es' * (traced.totals.kernels > 1)}"
        problem = (
            f"timer printed {_core.duration(own)}, less than the {_core.duration(kernels)} of its kernels "
            f"({launches}): it does not wait for them or covers only some, and the trace cannot tell which"
        )
        fault = AuditWarning("timer-shorter-than-kernels", f"its {problem}")
        return GpuTime(None, f"The GPU program's {problem}.", fault=fault, most=kernels), GpuTime(None)
    note = (
        "The GPU program's timer is long enough for all its kernels, but the trace does not show its place."
    )
    waited = GpuTime(max(own, kernels), note, least=True)
    if traced.busy_seconds <= room:
        note = "Whether the copies between host and GPU are inside it is unknown."
        return waited, GpuTime(None, note, most=own + traced.copy_seconds)
    problem = f"timer is too short to hold its {_core.duration(traced.copy_seconds)} of copies as well"
    fault = AuditWarning("copies-outside-timer", f"its {problem}")
    return waited, GpuTime(traced.busy_seconds, f"Its {problem}.", True, fault)
