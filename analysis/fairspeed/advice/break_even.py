"""From which size the GPU wins."""

from dataclasses import dataclass
from typing import Literal

from fairspeed.model.records import Params
from fairspeed.model.sweeps import Sweep, crossing


@dataclass(frozen=True)
class BreakEven:
    """The last change of sides in a sweep. `winner` is the side that leads at the largest size.

    `size` is interpolated, and None if that side leads throughout. `low` and `high` are measured sizes: the
    last before it that the other side wins beyond doubt, and the first from which `winner` always does.
    """

    workload: str
    params: Params
    parameter: str
    transfer: str
    sizes: list[float]
    winner: Literal["gpu", "cpu"]
    size: float | None
    low: float | None
    high: float | None
    gpu_wins_at: list[float]
    qualified: bool
    modelled: bool


def break_even(sweep: Sweep, device: str, transfer: str) -> BreakEven | None:
    """None unless the mode has a speedup at two sizes."""
    curve = [(sweep.size(case), one) for case in sweep.cases if (one := case.speedup(device, transfer))]
    if len(curve) < 2:
        return None
    gpu_leads = curve[-1][1].ratio > 1
    winner: Literal["gpu", "cpu"] = "gpu" if gpu_leads else "cpu"
    behind = [at for at, (_, one) in enumerate(curve) if (one.ratio > 1) != gpu_leads]
    size = None
    if behind:
        (x0, before), (x1, after) = curve[behind[-1] : behind[-1] + 2]
        size = crossing(x0, before.ratio, x1, after.ratio)
    lost = [at for at, one in curve if one.verdict not in (winner, "undecided")]
    not_won = max((at for at, one in curve if one.verdict != winner), default=0)
    first = sweep.cases[0]
    return BreakEven(
        workload=first.workload,
        params={name: value for name, value in first.params.items() if name not in sweep.varied},
        parameter=sweep.parameter,
        transfer=transfer,
        sizes=[at for at, _ in curve],
        winner=winner,
        size=size,
        low=max(lost, default=None),
        high=next((at for at, _ in curve if at > not_won), None),
        gpu_wins_at=[at for at, one in curve if one.verdict == "gpu"],
        qualified=all(one.qualified for _, one in curve),
        modelled=size is not None,
    )
