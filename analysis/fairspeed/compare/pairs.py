"""Which rows and ratios of two runs are the same thing."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairspeed import _core
from fairspeed.compare.change import Change, Judge, scatter_by_device
from fairspeed.model.fields import Speedup
from fairspeed.model.records import Measurement
from fairspeed.model.results import Case, Results
from fairspeed.text.legend import Mark
from fairspeed.text.wording import Marks


@dataclass(frozen=True)
class RowPair:
    """One side is None for a row that only the other run has."""

    case: Case
    old: Measurement | None
    new: Measurement | None

    @property
    def row(self) -> Measurement:
        row = self.new or self.old
        assert row is not None
        return row

    @property
    def timed(self) -> bool:
        return all(row is not None and row.status == "ok" for row in (self.old, self.new))


@dataclass(frozen=True)
class Factor:
    """A slow row over a fast one: a speedup, or with `speedup` None the CPU's naive row over its best."""

    case: Case
    slow: Measurement
    fast: Measurement
    speedup: Speedup | None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.case.key, self.fast.device, self.fast.transfer

    @property
    def name(self) -> str:
        if self.speedup is None:
            return "naive / best CPU"
        return f"{self.speedup.device} {self.speedup.transfer}"

    @property
    def qualified(self) -> bool | None:
        return self.speedup.qualified if self.speedup else None

    def text(self, marks: Marks) -> str:
        return _core.factor(self.ratio) + marks.mark(Mark.UNQUALIFIED, self.qualified is False)

    @property
    def ratio(self) -> float:
        assert self.slow.median_seconds and self.fast.median_seconds
        return self.slow.median_seconds / self.fast.median_seconds

    @property
    def verdict(self) -> str | None:
        return self.speedup.verdict if self.speedup else None

    def change_to(self, new: "Factor", judge: Judge) -> Change:
        return judge.change(self.slow, new.slow).over(judge.change(self.fast, new.fast))


def row_pairs(old: Results, new: Results) -> list[RowPair]:
    pairs = []
    for case in old.cases:
        later = new.case(case.key)
        before, after = _by_contender(case), _by_contender(later) if later else {}
        for key in before | after:
            pairs += _by_threads(case, before.get(key, []), after.get(key, []))
    added = (case for case in new.cases if old.case(case.key) is None)
    return pairs + [RowPair(case, None, row) for case in added for row in case.rows]


def judge_for(pairs: list[RowPair], comparisons: int, spread: float) -> Judge:
    shared = ((pair.old, pair.new) for pair in pairs if pair.old and pair.new)
    return Judge(comparisons, spread, scatter_by_device(shared))


def factors(results: Results) -> Iterator[Factor]:
    for case in results.cases:
        cpu = results.best_row(case.side())
        for speedup in case.speedups:
            gpu = results.best_row(case.side(speedup.device, speedup.transfer))
            if cpu and gpu:
                yield Factor(case, cpu, gpu, speedup)
        naive = results.best_row(row for row in case.side() if row.tier == "naive")
        if cpu and naive and any(row.tier != "naive" and row.status == "ok" for row in case.side()):
            yield Factor(case, naive, cpu, None)


def _by_contender(case: Case) -> dict[tuple[str, str], list[Measurement]]:
    groups: dict[tuple[str, str], list[Measurement]] = {}
    for row in case.rows:
        groups.setdefault((row.contender, row.transfer), []).append(row)
    return groups


def _by_threads(case: Case, old: list[Measurement], new: list[Measurement]) -> list[RowPair]:
    """Outside a sweep, a contender's one row is paired even if "all cores" has become another number."""
    if len(old) == len(new) == 1:
        return [RowPair(case, old[0], new[0])]
    before, after = ({row.threads: row for row in rows} for rows in (old, new))
    return [RowPair(case, before.get(threads), after.get(threads)) for threads in before | after]
