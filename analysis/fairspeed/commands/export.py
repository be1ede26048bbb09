"""Prints a results file as tidy CSV, as LaTeX or Markdown tables, or as Google Benchmark's JSON."""

import argparse
import sys
from pathlib import Path

from fairspeed.errors import InputError
from fairspeed.model.results import Results
from fairspeed.report.anonymize import anonymized
from fairspeed.report.findings import caveats
from fairspeed.report.gbench import gbench_json
from fairspeed.report.latex import latex_tables
from fairspeed.report.tables import TABLES
from fairspeed.report.tidy import CSV_TABLES
from fairspeed.text.markdown import markdown_table
from fairspeed.text.markup import markdown

_TABLE_NAMES = {"csv": list(CSV_TABLES), "latex": list(TABLES), "markdown": list(TABLES), "gbench": []}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a results file")
    parser.add_argument("--format", required=True, choices=_TABLE_NAMES)
    parser.add_argument(
        "--table",
        metavar="NAME",
        help=f"for csv: {', '.join(CSV_TABLES)} (default: the first); "
        f"for latex and markdown: {', '.join(TABLES)} (default: all)",
    )
    parser.add_argument("--anonymize", action="store_true", help="strip host and user names")


def main(args: argparse.Namespace) -> int:
    names = _TABLE_NAMES[args.format]
    if args.table is not None and args.table not in names:
        choices = f"choose from {', '.join(names)}" if names else "leave out --table"
        raise InputError(f"--format {args.format} has no table '{args.table}'; {choices}")
    results = Results.read(args.file)
    if args.table:
        names = [args.table]
        if args.format != "csv" and not TABLES[args.table](results):
            print(f"{args.file} has no rows for the table '{args.table}'", file=sys.stderr)
    elif results.only_transfers and args.format == "csv":
        names = ["transfers"]
    text = _exported(anonymized(results) if args.anonymize else results, args.format, names)
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
    return 0


def _exported(results: Results, form: str, names: list[str]) -> str:
    if form == "gbench":
        return gbench_json(results)
    if form == "csv":
        return CSV_TABLES[names[0]](results)
    if form == "latex":
        return "".join(latex_tables(TABLES[name](results), name) for name in names)
    paragraphs = [markdown(sentence) + "\n" for sentence in caveats(results)]
    return "\n".join(
        paragraphs + [markdown_table(table) for name in names for table in TABLES[name](results)]
    )
