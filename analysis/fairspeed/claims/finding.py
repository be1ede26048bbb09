"""What the measurements say about a claim. No verdict calls a paper wrong, since its hardware is not ours."""

import math
from dataclasses import dataclass

from fairspeed import _core
from fairspeed.claims.claim import Claim, Span
from fairspeed.claims.evidence import differences
from fairspeed.claims.method import Evidence, NotTestableError, Reenactment, reenact
from fairspeed.claims.roofs import RoofCheck, check_roofs
from fairspeed.model.fields import ProgramLadder
from fairspeed.model.results import Results

NOT_TESTABLE = "not testable here"
ABSENT = "workload absent"
REFUSED = "run refused"
UNSOUND = "unsound timer"
OPEN = "within range"

_NO_FACTOR = "the claim states neither a factor nor both times"
# Factors from two machines that are this close tell the same story.
_ALIKE = 1.25
# Papers round their times and factors.
_ROUNDING = 1.1


@dataclass(frozen=True)
class Trial:
    """One case. Without a `method`, `obstacle` says why. `left` is the claim over the same method."""

    evidence: Evidence
    method: Reenactment | None
    obstacle: str
    left: Span | None


@dataclass(frozen=True)
class ProgramTrial:
    """The authors' own programs. `same_method` is by their timers, where the claim names those."""

    ladder: ProgramLadder
    same_method: Span | None


@dataclass(frozen=True)
class Finding:
    """`own_results` are those of the code that the claim names."""

    claim: Claim
    verdict: str
    reason: str
    roofs: RoofCheck
    trials: list[Trial]
    notes: list[str]
    programs: ProgramTrial | None = None
    own_results: Results | None = None

    @property
    def same_method(self) -> Span | None:
        if self.programs:
            return self.programs.same_method
        ends = [end for trial in self.trials if trial.method for end in trial.method.same_method]
        return Span.of(ends) if ends else None

    @property
    def tested(self) -> bool:
        """The same method gave one figure here, for the authors' problem."""
        return self.verdict not in (NOT_TESTABLE, ABSENT, REFUSED, OPEN)

    @property
    def qualified(self) -> bool:
        return all(speedup.qualified for trial in self.trials for speedup in trial.evidence.fair)

    def fair(self, *, copies: bool) -> Span | None:
        speedups = (trial.evidence.included if copies else trial.evidence.resident for trial in self.trials)
        ratios = [speedup.ratio for speedup in speedups if speedup]
        return Span.of(ratios) if ratios else None


def untested(claim: Claim, verdict: str, reason: str) -> Finding:
    return Finding(claim, verdict, reason, check_roofs(claim, None), [], _notes(claim))


def assess(claim: Claim, cases: list[Evidence]) -> Finding:
    """`cases` are from `find_evidence`, and there is at least one."""
    trials = [_trial(claim, evidence) for evidence in cases]
    unlike = differences(claim, cases[0])
    their_problem = claim.match == "same" and bool(claim.case) and not unlike and len(cases) == 1
    roofs = check_roofs(claim, cases[0].case.rows[0].work if their_problem else None)
    return Finding(claim, *_verdict(claim, trials, unlike), roofs, trials, _notes(claim))


def _trial(claim: Claim, evidence: Evidence) -> Trial:
    try:
        method = reenact(claim, evidence)
    except NotTestableError as obstacle:
        return Trial(evidence, None, str(obstacle), None)
    return Trial(evidence, method, "", claim.factor.over(method.same_method) if claim.factor else None)


def _verdict(claim: Claim, trials: list[Trial], unlike: dict[str, str]) -> tuple[str, str]:
    if obstacle := next((trial.obstacle for trial in trials if trial.obstacle), None):
        return NOT_TESTABLE, obstacle
    if claim.factor is None:
        return NOT_TESTABLE, _NO_FACTOR
    if claim.match == "loose":
        return NOT_TESTABLE, "our workload is another problem, so its figures are only for orientation"
    if unlike:
        stated = {"precision": claim.precision} | claim.case
        listed = ", ".join(f"{name}={ours} (theirs: {stated[name]})" for name, ours in unlike.items())
        return (
            NOT_TESTABLE,
            f"the nearest measured case has {listed}, so its figures are only for orientation",
        )
    # Their own code gives their own factor, however well it is tuned.
    if not claim.code and not all(speedup.qualified for trial in trials for speedup in trial.evidence.fair):
        return (
            NOT_TESTABLE,
            "the speedups here are unqualified: a side was held back or is not tuned",
        )
    run = trials[0].method and trials[0].method.run
    if run and run.waited_seconds and run.waited_seconds > _ALIKE * run.gpu_seconds:
        waited = _core.factor(run.cpu_seconds / run.waited_seconds)
        return (
            UNSOUND,
            f"its timer stops before the GPU has finished, and with waiting the factor here is {waited}",
        )
    ends = [end for trial in trials if trial.method for end in trial.method.same_method]
    return judge_factor(claim, Span.of(ends))


def judge_factor(claim: Claim, here: Span) -> tuple[str, str]:
    """The verdict and its reason, for the factor that the claim's method gives here."""
    if claim.factor is None:
        return NOT_TESTABLE, _NO_FACTOR
    least = 0 if claim.bound == "up to" else claim.factor.low
    most = math.inf if claim.bound == "over" else claim.factor.high
    differing = "hardware and code" if claim.match == "same" else "hardware, code and problem"
    caveat = f"{differing} differ from theirs, so this says nothing against the paper"
    if claim.method:
        caveat = "hardware and libraries differ from theirs, so this says nothing against the source"
    if claim.code:
        caveat = "the hardware may differ from theirs, so this says nothing against the paper"
    if here.low > most * _ALIKE:
        return "larger here", f"the same method gives more here; {caveat}"
    if here.high * _ALIKE < least:
        return "smaller here", f"the same method gives less here; {caveat}"
    if here.high > here.low * _ALIKE:
        return (
            OPEN,
            "the source leaves its method or case open, and one reading gives a like factor here",
        )
    return "consistent", "the same method gives a factor here that agrees with the claim"


def _notes(claim: Claim) -> list[str]:
    notes = [claim.note] if claim.note else []
    if claim.factor and claim.cpu.seconds and claim.gpu.seconds:
        by_times = claim.cpu.seconds / claim.gpu.seconds
        if not claim.factor.low / _ROUNDING <= by_times <= claim.factor.high * _ROUNDING:
            notes.append(f"The claim file's two times give {_core.factor(by_times)}, not its factor.")
    return notes
