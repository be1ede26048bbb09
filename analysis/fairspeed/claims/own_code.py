"""Testing a claim on the authors' own code: two commands, or two Python functions."""

import contextlib
import os
import re
import runpy
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairspeed.claims.claim import Claim, Functions, Span
from fairspeed.claims.evidence import find_evidence
from fairspeed.claims.finding import (
    NOT_TESTABLE,
    UNSOUND,
    Finding,
    ProgramTrial,
    assess,
    judge_factor,
    untested,
)
from fairspeed.errors import InputError
from fairspeed.model.fields import ProgramExperiment
from fairspeed.model.results import Results
from fairspeed.programs.audit import NOT_ON_GPU, TOO_LONG
from fairspeed.programs.consent import commands_of
from fairspeed.programs.gpu_times import NO_WAIT
from fairspeed.programs.ladder import OWN, PROCESS
from fairspeed.programs.plan import Plan


def what_runs(claim: Claim) -> list[str]:
    """For the user to read first."""
    code = claim.code
    if code is None:
        settings = (f"with {name}={value}" for name, value in claim.case.items())
        return [f"method: {claim.method}", *settings, f"in {claim.folder}"]
    if isinstance(code, ProgramExperiment):
        return [*commands_of(code), f"in {claim.folder}"]
    lines = [f"CPU: {code.cpu}", f"GPU: {code.gpu}", f"arguments: {code.arguments}"]
    return [*lines, f"and all else in those files, in {claim.folder}"]


def measure_code(claim: Claim, budget: float | None, folder: Path) -> Results:
    """Afresh each time, since the code may have changed. Raises InputError."""
    # NumPy and the harness take a while to load.
    from fairspeed.programs.measure import measure

    stamp = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.getpid()}"
    out = (folder / f"{re.sub(r'[^A-Za-z0-9]', '-', claim.name)}-{stamp}.json").absolute()
    code = claim.code
    assert code
    with contextlib.chdir(claim.folder):
        if isinstance(code, ProgramExperiment):
            return measure(Plan.of(replace(code, budget=budget or code.budget)), out)
        _race(claim, code, budget).write(out)
    return Results.read(out)


def assess_code(claim: Claim, results: Results) -> Finding | None:
    """None if the results are not of this claim's code."""
    rows = [row for row in results.measurements if row.workload == claim.workload]
    if not rows:
        return None
    finding = _assess_programs(claim, results) if results.programs else _assess_functions(claim, results)
    reasons = (
        f"{row.contender} has no time ({row.status}): {row.reason}" for row in rows if row.status != "ok"
    )
    finding = finding or untested(claim, NOT_TESTABLE, next(reasons, "no speedup of this case was measured"))
    return replace(finding, own_results=results)


def _assess_programs(claim: Claim, results: Results) -> Finding | None:
    assert results.programs
    ladder = next((one for one in results.programs.ladders if one.params == claim.case), None)
    if ladder is None:
        return None
    rungs = {rung.name: rung for rung in ladder.rungs}
    method = rungs[OWN if results.programs.experiment.timer else PROCESS]
    here = Span.of([method.factor]) if method.factor else None
    rows = [row for row in results.measurements if row.params == claim.case]
    faults = {warning.code: f"{row.contender}: {warning.message}" for row in rows for warning in row.warnings}
    if NOT_ON_GPU in faults:
        verdict = NOT_TESTABLE, faults[NOT_ON_GPU]
    elif unsound := faults.get(NO_WAIT) or faults.get(TOO_LONG):
        verdict = UNSOUND, unsound
    elif here is None:
        verdict = NOT_TESTABLE, method.note.rstrip(".")
    else:
        verdict = judge_factor(claim, here)
    return replace(untested(claim, *verdict), programs=ProgramTrial(ladder, here))


def _assess_functions(claim: Claim, results: Results) -> Finding | None:
    """The only CPU row is the authors' own, and their case is whatever their function made."""
    cpu = next((row for row in results.measurements if not row.on_gpu), None)
    if cpu is None:
        return None
    own = replace(claim, case={}, precision=None, tier=None, threads=None)
    own = replace(own, cpu=replace(claim.cpu, contender=cpu.contender))
    cases = find_evidence(own, [results])
    return replace(assess(own, cases), claim=claim) if cases else None


def _race(claim: Claim, code: Functions, budget: float | None) -> Results:
    from fairspeed.api.comparing import speedup

    modules: dict[str, dict[str, Any]] = {}

    def function(name: str) -> Callable[..., Any]:
        path, _, attribute = name.rpartition(":")
        if path not in modules:
            sys.path.insert(0, str(Path(path).absolute().parent))
            modules[path] = runpy.run_path(path, run_name=Path(path).stem)
        found: Callable[..., Any] | None = modules[path].get(attribute)
        if not callable(found):
            raise InputError(f"{path} has no function {attribute}")
        return found

    options: dict[str, Any] = {"name": claim.workload, "tolerance": code.tolerance}
    options |= {"budget": budget} if budget else {}
    try:
        # What their code prints must not end up in --json.
        with contextlib.redirect_stdout(sys.stderr):
            made = function(code.arguments)(**claim.case)
            arguments = made if isinstance(made, tuple) else (made,)
            return speedup(function(code.cpu), function(code.gpu), *arguments, **options)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"its code raised {type(error).__name__}: {error}") from None
