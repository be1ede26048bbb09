"""How far a piece of work has come, and how to divide what is left into jobs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fairspeed import _core
from fairspeed.model.records import Json
from fairspeed.plans.work import PlannedCase, Work

_JOB_SECONDS = 1800
# The estimate leaves out generating and verifying, so a job is planned to fill only this much of its limit.
_SHARE_OF_LIMIT = 0.5


def read_document(path: Path) -> Json:
    """A results file, checked but not analysed."""
    document: Json = json.loads(_core.read(path).json())
    return document


@dataclass
class Progress:
    """Sets hold the numbers of cases. `documents` are the results so far, and `notes` are for the user."""

    work: Work
    documents: list[Json] = field(default_factory=list)
    done: set[int] = field(default_factory=set)
    running: set[int] = field(default_factory=set)
    queued: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def missing(self) -> list[PlannedCase]:
        """Neither measured nor in the queue."""
        taken = self.done | self.running | self.queued
        return [case for case in self.work.cases if case.number not in taken]

    @property
    def failed_rows(self) -> int:
        rows = (row for document in self.documents for row in document["measurements"])
        return sum(row["status"] not in ("ok", "skipped") for row in rows)

    def seconds(self, cases: Iterable[PlannedCase]) -> float:
        """An estimate, at the pace of the finished cases if there are any."""
        return self._pace() * self.work.seconds(cases)

    def seconds_left(self) -> float:
        return self.seconds(case for case in self.work.cases if case.number not in self.done)

    def jobs(self) -> list[list[PlannedCase]]:
        """The missing cases, in order."""
        target, missing = self.work.target, self.missing
        if target is None:
            return [missing] * bool(missing)
        if size := target.cases_per_job:
            return [missing[start : start + size] for start in range(0, len(missing), size)]
        room = _SHARE_OF_LIMIT * target.limit_seconds if target.limit_seconds else _JOB_SECONDS
        jobs: list[list[PlannedCase]] = []
        pace, left = self._pace(), 0.0
        for case in missing:
            seconds = pace * self.work.seconds([case])
            if not jobs or seconds > left:
                jobs.append([])
                left = room
            jobs[-1].append(case)
            left -= seconds
        return jobs

    def _pace(self) -> float:
        """The time that the finished cases took, over their estimate."""
        estimate = self.work.seconds(case for case in self.work.cases if case.number in self.done)
        elapsed: float = sum(document["provenance"]["elapsed_seconds"] for document in self.documents)
        return elapsed / estimate if estimate and elapsed else 1
