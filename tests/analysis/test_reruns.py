"""The coverage that the documents give is that of the recorded reruns under today's intervals."""

import itertools
from pathlib import Path

from fairspeed.model.results import Results

ROOT = Path(__file__).parents[2]


def covered_in(folder):
    files = sorted(folder.glob("*.json"))
    runs = [Results.analyse(Results.read(path).to_dict()).speedups for path in files]
    return [
        first.low <= second.ratio <= first.high
        for earlier, later in itertools.pairwise(runs)
        for first, second in zip(earlier, later, strict=True)
    ]


def test_the_documented_coverage_is_that_of_the_recorded_reruns():
    covered = [pair for host in (ROOT / "paper-data/reruns").iterdir() for pair in covered_in(host)]
    assert sum(covered) >= 0.9 * len(covered)
    findings = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    assert f"in {sum(covered)} of {len(covered)} pairs" in findings
