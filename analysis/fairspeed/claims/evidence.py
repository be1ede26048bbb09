"""Finding the measured cases that speak to a claim."""

import math
from collections.abc import Sequence

from fairspeed import _core
from fairspeed.claims.claim import Claim
from fairspeed.claims.method import Evidence, NotTestableError, reenact
from fairspeed.claims.own_method import stored_run
from fairspeed.model.records import Params
from fairspeed.model.results import Results

# In a sweep of sizes, a claim that names no size is tested on those that move this share of the most bytes.
_LARGE_SHARE = 0.75


def recorded_results() -> list[Results]:
    folder = _core.data_directory() / "paper-data" / "measured"
    return [Results.read(path) for path in sorted(folder.rglob("*.json"))]


def _params(evidence: Evidence) -> Params:
    """With those that the workload has gained since the case was measured."""
    return _core.implied_params(evidence.case.workload) | evidence.case.params


def differences(claim: Claim, evidence: Evidence) -> dict[str, str]:
    """What the measured case has, for each value of the claim's that it does not share."""
    params = _params(evidence)
    found = {name: str(params.get(name, "unset")) for name, v in claim.case.items() if params.get(name) != v}
    arithmetic = evidence.case.rows[0].case_arithmetic
    if claim.precision and arithmetic and claim.precision != arithmetic and "dtype" not in found:
        found["precision"] = arithmetic
    return found


def find_evidence(claim: Claim, files: Sequence[Results]) -> list[Evidence]:
    """The cases nearest to the claim's, all from one file and one GPU; none if no file has a speedup."""
    # Without a run of the claim's method, another case's figures would only mislead.
    files = [results for results in files if not claim.method or stored_run(claim, results)]
    groups = [group for results in files for group in _nearest_by_device(claim, results)]
    return max(groups, key=lambda group: _merit(claim, group), default=[])


def _nearest_by_device(claim: Claim, results: Results) -> list[list[Evidence]]:
    by_device: dict[str, list[Evidence]] = {}
    for case in results.cases:
        for ladder in case.ladders if case.workload == claim.workload else ():
            # A merged or imported file may hold a speedup whose sides ran on different machines.
            one_machine = len({row.machine for row in case.rows}) == 1
            if (ladder.resident or ladder.included) and one_machine and results.best_row(case.side()):
                evidence = Evidence(results, case, ladder.resident, next(iter(ladder.included), None))
                by_device.setdefault(ladder.device, []).append(evidence)
    groups = []
    for cases in by_device.values():
        least = min(_distance(claim, one) for one in cases)
        groups.append(_largest([one for one in cases if _distance(claim, one) == least]))
    return groups


def _distance(claim: Claim, evidence: Evidence) -> tuple[int, float, bool]:
    """Values of another kind count first, then how far sizes are apart, then being from a user's file."""
    others, octaves = 0, 0.0
    for name in differences(claim, evidence):
        theirs, ours = claim.case.get(name, ""), _params(evidence).get(name, "")
        if isinstance(theirs, str) or isinstance(ours, str) or min(theirs, ours) <= 0:
            others += 1
        else:
            octaves += abs(math.log2(theirs / ours))
    return others, octaves, "input" in evidence.case.params


def _bytes(evidence: Evidence) -> float:
    return max(row.work.bytes for row in evidence.case.rows)


def _kind(params: Params) -> tuple[str, ...]:
    return tuple(value for value in params.values() if isinstance(value, str))


def _largest(cases: list[Evidence]) -> list[Evidence]:
    most: dict[tuple[str, ...], float] = {}
    for one in cases:
        kind = _kind(one.case.params)
        most[kind] = max(most.get(kind, 0), _bytes(one))
    return [one for one in cases if _bytes(one) >= _LARGE_SHARE * most[_kind(one.case.params)]]


def _merit(claim: Claim, group: list[Evidence]) -> tuple[object, ...]:
    """Rests on what was measured and when, never on the factors, so that no file is picked for its answer."""
    first = group[0]
    try:
        testable, widened = True, reenact(claim, first).widened
    except NotTestableError:
        testable, widened = False, True
    qualified = all(speedup.qualified for speedup in first.fair)
    nearness = [-part for part in _distance(claim, first)]
    size = max(map(_bytes, group))
    contenders = len({row.contender for row in first.case.rows})
    started = first.results.provenance.started
    modes = len(first.fair)
    return *nearness, testable, qualified, modes, size, not widened, len(group), contenders, started
