"""Say whether the GPU is worth it: from which size, with how much reuse, on which link and at what price."""

import argparse
import json
import math

from fairspeed.advice.gather import Advice, advise
from fairspeed.advice.other_link import NOMINAL, OtherLink
from fairspeed.advice.output import as_json, as_text
from fairspeed.advice.sources import survey_for
from fairspeed.advice.worth import Questions
from fairspeed.errors import InputError
from fairspeed.model.results import Results

# Wide enough for any link or currency, and narrow enough that no product overflows.
_LEAST, _MOST = 1e-6, 1e9


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _fraction(text: str) -> float:
    value = _number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share above 0 and up to 1, such as 0.8 or 80%")
    return value


def _price(text: str) -> float:
    value = _number(text.removeprefix("$"))
    if not _LEAST <= value <= _MOST:
        raise argparse.ArgumentTypeError(f"{text!r} is not a price above 0, such as 2.50")
    return value


def _link(text: str) -> OtherLink:
    name = text.strip().lower()
    if name in NOMINAL:
        return OtherLink.named(name)
    rate = _number(name.removesuffix("gb/s"))
    if not _LEAST <= rate <= _MOST:
        raise argparse.ArgumentTypeError(f"{text!r} is neither GB/s above 0 nor one of {', '.join(NOMINAL)}")
    return OtherLink("", rate * 1e9)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="runs, and optionally their machine's file from transfer"
    )
    parser.add_argument(
        "--fraction",
        type=_fraction,
        metavar="SHARE",
        help="the tuned CPU kernel's share of the application's time, as 0.8 or 80%%",
    )
    parser.add_argument(
        "--link",
        type=lambda text: [_link(one) for one in text.split(",")],
        action="extend",
        default=[],
        metavar="LIST",
        help=f"other links: {', '.join(NOMINAL)}, or the GB/s that copies reach",
    )
    parser.add_argument("--cpu-price", type=_price, metavar="DOLLARS", help="an hour of the CPU machine")
    parser.add_argument(
        "--gpu-price", type=_price, metavar="DOLLARS", help="an hour of the GPU machine, with its host"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    if (args.cpu_price is None) != (args.gpu_price is None):
        raise InputError("work per dollar needs both --cpu-price and --gpu-price")
    prices = (args.cpu_price, args.gpu_price) if args.cpu_price else None
    questions = Questions(args.fraction, tuple(dict.fromkeys(args.link)), prices)
    files = [Results.read(path) for path in dict.fromkeys(args.files)]
    runs = [file for file in files if not file.only_transfers]
    if not runs:
        raise InputError(f"{files[0].source} has only the link's rates; name a file from fairspeed run too")
    found = [one for run in runs for one in _advice(run, files, questions)]
    if args.json:
        print(json.dumps({"runs": list(map(as_json, found))}, indent=2))
    else:
        print("\n\n\n".join(map(as_text, found)))
    return 0


def _advice(run: Results, files: list[Results], questions: Questions) -> list[Advice]:
    if run.programs:
        raise InputError(f"{run.source} has whole programs, whose ladders fairspeed show prints")
    if not run.speedups:
        why = "no case has a verified time on both the CPU and a GPU"
        raise InputError(f"{run.source} has no speedup to advise on: {run.machine.no_gpu_reason or why}")
    surveyed = survey_for(run, files)
    found = [advise(run, device, surveyed, questions) for device in run.gpu_devices()]
    if not any(one.cases for one in found):
        raise InputError(f"{run.source} has no case whose CPU and GPU rows are all from the file's machine")
    return [one for one in found if one.cases]
