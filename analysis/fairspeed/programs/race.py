"""One case: a checked warm-up of each program, shuffled rounds, and a traced run of each GPU program."""

import contextlib
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from fairspeed.errors import InputError
from fairspeed.model.fields import Trace
from fairspeed.programs import answers, process, trace
from fairspeed.programs.answers import Answer, DifferenceError
from fairspeed.programs.cases import OUT
from fairspeed.programs.command import filled
from fairspeed.programs.entrant import Entrant, Traced
from fairspeed.programs.load import OtherWork
from fairspeed.programs.plan import Plan, environment
from fairspeed.programs.printed import OwnTime, UnreadableError, own_time
from fairspeed.programs.timed_work import timed_work

_LEAST_ROUNDS = 3
_MOST_ROUNDS = 50


class Race:
    """Fills in the entrants. The first to give an answer sets the one that every run must give."""

    def __init__(self, plan: Plan, entrants: list[Entrant], show: Callable[[str], None]) -> None:
        self._plan = plan
        self._entrants = entrants
        self._show = show
        self._reference: tuple[Entrant, Answer] | None = None
        self._unanswered: list[Entrant] = []

    def warm_up(self) -> None:
        for entrant in self._entrants:
            self._show(f"checking {entrant.contender}")
            self._sample(entrant)

    def check_patterns(self) -> None:
        """After the warm-up, raises InputError for a pattern that fits no program."""
        ran = [one for one in self._entrants if one.ok or one in self._unanswered]
        if ran and ran == self._unanswered:
            raise InputError(f"{ran[0].contender}: {ran[0].reason}")
        if ran and len(ran) == len(self._entrants) and all(one.no_timer for one in ran):
            raise InputError(f"{ran[0].contender}: {ran[0].no_timer}")

    def take_rounds(self, seed: int) -> None:
        """Every program stays to the end, so that all samples share their conditions."""
        for entrant in self._entrants:
            entrant.seconds, entrant.own, entrant.cpu_seconds = [], [], 0
        shuffler, began, others = random.Random(seed), time.monotonic(), OtherWork()
        for number in range(_MOST_ROUNDS):
            running = [entrant for entrant in self._entrants if entrant.ok]
            budget = self._plan.experiment.budget * len(running)
            if number >= _LEAST_ROUNDS and time.monotonic() - began >= budget:
                break
            self._show(f"round {number + 1}")
            for entrant in shuffler.sample(running, len(running)):
                self._sample(entrant)
        other_cores = others.cores()
        for entrant in self._entrants:
            entrant.other_cores = other_cores
        # A program that agrees only with itself has not been checked.
        agreeing = [entrant for entrant in self._entrants if entrant.ok and self._plan.checks_answers]
        for entrant in agreeing:
            entrant.verified = len({one.contender for one in agreeing}) > 1

    def trace(self) -> None:
        """In runs of their own, since tracing slows every launch."""
        for entrant in self._entrants:
            if entrant.on_gpu and entrant.ok:
                self._show(f"tracing {entrant.contender}")
                try:
                    entrant.traced = self._traced(entrant)
                except trace.NoTraceError as reason:
                    entrant.no_trace = str(reason)
                    entrant.without_cuda = isinstance(reason, trace.NoCudaError)

    @contextlib.contextmanager
    def _values(self, entrant: Entrant) -> Iterator[dict[str, str]]:
        with tempfile.TemporaryDirectory(prefix="fairspeed-", ignore_cleanup_errors=True) as folder:
            yield entrant.values | {OUT: folder}

    def _run(self, entrant: Entrant, values: Mapping[str, str], variables: Mapping[str, str]) -> process.Run:
        return process.run(entrant.command.filled(values), variables, self._plan.experiment.timeout)

    def _sample(self, entrant: Entrant) -> None:
        with self._values(entrant) as values:
            paths = {name: Path(filled(name, values)) for name in self._plan.experiment.same_files}
            before = {name: answers.last_change(path) for name, path in paths.items()}
            run = self._run(entrant, values, environment(entrant.threads))
            if run.status != "ok":
                return entrant.fail(run.status, run.reason)
            try:
                parts = answers.printed_parts(self._plan.same, run)
                parts |= {name: answers.file_part(path, name, before[name]) for name, path in paths.items()}
            except UnreadableError as reason:
                self._unanswered.append(entrant)
                return entrant.fail("wrong", str(reason))
        entrant.seconds.append(run.seconds)
        entrant.cpu_seconds += run.cpu_seconds
        if own := self._own_time(entrant, run):
            entrant.own.append(own)
        if parts:
            self._compare(entrant, Answer(parts))

    def _own_time(self, entrant: Entrant, run: process.Run) -> OwnTime | None:
        try:
            return own_time(self._plan.timer, run) if self._plan.timer else None
        except UnreadableError as reason:
            entrant.no_timer = str(reason)
            return None

    def _compare(self, entrant: Entrant, answer: Answer) -> None:
        first, reference = self._reference = self._reference or (entrant, answer)
        try:
            error = answer.error_against(reference, self._plan.experiment.tolerance)
            entrant.error = max(entrant.error or 0, error)
        except DifferenceError as difference:
            entrant.differs = True
            whose = "its own first run" if first is entrant else first.contender
            entrant.fail("wrong", f"its answer differs from that of {whose}: {difference}")

    def _traced(self, entrant: Entrant) -> Traced:
        with tempfile.TemporaryDirectory(prefix="fairspeed-") as folder, self._values(entrant) as values:
            variables = trace.tracing_environment(environment(entrant.threads), Path(folder))
            run = self._run(entrant, values, variables)
            if run.status != "ok":
                raise trace.NoTraceError(f"under the tracer, {run.reason}")
            log = trace.read_log(Path(folder))
        totals = Trace(
            kernels=sum(one.kind in trace.KERNEL for one in log.work),
            kernel_seconds=trace.busy_seconds(log.work, trace.KERNEL),
            upload_bytes=log.size("upload"),
            download_bytes=log.size("download"),
            device_bytes=log.size("device"),
        )
        busy, timed, startup = trace.busy_seconds(log.work), None, None
        if self._plan.timer:
            with contextlib.suppress(UnreadableError):
                timed = timed_work(log, own_time(self._plan.timer, run))
        if log.work:
            # Tracing slows CUDA's start, but that cannot take longer than an untraced run has room for.
            until_work = (log.work[0].launched - run.started_ns - log.setup_ns) / 1e9
            startup = max(0, min(until_work, entrant.median - busy))
        return Traced(totals, trace.busy_seconds(log.work, trace.COPY), busy, startup, timed)
