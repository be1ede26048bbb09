"""The coverage that the documents give is that of the recorded reruns under today's intervals."""

import itertools
from pathlib import Path

from fairspeed.model.results import Results

ROOT = Path(__file__).parents[2]


def test_the_documented_coverage_is_that_of_the_recorded_reruns():
    files = sorted((ROOT / "paper-data/reruns").glob("*.json"))
    runs = [Results.analyse(Results.read(path).to_dict()).speedups for path in files]
    covered = [
        first.low <= second.ratio <= first.high
        for earlier, later in itertools.pairwise(runs)
        for first, second in zip(earlier, later, strict=True)
    ]
    assert sum(covered) >= 0.9 * len(covered)
    findings = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    assert f"in {sum(covered)} of {len(covered)} pairs" in findings
