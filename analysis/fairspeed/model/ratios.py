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


def ratio_of(over: Measurement, under: Measurement) -> Ratio:
    """With a 95% interval."""
    samples = over.seconds, over.process_samples, under.seconds, under.process_samples
    return Ratio(*_core.ratio_of(*samples, _core.CONFIDENCE))
