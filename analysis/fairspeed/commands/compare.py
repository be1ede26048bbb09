"""Give each change between two runs with an interval, and exit 1 on a regression or an unfinished run."""

import argparse
import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from fairspeed import _core
from fairspeed.compare.change import add_spread_argument, assumption, share
from fairspeed.compare.regressions import REGRESSIONS, Comparison, RowChange, SpeedupChange, compare
from fairspeed.errors import InputError
from fairspeed.model.records import CPU, Json, Measurement
from fairspeed.model.results import Results, results_files
from fairspeed.text.markup import one_line
from fairspeed.text.terminal import columns, paragraph
from fairspeed.text.wording import Marks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", type=Path, help="the earlier results file, or study")
    parser.add_argument("new", metavar="NEW", type=Path, help="the later one")
    parser.add_argument(
        "--threshold",
        type=share,
        default=0.05,
        metavar="PERCENT",
        help="a row regressed if its whole interval is this much slower; 5%%, 5 or 0.05 (default: 5%%)",
    )
    add_spread_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    olds, news = ([Results.read(path) for path in results_files([side])] for side in (args.old, args.new))
    if len(olds) > 1 or len(news) > 1:
        return _compare_studies(olds, news, args)
    (old,), (new,) = olds, news
    for results in (old, new):
        if results.only_transfers:
            raise InputError(f"{results.source} has only the link's rates, and compare judges runs")
    comparison = compare(old, new, args.threshold, args.spread)
    print(json.dumps(_as_json(comparison), indent=2) if args.json else _as_text(comparison))
    return int(bool(comparison.regressions) or _unfinished([old, new]))


def _compare_studies(olds: list[Results], news: list[Results], args: argparse.Namespace) -> int:
    """Each file against the one of its name, so that machines stay apart."""
    old, new = (
        {Path(one.source).name: one for one in side if not one.only_transfers} for side in (olds, news)
    )
    found = {name: compare(old[name], new[name], args.threshold, args.spread) for name in old if name in new}
    if not found:
        raise InputError(f"{args.old} and {args.new} have no run of the same name; name a file from each")
    unmatched = [results.source for name, results in (old | new).items() if name not in found]
    regressions = sum(len(comparison.regressions) for comparison in found.values())
    if args.json:
        files = {name: _as_json(comparison) for name, comparison in found.items()}
        print(json.dumps({"regressions": regressions, "files": files, "unmatched": unmatched}, indent=2))
    else:
        texts = [f"==> {one_line(name)} <==\n{_as_text(comparison)}" for name, comparison in found.items()]
        texts += [paragraph(f"In only one study: {', '.join(unmatched)}.")] * bool(unmatched)
        print(*texts, sep="\n\n")
    return int(bool(regressions) or _unfinished([*olds, *news]))


def _unfinished(runs: list[Results]) -> bool:
    """A regression may be among the cases that such a run lacks."""
    return not all(run.provenance.complete for run in runs)


def _as_json(comparison: Comparison) -> Json:
    def side(row: Measurement | None) -> Json | None:
        return {name: getattr(row, name) for name in ("status", "threads", "median_seconds")} if row else None

    rows = [
        {name: getattr(one.pair.row, name) for name in ("workload", "params", "contender", "transfer")}
        | {"old": side(one.pair.old), "new": side(one.pair.new), "verdict": one.verdict}
        | (asdict(one.change) if one.change else dict.fromkeys(("ratio", "low", "high", "assumed")))
        for one in comparison.rows
    ]
    speedups = [
        {name: getattr(one.new.fast, name) for name in ("workload", "params", "device", "transfer")}
        | {"old": one.old.ratio, "new": one.new.ratio}
        | {"old_qualified": one.old.qualified, "new_qualified": one.new.qualified}
        | asdict(one.change)
        for one in comparison.speedups
    ]
    return {
        "regressions": len(comparison.regressions),
        "threshold": comparison.threshold,
        **{name: getattr(comparison.judge, name) for name in ("comparisons", "confidence", "spread")},
        "warnings": [asdict(warning) for warning in comparison.warnings],
        "changes": rows,
        "speedups": speedups,
    }


def _row_line(one: RowChange) -> list[str]:
    pair, change = one.pair, one.change
    sides = pair.old, pair.new
    threads = " -> ".join(dict.fromkeys(str(row.threads) for row in sides if row))
    mode = f"threads={threads}" if pair.row.device == CPU else pair.row.transfer
    times = [
        "-" if row is None else _core.duration(row.median_seconds) if row.median_seconds else row.status
        for row in sides
    ]
    figures = [_core.factor(change.ratio), change.interval_text()] if change else ["", ""]
    verdict = one.verdict.upper() if one.verdict in REGRESSIONS else one.verdict
    reason = f": {pair.row.reason}" if pair.row.failed else ""
    reason += f": it {pair.row.fault}" * bool(pair.row.fault)
    return [pair.case.title, pair.row.contender, mode, *times, *figures, verdict + reason]


def _speedup_line(one: SpeedupChange, marks: Marks) -> list[str]:
    figures = one.old.text(marks), one.new.text(marks), _core.factor(one.change.ratio)
    verdicts = " -> ".join(dict.fromkeys(str(factor.verdict) for factor in (one.old, one.new)))
    return [one.new.case.title, one.new.name, *figures, one.change.interval_text(), verdicts]


def _as_text(comparison: Comparison) -> str:
    counts = Counter(row.verdict for row in comparison.rows)
    found = (
        _core.counted(len(comparison.regressions), "regression")
        if comparison.regressions
        else "No regression"
    )
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    lines = [paragraph(f"{found} past {100 * comparison.threshold:g}%. Rows: {tally}.")]
    lines += [paragraph(warning.message, "Warning: ") for warning in comparison.warnings]

    rows = sorted(comparison.rows, key=lambda row: row.verdict not in REGRESSIONS)
    heading = ["case", "contender", "", "old", "new", "new/old", "interval", ""]
    lines += ["", columns([heading, *map(_row_line, rows)], "lllrrrll")]
    if comparison.speedups:
        heading = ["case", "speedup", "old", "new", "new/old", "interval", "faster side"]
        marks = Marks()
        table = columns([heading, *(_speedup_line(one, marks) for one in comparison.speedups)], "llrrrll")
        lines += ["", table, *marks.legend()]

    changes = [row.change for row in comparison.rows if row.change]
    notes = []
    if any(change.low for change in changes):
        every = _core.counted(comparison.judge.comparisons, "comparison")
        notes.append(f"The intervals hold together with {_core.CONFIDENCE:.0%} confidence, over {every}.")
    if any(change.assumed for change in changes):
        notes.append(assumption(comparison.judge.spread))
    if not all(change.low for change in changes):
        notes.append(
            f"An interval needs {_core.MIN_INTERVAL_SAMPLES} samples on each side. Without one, only a "
            "change of twofold or more gets a verdict."
        )
    return "\n".join([*lines, *(["", paragraph(" ".join(notes))] if notes else [])])
