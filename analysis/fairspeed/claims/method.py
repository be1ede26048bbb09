"""A claim's method, re-enacted on one measured case.

Every factor here is one median over another from the same case of the same file, and for any one reading of
the method they multiply out: `same_method = baseline * gpu_code * copies * fair_included`.
"""

from dataclasses import dataclass
from itertools import product

from fairspeed.claims.claim import ALL_THREADS, Claim, Span
from fairspeed.claims.own_method import stored_run
from fairspeed.model.fields import MethodRun, Speedup
from fairspeed.model.records import CPU, RESIDENT, Measurement
from fairspeed.model.results import Case, Results


class NotTestableError(Exception):
    """The message says what the results lack."""


@dataclass(frozen=True)
class Reenactment:
    """Spans cover every reading of what the source leaves open. `copies` needs a run with copies.

    With a `run` of the claim's own method, that gives the two times, and no rows stand in for them.
    """

    same_method: Span
    baseline: Span
    gpu_code: Span
    copies: Span | None
    cpu_rows: list[Measurement]
    gpu_rows: list[Measurement]
    widened: bool
    notes: list[str]
    run: MethodRun | None = None


@dataclass(frozen=True)
class Evidence:
    """One case on one GPU, with its fair speedups."""

    results: Results
    case: Case
    resident: Speedup | None
    included: Speedup | None

    @property
    def fair(self) -> list[Speedup]:
        return [speedup for speedup in (self.resident, self.included) if speedup]

    @property
    def device(self) -> str:
        return self.fair[0].device

    def best(self, device: str = CPU, transfer: str = RESIDENT) -> Measurement:
        row = self.results.best_row(self.case.side(device, transfer))
        if row is None:
            raise NotTestableError(f"the results have no {transfer} time on the {device}")
        return row


def reenact(claim: Claim, evidence: Evidence) -> Reenactment:
    """Raises NotTestableError if a row that the method needs is missing."""
    if claim.method:
        return _by_own_method(claim, evidence)
    best_cpu = evidence.best()
    cpu_rows, widenings = _baselines(claim, evidence)
    modes = _transfer_modes(claim, evidence)
    gpu_rows = [_gpu_row(claim, evidence, mode) for mode in modes]
    best_gpus = [evidence.best(evidence.device, mode) for mode in modes]
    copied = evidence.included and evidence.best(evidence.device, evidence.included.transfer)
    notes = widenings + [
        f"{row.contender} was {'timed on a slice and scaled' if row.sliced else 'timed only once'}."
        for row in (*cpu_rows, *gpu_rows)
        if row.rough
    ]
    usable = evidence.results.machine.cpu.cores_usable
    if isinstance(claim.threads, int) and claim.threads > usable:
        notes.append(f"They used {claim.threads} threads, and this CPU has {usable}.")
    return Reenactment(
        same_method=Span.of([_over(cpu, gpu) for cpu, gpu in product(cpu_rows, gpu_rows)]),
        baseline=Span.of([_over(cpu, best_cpu) for cpu in cpu_rows]),
        gpu_code=Span.of([_over(best, gpu) for best, gpu in zip(best_gpus, gpu_rows, strict=True)]),
        copies=Span.of([_over(copied, best) for best in best_gpus]) if copied else None,
        cpu_rows=cpu_rows,
        gpu_rows=gpu_rows,
        widened=bool(widenings),
        notes=notes,
    )


def _by_own_method(claim: Claim, evidence: Evidence) -> Reenactment:
    run = stored_run(claim, evidence.results)
    if run is None:
        raise NotTestableError("the results hold no run of its method")
    (mode,) = _transfer_modes(claim, evidence)
    best_cpu, best_gpu = evidence.best(), evidence.best(evidence.device, mode)
    copied = evidence.included and evidence.best(evidence.device, evidence.included.transfer)
    assert best_cpu.median_seconds and best_gpu.median_seconds
    return Reenactment(
        same_method=Span.of([run.cpu_seconds / run.gpu_seconds]),
        baseline=Span.of([run.cpu_seconds / best_cpu.median_seconds]),
        gpu_code=Span.of([best_gpu.median_seconds / run.gpu_seconds]),
        copies=Span.of([_over(copied, best_gpu)]) if copied else None,
        cpu_rows=[],
        gpu_rows=[],
        widened=False,
        notes=[],
        run=run,
    )


