"""Put published speedups to the test: the claimed factor, the same method here, and the fair factor here."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from fairspeed.claims.claim import Claim, select_claims
from fairspeed.claims.evidence import find_evidence, recorded_results
from fairspeed.claims.finding import ABSENT, NOT_TESTABLE, REFUSED, Finding, assess, untested
from fairspeed.claims.measure import Bench
from fairspeed.claims.output import as_json, as_overview, as_text
from fairspeed.claims.own_code import assess_code, measure_code, what_runs
from fairspeed.claims.own_method import MethodError
from fairspeed.errors import InputError
from fairspeed.harness import program
from fairspeed.model.results import Results
from fairspeed.programs.consent import add_consent_argument, require_consent
from fairspeed.text.user_files import suggestion

# Those of plots/style.py, which takes a while to load.
_STYLES = ("ieee", "acm", "slides")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "claims",
        nargs="*",
        metavar="CLAIM",
        help="a claim file, or the name, paper (lee2010) or workload of shipped claims (default: all)",
    )
    parser.add_argument(
        "--results", nargs="+", action="extend", metavar="FILE", help="use these files, and measure nothing"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--all", action="store_true", help="show every claim in full, tested or not")
    parser.add_argument(
        "--figure", type=Path, metavar="DIR", help="draw claimed against fair into this folder"
    )
    parser.add_argument("--style", choices=_STYLES, default="ieee", help="of the figure, as for plot")
    measuring = parser.add_argument_group("when measuring")
    measuring.add_argument("--preset", choices=("quick", "standard"), default="standard")
    add_consent_argument(measuring)
    measuring.add_argument("--budget", type=float, metavar="SECONDS", help="as for run")
    measuring.add_argument(
        "--python",
        default=sys.executable,
        metavar="PATH",
        help="a Python with CuPy, PyTorch and JAX, for methods",
    )
    measuring.add_argument(
        "--out",
        type=Path,
        default=Path("results/claims"),
        metavar="DIR",
        help="where results are kept, and found again by the next call (default: %(default)s)",
    )


def main(args: argparse.Namespace) -> int:
    chosen = select_claims(args.claims)
    files = [Results.read(path) for path in args.results or ()]
    with_code = [claim for claim in chosen if claim.code or (claim.method and not claim.shipped)]
    if with_code and not args.results:
        names = ", ".join(claim.name for claim in with_code)
        require_consent(names, [line for claim in with_code for line in what_runs(claim)], args)
    findings, origin, preface = _on_workloads([claim for claim in chosen if not claim.code], files, args)
    on_workloads = iter(findings)
    findings = [_on_own_code(claim, files, args) if claim.code else next(on_workloads) for claim in chosen]

    if args.json:
        print(json.dumps(as_json(findings, preface, origin), indent=2))
    else:
        print((as_text if args.claims or args.all else as_overview)(findings, preface))
    if args.figure:
        _draw(findings, args.style, args.figure)
    if any(finding.verdict == REFUSED for finding in findings):
        return 2
    rows = (row for finding in findings for trial in finding.trials for row in trial.evidence.case.rows)
    own = (row for finding in findings if finding.own_results for row in finding.own_results.measurements)
    measured = [*(rows if origin == "measured" else ()), *(() if args.results else own)]
    return int(any(row.failed for row in measured))


def _draw(findings: list[Finding], style: str, folder: Path) -> None:
    from fairspeed.claims.figure import draw
    from fairspeed.plots.options import Options
    from fairspeed.report.folder import Folder

    plot = draw(findings, Options(style))
    Folder(folder, "plot").add(
        {f"claims.{suffix}": plot.render(suffix) for suffix in ("pdf", "svg", "png", "csv")}
    )
    print(f"{folder / 'claims'}.{{pdf,svg,png,csv}}", file=sys.stderr)


def _on_own_code(claim: Claim, files: list[Results], args: argparse.Namespace) -> Finding:
    try:
        files = files or [measure_code(claim, args.budget, args.out)]
    except InputError as error:
        return untested(claim, REFUSED, str(error))
    found = filter(None, (assess_code(claim, results) for results in files))
    return next(found, untested(claim, NOT_TESTABLE, f"there are no results for {claim.workload}"))


def _on_workloads(
    chosen: list[Claim], files: list[Results], args: argparse.Namespace
) -> tuple[list[Finding], str, str]:
    """The findings, where their figures come from, and what the reader must know of that."""
    if not chosen:
        return [], "results" if args.results else "measured", ""
    workloads = program.workloads()
    spelling: dict[str | None, str] = {name.lower(): name for name in workloads}
    claims = [
        replace(claim, workload=spelling.get(claim.workload and claim.workload.lower(), claim.workload))
        for claim in chosen
    ]
    for claim in claims:
        _check_case(claim, workloads)

    origin, preface = "results", ""
    if args.results:
        findings = [_from_files(claim, files, workloads) for claim in claims]
    elif (machine := program.machine()).gpus:
        origin = "measured"
        options = [f"--preset={args.preset}", *([] if args.budget is None else [f"--budget={args.budget}"])]
        # A method runs in its claim's folder.
        python = str(Path(args.python).absolute()) if "/" in args.python else args.python
        bench = Bench(machine, options, args.out, python)
        findings = [_measured(claim, bench, workloads) for claim in claims]
        if lacking := [one for one in findings if one.claim.method and not one.trials]:
            others = f", as have {len(lacking) - 1} more" * (len(lacking) > 1)
            preface = f"{lacking[0].claim.name} has no figures{others}: {lacking[0].reason}."
    else:
        files = recorded_results()
        origin = "recorded" if files else "none"
        instead = (
            "These figures were recorded on another machine." if files else "Name results with --results."
        )
        preface = f"Nothing was measured, since there is no GPU to use: {machine.no_gpu_reason}. {instead}"
        findings = [_from_files(claim, files, workloads) for claim in claims]
    return findings, origin, preface


def _check_case(claim: Claim, workloads: dict[str, list[str]]) -> None:
    """A misspelt parameter is refused before anything is measured."""
    known = workloads.get(claim.workload or "", list(claim.case))
    for name in claim.case:
        if name not in known:
            problem = f"case.{name} is not a parameter of {claim.workload}"
            raise InputError(f"{claim.name}: {problem}; {suggestion(name, known)}")


def _from_files(claim: Claim, files: list[Results], workloads: dict[str, list[str]]) -> Finding:
    if cases := find_evidence(claim, files):
        return assess(claim, cases)
    if claim.workload is None:
        return untested(claim, NOT_TESTABLE, "the claim names no workload")
    measured = any(case.workload == claim.workload for results in files for case in results.cases)
    if measured or claim.workload in workloads or claim.plugin:
        what = f"its method and {claim.workload}" if claim.method else claim.workload
        return untested(
            claim, NOT_TESTABLE, f"there are no results for {what} from one machine's CPU and GPU"
        )
    return untested(claim, ABSENT, f"this build has {', '.join(workloads)}, but no {claim.workload}")


def _measured(claim: Claim, bench: Bench, workloads: dict[str, list[str]]) -> Finding:
    if claim.plugin:
        workloads = program.workloads([claim.plugin])
        _check_case(claim, workloads)
    if claim.workload not in workloads:
        return _from_files(claim, [], workloads)
    try:
        results = bench.measure(claim, workloads[claim.workload])
    except MethodError as error:
        return untested(claim, NOT_TESTABLE, str(error))
    except InputError as error:
        # One case that does not fit this machine must not cost the other claims their verdicts.
        return untested(claim, REFUSED, str(error))
    return _from_files(claim, [results], workloads)
