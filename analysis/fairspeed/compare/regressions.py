"""Which rows got slower between two runs."""

from dataclasses import dataclass

from fairspeed.compare.change import Change, Judge
from fairspeed.compare.conditions import differences
from fairspeed.compare.pairs import Factor, RowPair, factors, judge_for, row_pairs
from fairspeed.errors import InputError
from fairspeed.model.fields import AuditWarning
from fairspeed.model.records import Measurement
from fairspeed.model.results import Results

REGRESSIONS = ("slower", "now fails")

# Without an interval, only a gap this wide between all old and all new samples counts.
_BEYOND_NOISE = 2


@dataclass(frozen=True)
class RowChange:
    pair: RowPair
    change: Change | None
    verdict: str


@dataclass(frozen=True)
class SpeedupChange:
    old: Factor
    new: Factor
    change: Change


@dataclass(frozen=True)
class Comparison:
    judge: Judge
    threshold: float
    rows: list[RowChange]
    speedups: list[SpeedupChange]
    warnings: list[AuditWarning]

    @property
    def regressions(self) -> list[RowChange]:
        return [row for row in self.rows if row.verdict in REGRESSIONS]


def compare(old: Results, new: Results, threshold: float, spread: float) -> Comparison:
    pairs = row_pairs(old, new)
    if not any(pair.old and pair.new for pair in pairs):
        held = (f"{run.source} has {run.cases[0].title if run.cases else 'no rows'}" for run in (old, new))
        raise InputError(f"the runs have no case and contender in common: {', and '.join(held)}")
    later = {factor.key: factor for factor in factors(new)}
    shared = [
        (factor, later[factor.key]) for factor in factors(old) if factor.speedup and factor.key in later
    ]
    judge = judge_for(pairs, sum(pair.timed for pair in pairs) + len(shared), spread)
    return Comparison(
        judge,
        threshold,
        [_row_change(pair, judge, 1 + threshold) for pair in pairs],
        [SpeedupChange(before, after, before.change_to(after, judge)) for before, after in shared],
        differences(old, new),
    )


def _row_change(pair: RowPair, judge: Judge, limit: float) -> RowChange:
    old, new = pair.old, pair.new
    if new and new.fault:
        return RowChange(pair, None, "still fails" if old and (old.failed or old.fault) else "now fails")
    if old and new and pair.timed and not old.fault:
        change = judge.change(old, new)
        return RowChange(pair, change, _verdict(change, old, new, limit))
    if new and new.failed:
        return RowChange(pair, None, "still fails" if old and old.failed else "now fails")
    if new and new.status == "ok":
        return RowChange(pair, None, "fixed" if old and (old.failed or old.fault) else "added")
    return RowChange(pair, None, "missing" if old and old.status == "ok" else "skipped")


def _verdict(change: Change, old: Measurement, new: Measurement, limit: float) -> str:
    low, high = change.low, change.high
    if low is None or high is None:
        low, high = min(new.seconds) / max(old.seconds), max(new.seconds) / min(old.seconds)
        both_cold = old.ran_once and new.ran_once
        if both_cold or (low < _BEYOND_NOISE and high > 1 / _BEYOND_NOISE):
            return "unclear"
    if low > limit:
        return "slower"
    if high < 1 / limit:
        return "faster"
    return "alike" if 1 / limit <= change.ratio <= limit else "unclear"
