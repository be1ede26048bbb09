"""Run a results file's experiment again, and say which ratios and verdicts held."""

import argparse
import json
import os
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from fairspeed import _core
from fairspeed.compare.change import add_spread_argument, assumption, share
from fairspeed.compare.conditions import differences
from fairspeed.compare.reproduction import HELD, NOT_RERUN, Outcome, locate, outcomes, run_arguments
from fairspeed.errors import InputError
from fairspeed.harness import program
from fairspeed.harness.options import OPTIONS, pairs
from fairspeed.model.fields import AuditWarning, ProgramExperiment
from fairspeed.model.records import Json
from fairspeed.model.results import Results
from fairspeed.programs.consent import add_consent_argument, commands_of, require_consent
from fairspeed.programs.plan import Plan
from fairspeed.text.terminal import columns, hardware, paragraph
from fairspeed.text.wording import Marks

# What may differ on another machine: where files are, and the choice of devices, which `transfer` also takes.
_MOVABLE = [one for one in OPTIONS.values() if one.recorded and (one.path or "transfer" in one.takers)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the original results")
    rerun = parser.add_mutually_exclusive_group()
    rerun.add_argument(
        "--out", type=Path, metavar="FILE", help="for the rerun (default: a new name in results/)"
    )
    rerun.add_argument("--results", metavar="FILE", help="judge this rerun, and measure nothing")
    parser.add_argument(
        "--tolerance",
        type=share,
        default=0.1,
        metavar="PERCENT",
        help="a ratio held if it is this near the original (default: 10%%)",
    )
    add_spread_argument(parser)
    add_consent_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    moved = parser.add_argument_group("in place of what the experiment recorded")
    for option in _MOVABLE:
        moved.add_argument(
            option.flag,
            dest=option.name,
            action="append" if option.repeated else "store",
            metavar="FILE" if option.path else None,
            help=option.help.replace("%", "%%"),
        )


def main(args: argparse.Namespace) -> int:
    original = Results.read(args.file)
    if original.only_transfers:
        raise InputError(f"{args.file} has only the link's rates; fairspeed transfer measures them again")
    if not original.programs and not any(row.verified for row in original.measurements):
        raise InputError(f"{args.file} holds no experiment of fairspeed's; for imported times, use compare")
    rerun = Results.read(args.results) if args.results else _rerun(original, args)
    found = outcomes(original, rerun, args.tolerance, args.spread)
    failures = [
        AuditWarning("failed-contender", f"{case.title}: {row.contender} failed ({row.status}): {row.reason}")
        for case in rerun.cases
        for row in case.rows
        if row.failed
    ]
    warnings = [*failures, *_gaps(original, rerun), *differences(original, rerun)]
    if args.json:
        print(json.dumps(_as_json(found, warnings, args.tolerance) | {"rerun": rerun.source}, indent=2))
    else:
        runs = [
            [name, run.source, hardware(run.machine), run.provenance.started[:10], run.provenance.commit[:10]]
            for name, run in (("original", original), ("rerun", rerun))
        ]
        print(_as_text(found, warnings, columns(runs, "lllll"), args))
    judged = any(one.change for one in found)
    return int(bool(failures) or not judged or not rerun.provenance.complete)


def _rerun(original: Results, args: argparse.Namespace) -> Results:
    out = args.out or Path(
        f"results/rerun-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.getpid()}.json"
    )
    if out.exists():
        raise InputError(f"{out} exists; choose another --out, or judge it with --results")
    if original.programs:
        return _rerun_programs(original.programs.experiment, args, out)
    recorded = original.provenance.experiment
    moved = {option: value for option in _MOVABLE if (value := getattr(args, option.name))}
    _core.check_options(pairs({option: option.texts(value) for option, value in moved.items()}))
    for option in _MOVABLE:
        if option.path and option not in moved:
            moved[option] = locate(getattr(recorded, option.name), args.file, option.flag)
    experiment = replace(recorded, **{option.name: value for option, value in moved.items()})
    return program.run(run_arguments(original, experiment, program.workloads(experiment.plugins)), out)


def _rerun_programs(experiment: ProgramExperiment, args: argparse.Namespace, out: Path) -> Results:
    # NumPy takes a while to load.
    from fairspeed.programs.measure import measure

    if moved := next((option for option in _MOVABLE if getattr(args, option.name)), None):
        raise InputError(f"{moved.flag} does not apply to programs, which are rerun as they were")
    require_consent(str(args.file), commands_of(experiment), args)
    return measure(Plan.of(experiment), out)


def _gaps(original: Results, rerun: Results) -> list[AuditWarning]:
    """Why some ratios were not rerun, or were rerun with other code."""
    gaps = []
    if original.speedups and not rerun.machine.gpus:
        gaps.append(AuditWarning("no-gpu", f"only the CPU side was rerun: {rerun.machine.no_gpu_reason}"))
    if absent := [case.title for case in original.cases if rerun.case(case.key) is None]:
        lacks = f"the rerun lacks {_core.counted(len(absent), 'case')}, first {absent[0]}"
        gaps.append(AuditWarning("missing-cases", f"{lacks}; the workloads, presets or input files differ"))
    ran = {row.contender for row in original.measurements if row.status == "ok"}
    if skipped := ran & {row.contender for row in rerun.measurements if row.status == "skipped"}:
        gaps.append(AuditWarning("skipped-library", f"the rerun skipped {', '.join(sorted(skipped))}"))
    return gaps


def _as_json(found: list[Outcome], warnings: list[AuditWarning], tolerance: float) -> Json:
    ratios = [
        {name: getattr(one.old.fast, name) for name in ("workload", "params", "device", "transfer")}
        | {
            "old": one.old.ratio,
            "new": one.new and one.new.ratio,
            "change": one.change and asdict(one.change),
        }
        | {"old_verdict": one.old.verdict, "new_verdict": one.new and one.new.verdict}
        | {"old_qualified": one.old.qualified, "new_qualified": one.new and one.new.qualified}
        | {"ratio": one.ratio, "verdict": one.verdict}
        for one in found
    ]
    return {
        "held": bool(found) and all(one.ratio == HELD and one.verdict in (HELD, None) for one in found),
        "tolerance": tolerance,
        "warnings": [asdict(warning) for warning in warnings],
        "ratios": ratios,
    }


def _tally(results: Iterable[str], noun: str, how: str = "") -> str:
    counts = Counter(results)
    others = "".join(f"; {count} {result}" for result, count in counts.items() if result != HELD)
    return f"{counts[HELD]} of {_core.counted(counts.total(), noun)} held{how}{others}."


def _line(one: Outcome, marks: Marks) -> list[str]:
    start = [one.old.case.title, one.old.name, one.old.text(marks)]
    if not (one.new and one.change):
        return [*start, "-", "", "", NOT_RERUN, ""]
    sides = " -> ".join(dict.fromkeys(str(factor.verdict) for factor in (one.old, one.new)))
    figures = one.new.text(marks), _core.factor(one.change.ratio), one.change.interval_text()
    return [*start, *figures, one.ratio, f"{one.verdict} ({sides})" if one.verdict else ""]


def _as_text(found: list[Outcome], warnings: list[AuditWarning], runs: str, args: argparse.Namespace) -> str:
    headline = _tally((one.ratio for one in found), "ratio", f" within {100 * args.tolerance:g}%")
    if verdicts := [one.verdict for one in found if one.verdict]:
        headline += " " + _tally(verdicts, "verdict")
    lines = [
        paragraph(headline if found else "The original has no ratio; compare judges single times."),
        runs,
    ]
    lines += [paragraph(warning.message, "Warning: ") for warning in warnings]
    if found:
        heading = ["case", "ratio of", "original", "rerun", "change", "interval", "ratio", "verdict"]
        marks = Marks()
        lines += ["", columns([heading, *(_line(one, marks) for one in found)], "llrrrlll"), *marks.legend()]
    if any(one.change and one.change.assumed for one in found):
        lines += ["", paragraph(assumption(args.spread))]
    return "\n".join(lines)
