"""Rewrites the tables and figures of a checkout's README and docs, as paper-data/README.md describes."""

import argparse
import dataclasses
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from docs.blocks import BLOCKS, model_block, peers_block, restricted, starts_block
from fairspeed.claims import figure
from fairspeed.claims.claim import shipped_claims
from fairspeed.claims.evidence import find_evidence
from fairspeed.claims.finding import assess
from fairspeed.errors import InputError
from fairspeed.model.results import Results
from fairspeed.plots.figures import plots
from fairspeed.plots.options import FIGURES, Options, require_known
from fairspeed.plots.plot import Plot

_START = re.compile(r"^<!-- *generated\b:?(.*?)--> *$", re.MULTILINE)
_END = "<!-- /generated -->"
_FIGURE = re.compile(r"""(?:\]\(|src=["']|\]: +)(?:\./)?(?:docs/)?figures/([\w./-]+\.(?:svg|png|pdf))""")

# For a block that names no file and cannot use the main one. Among equals, the files keep their order.
_PREFERENCE: dict[str, Callable[[Results], int]] = {
    "link": lambda results: bool(results.transfers),
    "energy": lambda results: any(row.energy for row in results.measurements),
    "model": lambda results: len({row.transfer for row in results.measurements if row.work.upload_bytes}),
}


def _documents(root: Path) -> dict[Path, str]:
    paths = [*root.glob("README.md"), *sorted(root.glob("docs/*.md"))]
    return {path: path.read_text("utf-8") for path in paths}


def _recorded(root: Path) -> dict[str, Results]:
    """By file name. The main one is first: the most workloads, then the standard cases, then the latest."""

    def rank(results: Results) -> tuple[int, bool, str]:
        experiment = results.provenance.experiment
        swept = experiment.settings or experiment.each or len(experiment.threads) > 1
        standard = experiment.preset == "standard" and not swept
        return len({case.workload for case in results.cases}), standard, results.provenance.started

    files = {path.name: Results.read(path) for path in sorted(root.glob("paper-data/measured/*.json"))}
    return dict(sorted(files.items(), key=lambda file: rank(file[1]), reverse=True))


def _sources(recorded: dict[str, Results], names: list[str]) -> list[Results]:
    """The files named, or else all."""
    if not recorded:
        raise InputError("paper-data/measured/ has no results")
    for name in names:
        require_known(name, recorded, "results file")
    return [recorded[name] for name in names or recorded]


def _block(marker: str, root: Path, recorded: dict[str, Results]) -> str:
    name, *words = marker.split() or [""]
    starts = map(Results.read, sorted(root.glob("paper-data/starts/*.json")))
    writers = BLOCKS | {
        "model": lambda results: model_block(results, list(recorded.values())),
        "starts": lambda results: starts_block([results, *starts]),
    }
    require_known(name, [*writers, "peers"], "block")
    files = [word for word in words if word.endswith(".json")]
    workloads = [word for word in words if word not in files]
    chosen = []
    sources = _sources(recorded, files)
    for results in sources if files else [max(sources, key=_PREFERENCE.get(name, lambda _: 0))]:
        for workload in workloads:
            require_known(workload, dict.fromkeys(case.workload for case in results.cases), "workload")
        cases = [case for workload in workloads for case in results.cases if case.workload == workload]
        chosen.append(restricted(results, cases) if cases else results)
    return peers_block(chosen) if name == "peers" else "\n".join(map(writers[name], chosen))


def _filled(text: str, root: Path, recorded: dict[str, Results]) -> str:
    head, *rest = _START.split(text)
    for marker, after in zip(rest[::2], rest[1::2], strict=True):
        _, end, tail = after.partition(_END)
        if not end:
            raise InputError(f"the block '{marker.strip()}' has no {_END}")
        head += f"<!-- generated: {marker.strip()} -->\n{_block(marker, root, recorded)}\n{_END}{tail}"
    return head


def stale_tables(root: Path) -> dict[Path, str]:
    """The documents whose blocks differ from the recorded results, each with the text that it should have."""
    recorded = _recorded(root)
    stale = {}
    for path, text in _documents(root).items():
        try:
            if (fresh := _filled(text, root, recorded)) != text:
                stale[path] = fresh
        except InputError as error:
            raise InputError(f"{path.relative_to(root)}: {error}") from None
    return stale


def shown_figures(root: Path) -> list[Path]:
    names = {name for text in _documents(root).values() for name in _FIGURE.findall(text)}
    return [root / "docs" / "figures" / name for name in sorted(names)]


def _figure(path: Path, sources: list[Results], options: Options) -> bytes:
    kind = path.stem.partition("-")[0]
    require_known(kind, FIGURES, "figure")
    for results in sources:
        for plot in plots(results, dataclasses.replace(options, figures=(kind,))):
            if isinstance(plot, Plot) and plot.name == path.stem:
                return plot.render(path.suffix[1:])
    raise InputError(f"paper-data/measured/ has no data for the figure {path.name}")


def _claims_figure(root: Path, options: Options) -> Plot:
    files = [Results.read(path) for path in sorted(root.glob("paper-data/measured/**/*.json"))]
    findings = [assess(claim, cases) for claim in shipped_claims() if (cases := find_evidence(claim, files))]
    return figure.draw(findings, options)


def _figures(root: Path) -> dict[Path, bytes]:
    recorded = _recorded(root)
    settings = root / "paper-data" / "figures.toml"
    options = Options.read(settings) if settings.exists() else Options(style="slides")
    figures = {}
    for path in shown_figures(root):
        if path.stem == "claims":
            figures[path] = _claims_figure(root, options).render(path.suffix[1:])
            continue
        folders = path.relative_to(root / "docs" / "figures").parts[:-1]
        figures[path] = _figure(path, _sources(recorded, [f"{name}.json" for name in folders]), options)
    return figures


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="paper-data/regenerate", description=__doc__)
    parser.add_argument("root", type=Path)
    root = parser.parse_args(arguments).root
    try:
        contents = {path: text.encode() for path, text in stale_tables(root).items()} | _figures(root)
    except InputError as error:
        print(f"fairspeed: {error}", file=sys.stderr)
        return 2
    for path, data in contents.items():
        if not path.exists() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            print(f"wrote {path.relative_to(root)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