def thread_counts(claim: Claim, usable: int) -> list[int]:
    """What `run --threads` needs, for both the claim's baseline and the fair one."""
    wanted = {_thread_count(threads, usable) for tier, threads in _readings(claim) if tier != "naive"}
    return sorted(wanted | {usable})


def _over(slow: Measurement, fast: Measurement) -> float:
    assert slow.median_seconds and fast.median_seconds
    return slow.median_seconds / fast.median_seconds


def _thread_count(threads: int | str, usable: int) -> int:
    return usable if isinstance(threads, str) else min(threads, usable)


def _readings(claim: Claim) -> list[tuple[str, int | str]]:
    """The slowest and the fastest baseline that the source allows, as tier and threads; one if it says."""
    if claim.tier == "naive" or (claim.tier == "threaded" and claim.threads == 1):
        return [("naive", 1)]
    if claim.tier == "threaded":
        return [("threaded", claim.threads or ALL_THREADS)]
    fewest, most = claim.threads or 1, claim.threads or ALL_THREADS
    plain = "naive" if fewest == 1 else "threaded"
    known = claim.tier or (claim.cpu.contender and "tuned")
    return list(dict.fromkeys([(known or plain, fewest), (known or "tuned", most)]))


def _cpu_row(claim: Claim, evidence: Evidence, tier: str, threads: int | str) -> Measurement | None:
    rows = evidence.case.side()
    if claim.cpu.contender:
        rows = [row for row in rows if row.contender == claim.cpu.contender]
    elif tier != "tuned":
        rows = [row for row in rows if row.tier == tier]
    elif threads != ALL_THREADS:
        rows = [row for row in rows if row.tier in ("tuned", "library")]
    if threads != ALL_THREADS:
        count = _thread_count(threads, evidence.results.machine.cpu.cores_usable)
        rows = [row for row in rows if row.threads == count]
    return evidence.results.best_row(rows)


def _baselines(claim: Claim, evidence: Evidence) -> tuple[list[Measurement], list[str]]:
    """A row for each reading, and a note for each one that was missing."""
    named = [row for row in evidence.case.side() if row.contender == claim.cpu.contender]
    if claim.threads is None and len(named) == 1 and (only := evidence.results.best_row(named)):
        return [only], []
    readings = _readings(claim)
    rows: list[Measurement] = []
    notes = []
    for index, (tier, threads) in enumerate(readings):
        row = _cpu_row(claim, evidence, tier, threads)
        if row is None:
            on = "1 thread" if threads == 1 else f"{threads} threads"
            lack = f"the results have no time for {claim.cpu.contender or f'{tier} CPU code'} on {on}"
            # Standing in with an outer bound widens a range. In place of a stated baseline it would blame
            # the authors for one that they did not use.
            if len(readings) == 2 and not claim.cpu.contender:
                row = evidence.best() if index else _cpu_row(claim, evidence, "naive", 1)
            if row is None:
                raise NotTestableError(lack + _why(evidence.case.side(), claim.cpu.contender))
            notes.append(f"The range is widened to {row.contender}, since {lack}.")
        if row not in rows:
            rows.append(row)
    return rows, notes


def _transfer_modes(claim: Claim, evidence: Evidence) -> list[str]:
    modes = []
    for kind, speedup in (("excluded", evidence.resident), ("included", evidence.included)):
        if claim.copies not in (None, kind):
            continue
        if speedup is None:
            raise NotTestableError(f"the results have no GPU time with copies {kind}")
        modes.append(speedup.transfer)
    return modes


def _gpu_row(claim: Claim, evidence: Evidence, mode: str) -> Measurement:
    rows = evidence.case.side(evidence.device, mode)
    row = evidence.results.best_row(row for row in rows if claim.gpu.contender in (None, row.contender))
    if row is None:
        raise NotTestableError(
            f"the results have no time for {claim.gpu.contender}{_why(rows, claim.gpu.contender)}"
        )
    return row


def _why(rows: list[Measurement], contender: str | None) -> str:
    """What became of a named contender that has no comparable time."""
    for row in rows:
        if row.contender == contender and row.status != "ok":
            return f" ({row.status}: {row.reason})"
        if row.contender == contender and row.arithmetic != row.case_arithmetic:
            return f" (it computes in {row.arithmetic}, not {row.case_arithmetic})"
    return ""
