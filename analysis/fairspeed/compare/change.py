"""How much a time, or a ratio of times, changed between two runs."""

import argparse
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import NormalDist

from fairspeed import _core
from fairspeed.model.records import Measurement

DEFAULT_SPREAD = 0.02

# With fewer processes on a side, a t-interval has too few degrees of freedom to show even a tenfold change.
_ENOUGH_PROCESSES = 3
# A row that is noisy within a process moves more between processes too.
_SPREAD_PER_NOISE = 0.5
# Scatter among a device's rows is taken for noise up to here, so that a broad regression cannot hide in it.
_MOST_SCATTER = 0.25
_ROWS_FOR_SCATTER = 6
# Keeps the ends of an interval finite.
_LARGEST_LOG = 300


@dataclass(frozen=True)
class Change:
    """New over old. `assumed` says that the interval's spread between processes was not measured."""

    ratio: float
    low: float | None = None
    high: float | None = None
    assumed: bool = False

    def over(self, other: "Change") -> "Change":
        """The change in a ratio of two rows, taken as independent."""
        ratio = self.ratio / other.ratio
        if not (self.low and self.high and other.low and other.high):
            return Change(ratio)
        below = math.hypot(math.log(self.ratio / self.low), math.log(other.high / other.ratio))
        above = math.hypot(math.log(self.high / self.ratio), math.log(other.ratio / other.low))
        return _around(ratio, below, above, self.assumed or other.assumed)

    def interval_text(self) -> str:
        return _core.interval(self.low, self.high) if self.low and self.high else "no interval"


@dataclass(frozen=True)
class Judge:
    """Makes intervals that hold for all of `comparisons` at once, by Bonferroni's correction.

    `spread` is the least standard deviation of a median from one process to the next, as a share of it. It is
    used where too few processes ran to measure that, unless a device's `scatter` shows more.
    """

    comparisons: int
    spread: float
    scatter: Mapping[str, float]
    # A row's change is part of each of its speedups' too.
    _known: dict[tuple[Measurement, Measurement], Change] = field(default_factory=dict, init=False)

    @property
    def confidence(self) -> float:
        return 1 - (1 - _core.CONFIDENCE) / max(self.comparisons, 1)

    def change(self, old: Measurement, new: Measurement) -> Change:
        if (old, new) not in self._known:
            self._known[old, new] = self._change(old, new)
        return self._known[old, new]

    def _change(self, old: Measurement, new: Measurement) -> Change:
        measured = min(len(old.process_samples), len(new.process_samples)) >= _ENOUGH_PROCESSES
        old_counts, new_counts = (row.process_samples if measured else [] for row in (old, new))
        ratio, low, high, _ = _core.ratio_of(
            new.seconds, new_counts, old.seconds, old_counts, self.confidence
        )
        # A time scaled from a slice has a bias that a time of the whole case lacks.
        if not low or not high or old.sliced != new.sliced:
            return Change(ratio)
        if measured:
            return Change(ratio, low, high)
        deviation = max(math.hypot(self._spread(old), self._spread(new)), self.scatter.get(new.device, 0))
        unseen = deviation * NormalDist().inv_cdf((1 + self.confidence) / 2)
        below, above = math.hypot(math.log(ratio / low), unseen), math.hypot(math.log(high / ratio), unseen)
        return _around(ratio, below, above, assumed=True)

    def _spread(self, row: Measurement) -> float:
        return max(self.spread, _SPREAD_PER_NOISE * _core.relative_spread(row.seconds))


def scatter_by_device(pairs: Iterable[tuple[Measurement, Measurement]]) -> dict[str, float]:
    """The least range that holds half of a device's log changes, whatever became of the other half."""
    logs: dict[str, list[float]] = {}
    for old, new in pairs:
        if old.median_seconds and new.median_seconds:
            logs.setdefault(new.device, []).append(
                math.log(new.median_seconds) - math.log(old.median_seconds)
            )
    scatter = {}
    for device, values in logs.items():
        if len(values) >= _ROWS_FOR_SCATTER:
            values.sort()
            halves = zip(values, values[(len(values) - 1) // 2 :], strict=False)
            scatter[device] = min(_MOST_SCATTER, *(last - first for first, last in halves))
    return scatter


def _around(ratio: float, below: float, above: float, assumed: bool) -> Change:
    low, high = ratio / math.exp(min(below, _LARGEST_LOG)), ratio * math.exp(min(above, _LARGEST_LOG))
    return Change(ratio, low, high, assumed)


def share(text: str) -> float:
    """For argparse: 5%, 5 and 0.05 are all five in a hundred."""
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1e6:
        raise argparse.ArgumentTypeError(f"'{text}' is not a percentage such as 5%")
    return value / 100 if text.endswith("%") or value >= 1 else value


def add_spread_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--spread",
        type=share,
        default=DEFAULT_SPREAD,
        metavar="PERCENT",
        help="how much a time moves from one process to the next, for runs with fewer than "
        f"{_ENOUGH_PROCESSES} --repeats (default: {100 * DEFAULT_SPREAD:g}%%)",
    )


def assumption(spread: float) -> str:
    return (
        "One process cannot show how times move between processes, so intervals assume a spread of at least "
        f"{100 * spread:g}% (--spread). To measure it, record both runs with "
        f"--repeats {_ENOUGH_PROCESSES} or more."
    )
