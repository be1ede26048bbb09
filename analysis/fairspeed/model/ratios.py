"""Ratios of two rows' median times, with intervals. Both rows must be `ok`."""

from dataclasses import dataclass

from fairspeed import _core
from fairspeed.model.records import Measurement


@dataclass(frozen=True)
class Ratio:
    """`low` and `high` are None with too few samples."""

    value: float
    low: float | None
    high: float | None
    processes: int


def paired_ratio(over: Measurement, under: Measurement, seed: int) -> Ratio:
    """For rows of one case in one file, which took turns. The interval is a 95% one."""
    samples = over.seconds, over.process_samples, under.seconds, under.process_samples
    return Ratio(*_core.paired_ratio(*samples, seed))


def unpaired_ratio(
    over: Measurement, under: Measurement, seed: int, confidence: float = _core.CONFIDENCE
) -> Ratio:
    """For rows from separate runs."""
    samples = over.seconds, over.process_samples, under.seconds, under.process_samples
    return Ratio(*_core.unpaired_ratio(*samples, confidence, seed))
