"""Findings as text and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from fairspeed import _core
from fairspeed.claims.claim import NOT_STATED, Claim, Side, Span
from fairspeed.claims.evidence import differences
from fairspeed.claims.finding import Finding, Trial
from fairspeed.claims.method import Evidence
from fairspeed.model.fields import MethodRun, ProgramLadder, Speedup
from fairspeed.model.published import lee2010, lee2010_mean
from fairspeed.model.records import CPU, RESIDENT, Json, Measurement
from fairspeed.model.results import Results
from fairspeed.text.legend import Mark
from fairspeed.text.terminal import columns, hardware, paragraph
from fairspeed.text.wording import Marks

_FOOTER = (
    "A range covers what the source leaves open, and is no confidence interval. The shares of baseline and "
    "copies are what such a method is worth with this code on this machine, not what it was worth to the "
    'authors. "Not stated" is about the part that was read: the full paper may say.'
)
_OVERVIEW_FOOTER = (
    "The same method is the source's kind of code and timing, on this hardware. A fair speedup has both "
    "sides tuned. A verdict says nothing against a source. For one in full: fairspeed claims NAME"
)


def as_text(findings: Sequence[Finding], preface: str) -> str:
    """The table of verdicts, then each claim in detail."""
    parts = [*_opening(findings, preface), _summary(findings)]
    if (mean := lee_mean(findings)) is not None:
        parts.append(f"The geometric mean of Lee et al.'s fourteen published ratios is {mean:.1f}x.")
    return "\n\n".join([*parts, *map(_details, findings), paragraph(_FOOTER)])


def as_overview(findings: Sequence[Finding], preface: str) -> str:
    """One screen: the claims that were tested, those with their own method first, and a line for the rest."""
    tested = sorted((one for one in findings if one.tested), key=lambda one: not one.claim.method)
    parts = [*_opening(tested, preface), *([_summary(tested)] if tested else [])]
    rest = Counter(one.verdict for one in findings if not one.tested)
    if rest:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in rest.most_common())
        parts.append(
            paragraph(f"Not shown: {counts}. fairspeed claims --all gives every claim, with the reasons.")
        )
    return "\n\n".join([*parts, paragraph(_OVERVIEW_FOOTER)])


def machines_of(findings: Sequence[Finding]) -> list[str]:
    files = {trial.evidence.results: None for finding in findings for trial in finding.trials}
    files |= {finding.own_results: None for finding in findings if finding.own_results}
    return list(dict.fromkeys(map(_machine, files)))


def _opening(findings: Sequence[Finding], preface: str) -> list[str]:
    machines = machines_of(findings)
    here = f'"Here" is {" or, as each claim says, ".join(machines)}.' if machines else ""
    return [paragraph(text) for text in (preface, here) if text]


def as_json(findings: Sequence[Finding], preface: str, origin: str) -> Json:
    claims = [
        asdict(finding.claim)
        | {
            "verdict": finding.verdict,
            "reason": finding.reason,
            "same_method": finding.same_method,
            "fair_excluded": finding.fair(copies=False),
            "fair_included": finding.fair(copies=True),
            "qualified": finding.qualified,
            "roofs": asdict(finding.roofs),
            "notes": finding.notes,
            "ladder": finding.programs and asdict(finding.programs.ladder),
            "cases": [_trial_json(trial) for trial in finding.trials],
        }
        for finding in findings
    ]
    return {
        "origin": origin,
        "message": preface,
        "lee2010_geometric_mean": lee_mean(findings),
        "claims": claims,
    }


def lee_mean(findings: Sequence[Finding]) -> float | None:
    """None unless all fourteen are among the findings."""
    names = {finding.claim.name for finding in findings}
    return lee2010_mean() if all(f"lee2010-{row.workload}" in names for row in lee2010()) else None


def _trial_json(trial: Trial) -> Json:
    evidence, method = trial.evidence, trial.method
    machine = evidence.results.machine
    rows = [*method.cpu_rows, *method.gpu_rows] if method else []
    shares = ("same_method", "baseline", "gpu_code", "copies")
    return {
        "params": evidence.case.params,
        "file": evidence.results.source,
        "started": evidence.results.provenance.started,
        "machine": {"cpu": machine.model(CPU), "gpu": machine.model(evidence.device)},
        **{name: method and getattr(method, name) for name in shares},
        "left": trial.left,
        "method": method and method.run and asdict(method.run),
        "fair_excluded": evidence.resident and asdict(evidence.resident),
        "fair_included": evidence.included and asdict(evidence.included),
        "rows": [
            {name: getattr(row, name) for name in ("contender", "threads", "transfer", "median_seconds")}
            for row in rows
        ],
        "notes": method.notes if method else [trial.obstacle],
    }


def _machine(results: Results) -> str:
    return f"{hardware(results.machine)}, {results.provenance.started[:10]}"


def _span(span: Span | None, bound: str | None = None) -> str:
    if span is None:
        return "-"
    low, high = map(_core.factor, span)
    text = low if low == high else f"{low[:-1]}-{high}"
    return f"{bound} {text}" if bound else text


def _summary(findings: Sequence[Finding]) -> str:
    rows = [
        ["", "", "", "same method", "fair, copies", "fair, copies", ""],
        ["claim", "match", "claimed", "here", "excluded", "included", "verdict"],
    ]
    marks = Marks()
    for finding in findings:
        claim = finding.claim
        sign = marks.mark(Mark.UNQUALIFIED, not finding.qualified)
        fair = (
            _span(span) + sign if (span := finding.fair(copies=copies)) else "-" for copies in (False, True)
        )
        claimed = _span(claim.factor, claim.bound)
        rows.append([claim.name, claim.match, claimed, _span(finding.same_method), *fair, finding.verdict])
    return "\n".join([columns(rows, "llrrrrl"), *marks.legend()])


def _side(side: Side, *method: str) -> str:
    seconds = side.seconds and _core.duration(side.seconds)
    facts = (side.model or f"model {NOT_STATED}", *method, side.contender, seconds, side.rate)
    return ", ".join(fact for fact in facts if fact)


def _stated(claim: Claim) -> list[tuple[str, str | None]]:
    source = ". ".join(filter(None, [claim.source or NOT_STATED, claim.url]))
    case = " ".join([claim.workload or NOT_STATED, *(f"{name}={v}" for name, v in claim.case.items())])
    baseline = [f"tier {claim.tier or NOT_STATED}"] * (not claim.method) + [
        f"threads {claim.threads or NOT_STATED}"
    ]
    method = f"copies {claim.copies or NOT_STATED}, precision {claim.precision or NOT_STATED}"
    return [
        ("source", source),
        ("read", claim.read),
        ("workload", f"{case}; match: {claim.match}. {claim.differences or ''}"),
        ("claimed", f"{_span(claim.factor, claim.bound) if claim.factor else NOT_STATED}, {method}"),
        ("method", claim.method),
        ("their CPU", _side(claim.cpu, *baseline)),
        ("their GPU", _side(claim.gpu)),
    ]


def _details(finding: Finding) -> str:
    facts = [
        *_stated(finding.claim),
        ("their roofs", finding.roofs.message if finding.roofs.verdict != "unknown" else None),
        *(("note", note) for note in finding.notes),
    ]
    lines = [paragraph(f"{finding.claim.name}: {finding.verdict}: {finding.reason}.", hang=2)]
    lines += [paragraph(text, f"  {label:<13}") for label, text in facts if text]
    if finding.programs and finding.own_results:
        where = f"{_machine(finding.own_results)} ({finding.own_results.source})"
        lines += [paragraph(where, f"  {'here':<13}"), _program_ladder(finding.programs.ladder)]
    return "\n".join(lines + [_ladder(finding.claim, trial) for trial in finding.trials])


def _program_ladder(ladder: ProgramLadder) -> str:
    rows = [
        [rung.label, _span(Span.of([rung.factor]), rung.bound) if rung.factor else "unknown"]
        for rung in ladder.rungs
    ]
    return f"{columns(rows, 'lr', indent=4)}\n{paragraph(ladder.summary, '    ')}"


def _timed(rows: Sequence[Measurement]) -> str:
    def one(row: Measurement) -> str:
        how = f"on {_core.counted(row.threads, 'thread')}" if row.device == CPU else row.transfer
        return f"{row.contender} {how} ({_core.duration(row.median_seconds or 0)})"

    return " to ".join(map(one, rows))


def _own_times(run: MethodRun) -> str:
    waited = f", or {_core.duration(run.waited_seconds)} with waiting" if run.waited_seconds else ""
    libraries = f" ({run.libraries})" if run.libraries else ""
    return f"{_core.duration(run.cpu_seconds)} over {_core.duration(run.gpu_seconds)}{waited}{libraries}"


def _fair_line(evidence: Evidence, speedup: Speedup) -> list[str]:
    copies = "excluded" if speedup.transfer == RESIDENT else f"included ({speedup.transfer})"
    sides = evidence.best(), evidence.best(speedup.device, speedup.transfer)
    times = " / ".join(f"{row.contender} {_core.duration(row.median_seconds or 0)}" for row in sides)
    interval = _core.interval(speedup.low, speedup.high) if speedup.low and speedup.high else "no interval"
    name = "fair speedup" if speedup.qualified else "unqualified speedup"
    return [
        f"{name}, copies {copies}",
        _core.factor(speedup.ratio),
        f"{interval} {times}",
    ]


def _ladder(claim: Claim, trial: Trial) -> str:
    evidence, method = trial.evidence, trial.method
    rows = []
    notes = []
    if method:
        if trial.left:
            their_problem = claim.match == "same" and not differences(claim, evidence)
            rest = "other hardware" if their_problem else "other hardware and problem"
            rows.append(["claimed", _span(claim.factor, claim.bound), ""])
            rows.append([f"  / left to {rest}", _span(trial.left, claim.bound), ""])
        rows.append(["same method here", _span(method.same_method), ""])
        rows.append(["  / baseline", _span(method.baseline), ""])
        if claim.gpu.contender or method.run:
            rows.append(
                [
                    "  / their GPU time against the best"
                    if method.run
                    else "  / their GPU code against the best",
                    _span(method.gpu_code),
                    "",
                ]
            )
        rows.append(["  / copies", _span(method.copies), ""])
        times = (
            _own_times(method.run)
            if method.run
            else f"{_timed(method.cpu_rows)}, over {_timed(method.gpu_rows)}"
        )
        notes = [f"Same method: {times}.", *method.notes]
    rows += [_fair_line(evidence, speedup) for speedup in reversed(evidence.fair)]
    codes = dict.fromkeys(warning.code for speedup in evidence.fair for warning in speedup.warnings)
    audit = [f"Audit: {', '.join(codes)}; fairspeed show explains them."] if codes else []
    where = f"{evidence.case.title} on {_machine(evidence.results)} ({evidence.results.source})"
    return "\n".join(
        [
            paragraph(where, f"  {'here':<13}"),
            columns(rows, "lrl", indent=4),
            *(paragraph(note, "    ") for note in [*notes, *audit]),
        ]
    )
