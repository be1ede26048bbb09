"""Finding the GPU work that a program's own timer covered.

A timer that is shorter than the program's kernels may have forgotten to wait, or may honestly time one step
of many. Only its place tells which. So the printed time is looked for among the differences of the clock
readings that the program made, and among the times between events that it asked for.
"""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass

from fairspeed.model.fields import TimedWork
from fairspeed.programs.printed import OwnTime
from fairspeed.programs.trace import ANY, COPY, KERNEL, Interval, Log, Reading, busy_seconds

# A clock's value loses this much in a double, or as microseconds.
_CLOCK_NS = 1000
_SINGLE_PRECISION = 2e-7
# With fewer steps of its last digit than this, a time would match some sum or mean by chance.
_LEAST_STEPS = 100
_MOST_WARM_UPS = 10
# Libraries read the clock too, between the start of a timer and its stop.
_MOST_STRAYS = 2
_MOST_CANDIDATES = 2000
_MOST_MEAN_READINGS = 400
# Candidates whose figures are this close, as a share of the time, tell the same story.
_ALIKE = 0.15
_MAJORITY = 2 / 3


@dataclass(frozen=True)
class _Candidate:
    """The timer printed the sum of these intervals, over `divisor`."""

    intervals: list[Interval]
    by_events: bool
    divisor: int = 1


def timed_work(log: Log, printed: OwnTime) -> TimedWork | None:
    """`printed` is from the same run. None if no place fits it, or if those that fit disagree."""
    search = _Search(log, printed)
    candidates = list(itertools.islice(search.single(), _MOST_CANDIDATES))
    if not candidates and printed.seconds >= _LEAST_STEPS * printed.resolution:
        candidates = list(itertools.islice(search.combined(), _MOST_CANDIDATES))
    found = sorted((_covered(log, one) for one in candidates), key=lambda one: one.busy_seconds)
    if not found:
        return None
    middle = found[len(found) // 2]
    margin = _ALIKE * max(middle.busy_seconds, printed.seconds)
    # A few other steps may take as long by chance. None may leave open whether the timer waits.
    alike = [math.dist(astuple(one), astuple(middle)) <= margin for one in found]
    same_wait = all(abs(one.unfinished_seconds - middle.unfinished_seconds) <= margin for one in found)
    return middle if same_wait and sum(alike) >= _MAJORITY * len(found) else None


def _covered(log: Log, candidate: _Candidate) -> TimedWork:
    parts = [(one, log.launched_between(one.start, one.stop)) for one in candidate.intervals]
    work = [one for _, part in parts for one in part]
    kernels, copies, busy = (busy_seconds(work, kinds) for kinds in (KERNEL, COPY, ANY))
    if candidate.by_events:
        # Events wait for their own stream only.
        unfinished = max(0, busy - sum(one.value for one in candidate.intervals) / 1e9)
    else:
        unfinished = sum(busy_seconds(part, after=interval.stop) for interval, part in parts)
    return TimedWork(*(total / candidate.divisor for total in (kernels, copies, busy, unfinished)))


def _between(first: Reading, second: Reading) -> Interval:
    return Interval(first.when, second.when, second.value - first.value)


class _Search:
    """Only an interval in which a kernel was launched is a candidate."""

    def __init__(self, log: Log, printed: OwnTime) -> None:
        self._log = log
        self._launches = [one.launched for one in log.work if one.kind in KERNEL]
        self._wanted = printed.seconds * 1e9
        # A whole digit, since a program may cut its time off in place of rounding it.
        self._slack = printed.resolution * 1e9 + _SINGLE_PRECISION * self._wanted

    def single(self) -> Iterator[_Candidate]:
        """The timer printed one interval, which may be the least or the median of many."""
        for interval in self._log.intervals:
            if self._fits(interval.value) and self._kernels(interval):
                yield _Candidate([interval], by_events=True)
        slack = self._slack + _CLOCK_NS
        for readings in self._log.clocks:
            values = [one.value for one in readings]
            for first in readings:
                least = bisect.bisect_left(values, first.value + self._wanted - slack)
                most = bisect.bisect_right(values, first.value + self._wanted + slack)
                # Of many readings in a row, the ends stand for all.
                for index in {least, most - 1} if least < most else ():
                    if self._kernels(interval := _between(first, readings[index])) > 0:
                        yield _Candidate([interval], by_events=False)

    def combined(self) -> Iterator[_Candidate]:
        """The timer printed a loop's time over its count, or the sum or mean of a time taken in a loop."""
        yield from self._of_loop(self._log.intervals, by_events=True)
        yield from self._in_loop(self._log.intervals, by_events=True)
        for readings in self._log.clocks:
            if len(readings) <= _MOST_MEAN_READINGS:
                pairs = itertools.combinations(readings, 2)
                yield from self._of_loop(list(itertools.starmap(_between, pairs)), by_events=False)
            steps = enumerate(itertools.starmap(_between, itertools.pairwise(readings)))
            working = [index for index, step in steps if self._kernels(step) > 0]
            for before, after in itertools.product(range(_MOST_STRAYS + 1), repeat=2):
                ends = [(index - before, index + 1 + after) for index in working]
                if all(stop <= start for (_, stop), (start, _) in itertools.pairwise(ends)):
                    inside = [(start, stop) for start, stop in ends if start >= 0 and stop < len(readings)]
                    intervals = [_between(readings[start], readings[stop]) for start, stop in inside]
                    yield from self._in_loop(intervals, by_events=False)

    def _of_loop(self, intervals: list[Interval], *, by_events: bool) -> Iterator[_Candidate]:
        for interval in intervals:
            count, kernels = round(interval.value / self._wanted), self._kernels(interval)
            if count > 1 and kernels > 0 and kernels % count == 0 and self._fits(interval.value, count):
                yield _Candidate([interval], by_events, count)

    def _in_loop(self, intervals: list[Interval], *, by_events: bool) -> Iterator[_Candidate]:
        working = [interval for interval in intervals if self._kernels(interval) > 0]
        for warm_ups in range(min(_MOST_WARM_UPS + 1, len(working) - 1)):
            timed = working[warm_ups:]
            for divisor in (1, len(timed)):
                if self._fits(sum(one.value for one in timed), divisor):
                    yield _Candidate(timed, by_events, divisor)

    def _fits(self, nanoseconds: int, divisor: int = 1) -> bool:
        return abs(nanoseconds - self._wanted * divisor) <= self._slack * divisor + _CLOCK_NS

    def _kernels(self, interval: Interval) -> int:
        before = bisect.bisect_left(self._launches, interval.start)
        return bisect.bisect_left(self._launches, interval.stop) - before
