"""Measures a built-in workload beside the libraries that only Python can call, in one run and one file.

The module here that bears the workload's name lists them as CONTENDERS. One that is not installed is skipped.
"""

import argparse
import importlib
import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve()


def setting(text: str) -> tuple[str, str]:
    name, equals, values = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, values


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="The options are those of `fairspeed run`.",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument(
        "workload", choices=sorted(one.stem for one in HERE.parent.glob("*.py") if one != HERE)
    )
    parser.add_argument("--preset", default="standard", help="standard unless given")
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--input", dest="inputs", action="append", metavar="FILE")
    parser.add_argument("--contender", dest="only", action="append", metavar="GLOB")
    for option in ("--transfer", "--threads", "--budget", "--timeout", "--out"):
        parser.add_argument(option)
    for flag in ("--once", "--overwrite", "--require-gpu"):
        parser.add_argument(flag, action="store_true")
    options = vars(parser.parse_args())

    # It would hold the peers' OpenBLAS to an older kernel, and is read as soon as NumPy is imported.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    import fairspeed

    workload, settings = options.pop("workload"), dict(options.pop("set"))
    contenders = importlib.import_module(workload).CONTENDERS
    try:
        results = fairspeed.run(workload, contenders=contenders, params=settings, **options)
    except fairspeed.InputError as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    print(results)
    return 0 if all(row.status in ("ok", "skipped") for row in results.measurements) else 1


if __name__ == "__main__":
    sys.exit(main())
