"""Draws the figures for a paper from results files, each with its data as CSV."""

import argparse
import dataclasses
import sys
from pathlib import Path

from fairspeed.errors import InputError
from fairspeed.model.results import Results, results_files
from fairspeed.plots.figures import plots, plots_across
from fairspeed.plots.names import check_names
from fairspeed.plots.options import FIGURES, Options, require_known
from fairspeed.plots.plot import LeftOut
from fairspeed.plots.style import STYLES
from fairspeed.report.folder import Folder
from fairspeed.text.markup import one_line

_FORMATS = ("pdf", "svg", "png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="results, or a study; several get a folder each"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the figures")
    parser.add_argument("--style", choices=list(STYLES), help="width and font (default: ieee)")
    parser.add_argument("--format", metavar="LIST", help=f"some of {','.join(_FORMATS)} (default: all)")
    parser.add_argument("--figure", metavar="LIST", help=f"some of {','.join(FIGURES)} (default: all)")
    parser.add_argument("--config", type=Path, metavar="TOML", help="cases, series, names, sizes and limits")


def main(args: argparse.Namespace) -> int:
    options = Options.read(args.config) if args.config else Options()
    options = dataclasses.replace(
        options,
        style=args.style or options.style,
        figures=_chosen(args.figure, FIGURES, "figure") or options.figures,
    )
    formats = _chosen(args.format, _FORMATS, "format") or _FORMATS
    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"--out needs a folder, but {args.out} is a file")
    paths = results_files(args.files)
    files = [Results.read(path) for path in paths]
    check_names(options, files)

    # Nothing is written until every figure is drawn, so a mistake leaves the earlier figures as they were.
    contents: dict[Path, bytes] = {}
    lines = []
    drawings = [
        (plots(results, options), folder, f"{results.source}: " * (len(files) > 1))
        for results, folder in zip(files, _folders(paths, args.out), strict=True)
    ]
    for drawn, folder, where in [*drawings, (plots_across(files, options), args.out, "")]:
        for plot in drawn:
            if isinstance(plot, LeftOut):
                print(one_line(f"{where}{plot.name} is left out: {plot.reason}"), file=sys.stderr)
                continue
            contents |= {
                folder / f"{plot.name}.{suffix}": plot.render(suffix) for suffix in (*formats, "csv")
            }
            lines.append(f"{folder / plot.name}.{{{','.join(formats)},csv}}")
    if not contents:
        raise InputError("there is nothing to draw")
    Folder(args.out, "plot").add({str(path.relative_to(args.out)): data for path, data in contents.items()})
    print(*lines, sep="\n")
    return 0


def _chosen(text: str | None, known: tuple[str, ...], what: str) -> tuple[str, ...]:
    names = () if text is None else tuple(dict.fromkeys(name.strip().lower() for name in text.split(",")))
    for name in names:
        require_known(name, known, what)
    return names


def _folders(files: list[Path], out: Path) -> list[Path]:
    """Named after the files, and numbered if their names alone would not do."""
    if len(files) == 1:
        return [out]
    stems = [file.stem for file in files]
    plain = len({stem.casefold() for stem in stems}) == len(stems) and all(stem.strip(".") for stem in stems)
    return [out / (stem if plain else f"{number}-{stem}") for number, stem in enumerate(stems, start=1)]
