"""Measure a CPU program against a GPU program, as they are, and see how much of their factor survives."""

import argparse
import os
import time
from pathlib import Path

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.model.fields import ProgramExperiment
from fairspeed.programs.command import filled
from fairspeed.programs.measure import measure
from fairspeed.programs.plan import DEFAULT_BUDGET, DEFAULT_TIMEOUT, Plan
from fairspeed.text.markup import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def repeated(flag: str, value: str, text: str) -> None:
        parser.add_argument(flag, action="append", default=[], metavar=value, help=f"{text}; may be repeated")

    repeated("--cpu", "COMMAND", "a CPU program, run without a shell, as in './heat_omp {n} {threads} {out}'")
    repeated("--gpu", "COMMAND", "a GPU program")
    repeated("--set", "NAME=V[,V]", "the values of {NAME}: 4096, 2^20, 2^10..2^14, or any text")
    parser.add_argument(
        "--timer",
        default="",
        metavar="REGEX",
        help="picks the time that they print: (number) and maybe (unit)",
    )
    repeated("--same", "REGEX", "picks printed numbers that must agree")
    repeated("--same-file", "FILE", "an output that must agree, such as {out}/field.npy")
    parser.add_argument(
        "--tolerance", type=float, metavar="X", help="relative (default: 1e-5, and 0 for whole numbers)"
    )
    parser.add_argument("--threads", metavar="N[,N]", help="the CPU programs' threads (default: all cores)")
    parser.add_argument("--tuned", action="store_true", help="state that both sides are tuned")
    for flag, default, text in (
        ("--budget", DEFAULT_BUDGET, "the time to spend on a row"),
        ("--timeout", DEFAULT_TIMEOUT, "when one run counts as hung"),
    ):
        parser.add_argument(
            flag, type=float, default=default, metavar="SECONDS", help=f"{text} (default: {default:g})"
        )
    parser.add_argument("--name", default="", help="the workload's name in tables and figures")
    parser.add_argument("--out", type=Path, metavar="FILE", help="(default: a new name in results/)")
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")
    parser.add_argument("--report", type=Path, metavar="DIR", help="write a report when done")


def main(args: argparse.Namespace) -> int:
    experiment = ProgramExperiment(
        name=args.name.strip(),
        cpu=args.cpu,
        gpu=args.gpu,
        settings=args.set,
        timer=args.timer,
        same=args.same,
        same_files=args.same_file,
        tolerance=args.tolerance,
        threads=[] if args.threads is None else _core.parse_integers(args.threads, "--threads"),
        tuned=args.tuned,
        budget=args.budget,
        timeout=args.timeout,
    )
    plan = Plan.of(experiment)
    out = args.out or Path(f"results/{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.getpid()}.json")
    _check_out_is_not_read(out, plan)
    if out.is_file() and out.stat().st_size and not args.overwrite:
        raise InputError(f"{out} exists; choose another --out, or add --overwrite")
    if args.report:
        _core.check_writable(args.report / "index.html")

    results = measure(plan, out, overwrite=args.overwrite)
    print(f"{results.render()}\nResults: {one_line(os.fsencode(out).decode('utf-8', 'replace'))}")
    if args.report:
        # Matplotlib takes a second to load.
        from fairspeed.commands import report

        report.main(argparse.Namespace(files=[out], out=args.report, anonymize=False))
    return int(any(row.failed for row in results.measurements))


def _check_out_is_not_read(out: Path, plan: Plan) -> None:
    """A program, its input or its output may be any word of a command, or follow an equals sign in one."""
    if not out.exists():
        return
    templates = [word for command in (*plan.cpu.values(), *plan.gpu.values()) for word in command.words]
    templates += plan.experiment.same_files
    for word in {filled(template, point.words) for template in templates for point in plan.points}:
        for name in (word, word.partition("=")[2]):
            # Path.is_file raises for a word that is too long to be a file's name.
            if os.path.isfile(name) and out.samefile(name):  # noqa: PTH113
                raise InputError(f"--out would replace {name}, which a program uses; choose another")
