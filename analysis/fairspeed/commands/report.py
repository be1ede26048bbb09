"""Writes one self-contained HTML page, with LaTeX tables, macros, a methods paragraph and figures by it."""

import argparse
import itertools
import json
import string
from collections.abc import Iterable, Iterator
from pathlib import Path

from fairspeed.model.results import Results, results_files
from fairspeed.plots.figures import plots, plots_across
from fairspeed.plots.options import Options
from fairspeed.plots.plot import LeftOut, Plot
from fairspeed.report.anonymize import anonymized
from fairspeed.report.folder import Folder
from fairspeed.report.page import Picture, Run, page
from fairspeed.report.paper import latex_files
from fairspeed.report.tidy import CSV_TABLES

_PAGE = "index.html"
_COPY = "reported.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=Path, help="results files, or a study's folder"
    )
    parser.add_argument("--out", metavar="DIR", required=True, type=Path, help="the folder to write")
    parser.add_argument(
        "--anonymize", action="store_true", help="strip host and user names, for blind review"
    )


def main(args: argparse.Namespace) -> int:
    loaded = [Results.read(path) for path in results_files(args.files)]
    folder = Folder(args.out, "report")
    folder.check()
    contents: dict[str, bytes] = {}
    runs = []
    for results, letter in zip(loaded, _letters() if len(loaded) > 1 else [""], strict=False):
        shown = anonymized(results) if args.anonymize else results
        prefix = f"{letter.lower()}/" * bool(letter)
        contents |= {prefix + name: data for name, data in _files_beside(shown, letter).items()}
        runs.append(Run(shown, letter, prefix + _COPY, _pictures(plots(shown, Options("slides")))))
    files = [run.results for run in runs]
    contents |= _figure_files(_drawn(plots_across(files, Options("ieee"))))
    across = _pictures(plots_across(files, Options("slides")))
    # What is left of a report with names in it must not travel with an anonymized one.
    folder.replace(contents | {_PAGE: page(runs, across).encode()})
    print(f"Report: {args.out / _PAGE}")
    return 0


def _drawn(outcomes: Iterable[Plot | LeftOut]) -> list[Plot]:
    return [plot for plot in outcomes if isinstance(plot, Plot)]


def _pictures(outcomes: Iterable[Plot | LeftOut]) -> list[Picture]:
    return [Picture(plot.render("svg"), plot.caption) for plot in _drawn(outcomes)]


def _figure_files(figures: list[Plot]) -> dict[str, bytes]:
    return {f"figures/{plot.name}.{form}": plot.render(form) for plot in figures for form in ("pdf", "csv")}


def _files_beside(results: Results, letter: str) -> dict[str, bytes]:
    figures = _drawn(plots(results, Options("ieee")))
    texts = latex_files(results, letter, {f"figures/{plot.name}": plot.caption for plot in figures})
    texts |= {f"{name}.csv": CSV_TABLES[name](results) for name in ("measurements", "speedups")}
    texts[_COPY] = json.dumps(results.to_dict()) + "\n"
    return _figure_files(figures) | {name: text.encode() for name, text in texts.items()}


def _letters() -> Iterator[str]:
    """A to Z, then AA: the names of LaTeX's macros have no digits."""
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))
