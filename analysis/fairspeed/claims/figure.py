"""The figure of claimed against fair."""

import math
from collections.abc import Sequence

from fairspeed.claims.claim import Span
from fairspeed.claims.finding import Finding
from fairspeed.claims.output import machines_of
from fairspeed.errors import InputError
from fairspeed.plots.dots import dot_chart
from fairspeed.plots.factor import Entry, Factor
from fairspeed.plots.options import Options
from fairspeed.plots.plot import Plot
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.style import BLUE, NAVY, ORANGE, RUST, Look, drawing
from fairspeed.plots.view import View, listed
from fairspeed.text.markup import Cell

_LOOKS = {
    "claimed": Look(RUST, "D", ""),
    "same method here": Look(ORANGE, "^", ""),
    "fair, copies excluded": Look(BLUE, "o", ""),
    "fair, copies included": Look(NAVY, "s", ""),
}


def draw(findings: Sequence[Finding], options: Options) -> Plot:
    """The tested claims, from the largest. Raises InputError if there is none."""
    drawn = [one for one in findings if one.tested and one.trials and one.claim.factor]
    if not drawn:
        raise InputError("no claim was tested against a workload, so there is nothing to draw")
    entries = sorted(map(_entry, drawn), key=lambda entry: -entry.factors["claimed"].value)
    evidence = drawn[0].trials[0].evidence
    view = View(evidence.results, options, "claims", evidence.device)
    view.notes.append(f"Here is {'; or '.join(machines_of(drawn))}. The sources had other hardware.")
    if bounds := [f"{one.claim.name} says {one.claim.bound}" for one in drawn if one.claim.bound]:
        view.notes.append(f"Of its factor, {listed(bounds)}.")
    data: list[list[Cell]] = [["claim", "series", "factor", "low", "high", "marks"]]
    data += [
        [entry.label, name, *factor.cells()] for entry in entries for name, factor in entry.factors.items()
    ]
    with drawing(view.style):
        sheet = Sheet(view, wide=True)
        dot_chart(sheet, entries, _LOOKS)
        return sheet.finish(
            "Published speedups, and what a fair comparison leaves",
            [marker_key(look, name) for name, look in _LOOKS.items()],
            "Published speedups beside the same method here and the fair speedups.",
            data,
        )


def _entry(finding: Finding) -> Entry:
    """Of several cases, the one with the largest fair speedup, which is the kindest to the claim."""
    trial = max(finding.trials, key=lambda trial: trial.evidence.fair[0].ratio)
    assert finding.claim.factor and trial.method
    evidence = trial.evidence
    fair = (Factor.of_speedup(one) if one else None for one in (evidence.resident, evidence.included))
    factors = zip(
        _LOOKS, (_middle(finding.claim.factor), _middle(trial.method.same_method), *fair), strict=True
    )
    return Entry(finding.claim.name, evidence.case, {name: factor for name, factor in factors if factor})


def _middle(span: Span) -> Factor:
    return Factor(math.sqrt(span.low * span.high), *(span if span.low < span.high else (None, None)))
