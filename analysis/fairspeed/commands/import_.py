"""Turn a CSV of your times, or Google Benchmark or nvbench JSON, into a results file, marked unverified."""

import argparse
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.importing.convert import convert
from fairspeed.importing.csv_times import CsvOptions
from fairspeed.importing.mapping import Mapping, Rule, read_mapping
from fairspeed.importing.recordings import read_recording
from fairspeed.model.records import CPU
from fairspeed.model.results import Results
from fairspeed.text.terminal import paragraph

_DECIMAL_MARKS = {"point": ".", "comma": ","}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a CSV, or either tool's JSON")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the results file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")
    for side in ("cpu", "gpu"):
        parser.add_argument(
            f"--{side}",
            action="append",
            default=[],
            metavar="PATTERN",
            help=f"the {side.upper()} side's benchmarks, such as 'BM_*_{side}'; * stands for the workload",
        )
    parser.add_argument(
        "--workload", metavar="NAME", help="the workload of a CSV, or of all that --cpu and --gpu match"
    )
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="NAME=ARG[,ARG]",
        help="a parameter of the case, and the arguments that hold it, such as n=arg1,Elements",
    )
    parser.add_argument("--map", type=Path, metavar="FILE", help="the same and more, as TOML")
    parser.add_argument("--unit", choices=("s", "ms", "us", "ns"), help="of a CSV's times, if it names none")
    parser.add_argument("--decimal", choices=_DECIMAL_MARKS, help="a CSV's decimal mark, if it is unclear")


def main(args: argparse.Namespace) -> int:
    if len({path.resolve() for path in (*args.files, args.out)}) <= len(args.files):
        raise InputError("a file is named twice, among the inputs and --out")
    if args.map and args.map.resolve() == args.out.resolve():
        raise InputError(f"--out would replace {args.map}, which is the --map; choose another")
    if args.out.exists() and args.out.stat().st_size and not args.overwrite:
        raise InputError(f"{args.out} exists; choose another --out, or add --overwrite")
    mapping = _mapping(args)
    options = CsvOptions(args.workload, args.unit, _DECIMAL_MARKS.get(args.decimal))
    recordings = [read_recording(path, options) for path in args.files]
    named = all(timing.workload for recording in recordings for timing in recording.timings)
    if args.workload and not (args.cpu or args.gpu or named):
        raise InputError("--workload needs --cpu or --gpu")
    command = shlex.join(["fairspeed", *sys.argv[1:]])
    conversion = convert(recordings, mapping, command, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    results = Results.analyse(conversion.document, "the imported rows")
    results.write(args.out, overwrite=args.overwrite)

    counts = _core.counted(len(results.measurements), "row"), _core.counted(len(results.speedups), "speedup")
    notes = [f"Wrote {args.out}: {' and '.join(counts)}, all unverified."]
    notes += dict.fromkeys(note for recording in recordings for note in recording.notes)
    if not any(recording.started for recording in recordings):
        notes.append("The files give no ISO date, so the results are dated today.")
    if left_out := conversion.left_out:
        notes.append(f"No pattern matched {_core.counted(len(left_out), 'benchmark')}, first {left_out[0]}.")
    if any(len(row.process_samples) > 1 for row in results.measurements):
        notes.append(
            "A benchmark in several files counts as repeats of it; for a before and after, use compare."
        )
    if results.speedups and len({recording.host for recording in recordings}) > 1:
        notes.append(
            "The files do not name the same host; a speedup means little unless both sides ran on one."
        )
    if not results.speedups:
        notes.append(_why_unpaired(results))
    print(*map(paragraph, notes), sep="\n")
    return 0


def _mapping(args: argparse.Namespace) -> Mapping:
    mapping = read_mapping(args.map) if args.map else Mapping()
    rules = [Rule(side, pattern, args.workload) for side in (CPU, "gpu") for pattern in getattr(args, side)]
    params = {}
    for setting in args.param:
        name, _, sources = setting.partition("=")
        params[name] = sources.split(",") if sources else [name]
    return replace(mapping, rules=rules + mapping.rules, params=mapping.params | params)


def _why_unpaired(results: Results) -> str:
    cpu, gpu = (
        next(
            (case.title for case in results.cases if any((row.device == CPU) == is_cpu for row in case.rows)),
            None,
        )
        for is_cpu in (True, False)
    )
    if cpu and gpu:
        return (
            f"No case has a time on both sides: the CPU has '{cpu}' and the GPU '{gpu}'. --cpu, --gpu and "
            "--workload give them one workload, and --param one name for an argument."
        )
    return "For speedups, say which benchmarks are the two sides with --cpu and --gpu, or with --map."
