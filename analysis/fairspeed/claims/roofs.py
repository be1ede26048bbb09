"""Whether the roofs of the authors' own hardware allow their factor."""

from dataclasses import dataclass

from fairspeed import _core
from fairspeed.claims.claim import Claim, Side
from fairspeed.model.fields import Work


@dataclass(frozen=True)
class RoofCheck:
    """`verdict` is unknown, within, past-ratio or past-roof. `ratio` is the roofs' larger ratio."""

    verdict: str
    message: str
    ratio: float | None = None


def check_roofs(claim: Claim, work: Work | None) -> RoofCheck:
    """`work` is that of the authors' very problem, where it is known."""
    pairs = {
        "arithmetic": (claim.cpu.peak_gflops, claim.gpu.peak_gflops),
        "bandwidth": (claim.cpu.peak_gb_per_s, claim.gpu.peak_gb_per_s),
    }
    ratios = {name: gpu / cpu for name, (cpu, gpu) in pairs.items() if cpu and gpu}
    ratio = max(ratios.values(), default=None)
    by_time = _check_gpu_time(claim, work, ratio) if work else None
    if by_time and (by_time.verdict == "past-roof" or ratio is None):
        return by_time
    if ratio is None or claim.factor is None:
        return RoofCheck("unknown", "too little is known of their hardware to say", ratio)
    # A workload's intensity on their problem is unknown, so the claim gets the more generous roof.
    listed = " and ".join(f"{_core.factor(value)} the {name}" for name, value in ratios.items())
    if claim.factor.high <= ratio:
        return RoofCheck("within", f"allow the factor: their GPU has {listed} of their CPU", ratio)
    return RoofCheck(
        "past-ratio",
        f"their GPU has {listed} of their CPU, so {_core.factor(claim.factor.high)} needs CPU code at no "
        f"more than {_core.percent(ratio / claim.factor.high)} of its roof, or hardware that these roofs "
        "leave out, such as caches and texture units",
        ratio,
    )


def _least_seconds(side: Side, work: Work) -> float:
    roofs = (work.flops, side.peak_gflops), (work.bytes, side.peak_gb_per_s)
    return max((amount / (peak * 1e9) for amount, peak in roofs if peak), default=0)


def _check_gpu_time(claim: Claim, work: Work, ratio: float | None) -> RoofCheck | None:
    seconds = claim.gpu.seconds
    if seconds is None and claim.cpu.seconds and claim.factor:
        seconds = claim.cpu.seconds / claim.factor.low
    least = _least_seconds(claim.gpu, work)
    if not seconds or not least:
        return None
    times = f"their GPU's time is {_core.duration(seconds)}, and its roofs need {_core.duration(least)}"
    if seconds >= least:
        return RoofCheck("within", f"allow the factor: {times}", ratio)
    return RoofCheck(
        "past-roof",
        f"do not allow the factor for our count of the work: {times}. Another algorithm, data in cache or a "
        "slip in the claim file could each explain that",
        ratio,
    )
