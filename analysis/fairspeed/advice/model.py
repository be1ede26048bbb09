"""Predicts a time with copies from the resident time, the bytes and the link.

No prediction uses a time with copies of its own case, so its error against that time is a real test.
"""

from bisect import bisect_left
from dataclasses import dataclass

from fairspeed import _core
from fairspeed.model.fields import Work
from fairspeed.model.records import OVERLAPPED, PAGEABLE, PINNED, RESIDENT, STAGED, Measurement
from fairspeed.model.results import Case, Results
from fairspeed.model.sweeps import grouped
from fairspeed.model.transfers import BOTH, DOWNLOAD, UPLOAD, Transfers

MODES = (PINNED, PAGEABLE, STAGED, OVERLAPPED)
# Below this many bytes, up and down together, fixed costs that the model does not know set the time.
LEAST_BYTES = 1 << 20
# The counts that the harness chooses from.
_SLICES = (1, 2, 4, 8, 16, 32)


@dataclass(frozen=True)
class Curve:
    """Seconds against bytes, in rising order of bytes."""

    points: list[tuple[float, float]]

    def __call__(self, size: float) -> float:
        """A straight line between points, which is exact for a latency and a bandwidth. Beyond them, the
        nearest point's rate."""
        at = bisect_left(self.points, size, key=lambda point: point[0])
        if at in (0, len(self.points)):
            nearest, seconds = self.points[min(at, len(self.points) - 1)]
            return seconds * size / nearest
        (x0, y0), (x1, y1) = self.points[at - 1 : at + 1]
        return y0 + (y1 - y0) * (size - x0) / (x1 - x0)


def _surveyed(survey: Transfers, method: str, direction: str) -> Curve | None:
    points = survey.usual(method, direction)
    return Curve([(size, point.median_seconds) for size, point in points.items()]) if points else None


def copied_bytes(work: Work) -> float:
    """0 where the file does not say."""
    return (work.upload_bytes or 0) + (work.download_bytes or 0)


def _buffers(work: Work, direction: str) -> tuple[int, float]:
    """How many there are, and the bytes of each. The file has only totals, so an upload of exactly two or
    three times the download is taken for that many arrays of the output's size."""
    up, down = work.upload_bytes or 0, work.download_bytes or 0
    if direction == DOWNLOAD:
        return 1, down
    return next(((count, down) for count in (2, 3) if up == count * down), (1, up))


def _queued(survey: Transfers, direction: str) -> Curve | None:
    """A survey of a few bytes has no copies in chunks, and then each counts with its whole latency."""
    times = survey.queued(direction)
    return Curve(list(times.items())) if times else _surveyed(survey, PINNED, direction)


def _concurrent(survey: Transfers, up: float, down: float) -> float | None:
    """What one slice adds to busy streams: both ways while both last, then the rest one way."""
    both, longer = _queued(survey, BOTH), _queued(survey, UPLOAD if up > down else DOWNLOAD)
    if not (both and longer and up + down):
        return None
    return both(min(up, down)) + longer(max(up, down)) - longer(min(up, down))


@dataclass(frozen=True)
class Prediction:
    """For the case's best resident contender. `measured` is that contender's row in the mode."""

    case: Case
    transfer: str
    resident: Measurement
    seconds: float
    measured: Measurement | None

    @property
    def error(self) -> float | None:
        """As a share of the measured time; above 0 where the model is slower."""
        return self.seconds / seconds_of(self.measured) - 1 if self.measured else None

    @property
    def in_range(self) -> bool:
        return copied_bytes(self.resident.work) >= LEAST_BYTES


def seconds_of(row: Measurement) -> float:
    assert row.median_seconds is not None
    return row.median_seconds


def same_contender(case: Case, row: Measurement, transfer: str) -> Measurement | None:
    """The timed row of this row's contender in another transfer mode."""
    rows = case.side(row.device, transfer)
    return next((one for one in rows if one.contender == row.contender and one.median_seconds), None)


def host_overhead(row: Measurement) -> float:
    """What the host's clock counts outside the phases, for each of the two directions."""
    assert row.phases
    return max(0, seconds_of(row) - row.phases.upload - row.phases.kernel - row.phases.download) / 2


class Model:
    """Without a survey, the link's curves come from the copy phases of the run's other cases."""

    def __init__(self, results: Results, device: str, survey: Transfers | None) -> None:
        self._results = results
        self._device = device
        self._survey = survey
        self._phased = {
            mode: {
                case: row
                for case in results.cases
                if (row := results.best_row(case.side(device, mode))) and row.phases and not row.machine
            }
            for mode in MODES
        }

    def predictions(self, case: Case) -> list[Prediction]:
        """For each mode that there are rates for, unless the harness skipped it."""
        resident = self._results.best_row(case.side(self._device, RESIDENT))
        if not resident or resident.machine or not copied_bytes(resident.work):
            return []
        found = []
        for mode in MODES:
            rows = case.side(self._device, mode)
            seconds = (self._overlapped if mode == OVERLAPPED else self._in_turn)(case, resident, mode)
            if seconds and not (rows and all(row.status == "skipped" for row in rows)):
                found.append(Prediction(case, mode, resident, seconds, same_contender(case, resident, mode)))
        return found

    def _curve(self, case: Case, mode: str, direction: str) -> Curve | None:
        """The time of one buffer's copy."""
        if self._survey:
            return _surveyed(self._survey, mode, direction)
        points = []
        for other, row in self._phased[mode].items():
            count, size = _buffers(row.work, direction)
            if other is not case and size:
                points.append((size, (getattr(row.phases, direction) + host_overhead(row)) / count))
        by_size = sorted(grouped(points, lambda point: point[0]).items())
        medians = [(size, _core.median([seconds for _, seconds in group])) for size, group in by_size]
        return Curve(medians) if medians else None

    def _copies(self, case: Case, work: Work, mode: str, share: float = 1) -> float | None:
        """The upload and then the download of this share of the case."""
        total = 0.0
        for direction in (UPLOAD, DOWNLOAD):
            count, size = _buffers(work, direction)
            if not size:
                continue
            if not (curve := self._curve(case, mode, direction)):
                return None
            # Pinned copies queue up behind each other, and only the last is waited for.
            queued = self._survey and mode == PINNED
            total += curve(count * size * share) if queued else count * curve(size * share)
        return total

    def _in_turn(self, case: Case, resident: Measurement, mode: str) -> float | None:
        copies = self._copies(case, resident.work, mode)
        return copies and copies + seconds_of(resident)

    def _overlapped(self, case: Case, resident: Measurement, _: str) -> float | None:
        """With the best number of slices, since the harness tries several."""
        times = (self._pipelined(case, resident, slices) for slices in _SLICES)
        return min(filter(None, times), default=None)

    def _pipelined(self, case: Case, resident: Measurement, slices: int) -> float | None:
        """One slice passes through all three stages, and each of the others adds the slowest stage."""
        work, survey = resident.work, self._survey
        if not survey or not (upload := _surveyed(survey, PINNED, UPLOAD)):
            return None
        copies = self._copies(case, work, PINNED, 1 / slices)
        stage = _concurrent(survey, (work.upload_bytes or 0) / slices, (work.download_bytes or 0) / slices)
        if not (copies and stage):
            return None
        # The smallest copy stands for the launch and the wait, which happen while the first upload does.
        launch = min(seconds_of(resident), upload.points[0][1])
        kernel = (seconds_of(resident) - launch) / slices
        return copies + kernel + (slices - 1) * max(stage, kernel)
