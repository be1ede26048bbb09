"""Advice as text and as JSON."""

from dataclasses import asdict

from fairspeed.advice import accuracy, sentences
from fairspeed.advice.gather import Advice
from fairspeed.advice.model import seconds_of
from fairspeed.advice.other_link import EFFICIENCY
from fairspeed.advice.worth import Worth
from fairspeed.model.records import CPU, Json
from fairspeed.model.results import Case
from fairspeed.model.sweeps import grouped, setting
from fairspeed.report import findings
from fairspeed.text import wording
from fairspeed.text.table import Table
from fairspeed.text.terminal import columns, paragraph
from fairspeed.text.wording import link


def _unswept(advice: Advice) -> list[Case]:
    swept = {case for sweep, _ in advice.sweeps for case in sweep.cases}
    return [case for case in advice.cases if case not in swept]


def _sweep_command(case: Case) -> str:
    """Over the case's largest whole parameter, up to its value."""
    sizes = {name: value for name, value in case.params.items() if isinstance(value, int) and value >= 4}
    if not sizes or "input" in case.params:
        return ""
    name = max(sizes, key=lambda one: sizes[one])
    top = sizes[name].bit_length() - 1
    # Sizes that are equal to it, as in a square matrix, are left to follow it.
    fixed = "".join(f" --set {setting(*param)}" for param in case.params.items() if param[1] != sizes[name])
    return f"fairspeed run {case.workload} --set {name}=2^{max(top - 14, min(top - 2, 4))}..2^{top}{fixed}"


def _rates_note(advice: Advice) -> str:
    if not any(worth.bytes_known for worth in advice.cases.values()):
        unused = f", and {advice.surveyed.source} cannot be applied" if advice.surveyed else ""
        return (
            f"The file does not say how many bytes each case copies, so no other mode is predicted{unused}. "
            "A new run records them."
        )
    if advice.surveyed:
        return f"The link's rates are from {advice.surveyed.source}, {wording.date(advice.surveyed)}."
    return (
        "The link's rates are from the copy phases of the run's other cases. For a closer model of every "
        f"mode, add a file from fairspeed transfer --device {advice.device} on the same machine."
    )


def _link_notes(advice: Advice) -> list[str]:
    machine, links = advice.results.machine, advice.questions.links
    found = []
    if any(one.name for one in links):
        found.append(f"A named link is taken to reach {EFFICIENCY:.0%} of its nominal rate.")
    if any(worth.links and not worth.bytes_known for worth in advice.cases.values()):
        found.append(
            f"For other links, the measured copies are scaled, as if this {link(machine)} had reached "
            f"{EFFICIENCY:.0%} of its own."
        )
    memory = machine.roofs.get(CPU, {}).get("bandwidth")
    if memory and any(one.bandwidth > memory for one in links):
        found.append(
            f"This host's memory ({memory / 1e9:.3g} GB/s) could not feed the fastest link asked for, and a "
            "host that could would have another CPU time."
        )
    return found


def _notes(advice: Advice) -> list[str]:
    found = [_rates_note(advice), *_link_notes(advice), *findings.caveats(advice.results)]
    if left_out := wording.listed((f"{case.title} ({why})" for case, why in advice.left_out.items()), "; "):
        found.append(f"Left out: {left_out}.")
    return found


def _case_text(advice: Advice, worth: Worth, title: str) -> list[str]:
    topics = sentences.topics(worth, advice.questions).items()
    lines = [paragraph(f"{title}: {sentences.verdict(worth)}", hang=4)]
    return lines + [paragraph(f"{heading}: {text}", "  ", 4) for heading, text in topics]


def _error_lines(table: Table) -> list[str]:
    """The errors alone, since a terminal has no room for the times."""
    grid = [[column.heading for column in table.columns]]
    grid += [[cell.text for cell in row.cells] for row in table.rows]
    text = columns(grid, "l" + "r" * (len(table.columns) - 1))
    return ["The model's error against each measured time:", text, *map(paragraph, table.notes)]


def as_text(advice: Advice) -> str:
    """Of a sweep, only the largest case is described."""
    results = advice.results
    blocks = [[paragraph(f"{results.source}: {wording.dated_hardware(results, advice.device)}")]]
    for sweep, evens in advice.sweeps:
        largest = sweep.cases[-1]
        lines = _case_text(advice, advice.cases[largest], largest.title)
        ends = (setting(sweep.parameter, case.params[sweep.parameter]) for case in (sweep.cases[0], largest))
        lines.append(paragraph(f"Size, from {' to '.join(ends)}:", "  "))
        blocks.append(lines + [paragraph(sentences.size(even), "    ", 6) for even in evens])
    unswept = _unswept(advice)
    blocks += [_case_text(advice, advice.cases[case], case.title) for case in unswept]
    if unswept:
        names = wording.listed(case.workload for case in unswept)
        firsts = (cases[0] for cases in grouped(unswept, lambda case: case.workload).values())
        commands = dict.fromkeys(filter(None, map(_sweep_command, firsts)))
        lead = f"To learn from which size the GPU wins, run several sizes of {names}"
        blocks.append(
            [paragraph(lead + (":" if commands else ".")), *(columns([[one]], "l") for one in commands)]
        )
    blocks += map(_error_lines, accuracy.error_tables(advice))
    blocks.append([paragraph(" ".join(_notes(advice)))])
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _case_json(worth: Worth, swept: bool) -> Json:
    return {
        "workload": worth.case.workload,
        "params": worth.case.params,
        "answer": sentences.verdict(worth),
        "cpu": {"contender": worth.cpu.contender, "seconds": seconds_of(worth.cpu)},
        "modes": [asdict(one) for one in worth.modes],
        "links": [asdict(one) for one in worth.links],
        "sweep_command": None if swept else _sweep_command(worth.case) or None,
        "warnings": worth.warnings,
    }


def as_json(advice: Advice) -> Json:
    unswept, worst = set(_unswept(advice)), accuracy.worst(advice)
    rows = [
        {
            "workload": one.case.workload,
            "params": one.case.params,
            "contender": one.resident.contender,
            "transfer": one.transfer,
            "upload_bytes": one.resident.work.upload_bytes,
            "download_bytes": one.resident.work.download_bytes,
            "modelled_seconds": one.seconds,
            "measured_seconds": seconds_of(one.measured),
            "error": one.error,
        }
        for one in advice.predictions
        if one.measured
    ]
    return {
        "file": advice.results.source,
        "hardware": wording.hardware(advice.results, advice.device),
        "device": advice.device,
        "survey": advice.surveyed.source if advice.surveyed else None,
        "cases": [_case_json(worth, case not in unswept) for case, worth in advice.cases.items()],
        "break_even": [asdict(even) for _, evens in advice.sweeps for even in evens],
        "model": {"largest_error": worst.error if worst else None, "rows": rows},
        "notes": _notes(advice),
    }
