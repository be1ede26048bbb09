"""Running a results file's experiment again, and judging what held."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fairspeed.compare.change import Change, Judge
from fairspeed.compare.pairs import Factor, factors, judge_for, row_pairs
from fairspeed.errors import InputError
from fairspeed.harness.options import OPTIONS, words
from fairspeed.model.fields import Experiment
from fairspeed.model.results import Results

HELD, UNCLEAR, CHANGED, NOT_RERUN = "held", "unclear", "did not hold", "not rerun"


@dataclass(frozen=True)
class Outcome:
    """`ratio` and `verdict` are each HELD, UNCLEAR, CHANGED or NOT_RERUN; a CPU's gain has no verdict."""

    old: Factor
    new: Factor | None
    change: Change | None
    ratio: str
    verdict: str | None


def locate(recorded: list[str], results_file: Path, flag: str) -> list[str]:
    """Files that the experiment named: as typed, or else beside the results file, as in an artifact."""
    found = []
    for name in recorded:
        places = Path(name), results_file.parent / name, results_file.parent / Path(name).name
        place = next((place for place in places if place.is_file()), None)
        if place is None:
            raise InputError(f"the experiment used {name}, which is not here; give its path with {flag}")
        found.append(str(place.absolute()))
    return found


def run_arguments(original: Results, experiment: Experiment, available: Collection[str]) -> list[str]:
    """Made from the experiment's fields. The recorded command line is text, and is never executed."""
    recorded = list(dict.fromkeys(case.workload for case in original.cases))
    # "All workloads" means those of the original build.
    workloads = [name for name in recorded if name in available]
    if not workloads:
        raise InputError(f"this build has none of the workloads in {original.source}: {', '.join(recorded)}")
    values = vars(experiment) | {"workloads": workloads}
    return words({option: option.texts(values[name]) for name, option in OPTIONS.items() if option.recorded})


def outcomes(original: Results, rerun: Results, tolerance: float, spread: float) -> list[Outcome]:
    before = list(factors(original))
    after = {factor.key: factor for factor in factors(rerun)}
    judge = judge_for(row_pairs(original, rerun), sum(factor.key in after for factor in before), spread)
    return [_outcome(old, after.get(old.key), judge, 1 + tolerance) for old in before]


def _outcome(old: Factor, new: Factor | None, judge: Judge, limit: float) -> Outcome:
    if new is None:
        return Outcome(old, None, None, NOT_RERUN, old.verdict and NOT_RERUN)
    change = old.change_to(new, judge)
    if 1 / limit <= change.ratio <= limit:
        ratio = HELD
    elif change.low and change.high and (change.low > limit or change.high < 1 / limit):
        ratio = CHANGED
    else:
        ratio = UNCLEAR
    verdicts = {old.verdict, new.verdict}
    verdict = HELD if len(verdicts) == 1 else UNCLEAR if "undecided" in verdicts else CHANGED
    return Outcome(old, new, change, ratio, old.verdict and verdict)
