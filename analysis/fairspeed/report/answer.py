"""The answer: a few headline figures for each GPU device, and what they mean."""

from collections import Counter
from dataclasses import dataclass, field

from fairspeed import _core
from fairspeed.model.fields import ProgramLadder
from fairspeed.model.records import RESIDENT
from fairspeed.model.results import Case, Results
from fairspeed.model.transfers import DIRECTIONS, Transfers, point_rate
from fairspeed.report import programs
from fairspeed.report.speedups import best, best_of_tier, left_out, mean_texts, naive_factor
from fairspeed.text import wording
from fairspeed.text.table import Cell
from fairspeed.text.wording import MISSING, Marks, size

_NAIVE = "against one naive thread"


@dataclass(frozen=True)
class Answer:
    hardware: str
    figures: dict[str, Cell]
    sentences: list[str]
    verdicts: list[str] = field(default_factory=list)


def answer(results: Results, device: str) -> Answer:
    """For one GPU device, or for the CPU side alone with `device` empty."""
    hardware = wording.dated_hardware(results, device)
    if results.transfers and results.only_transfers:
        return _link_answer(results, results.transfers)
    if found := results.program_ladders():
        return _programs_answer(hardware, found)
    if not device:
        return Answer(hardware, {}, [_why_no_gpu(results), *results.headline_notes("")])
    if not any(speedup.device == device for speedup in results.speedups):
        return Answer(hardware, {}, ["There is no speedup: no case has a comparable time on both sides."])

    transfers = results.transfer_modes(device)
    means = results.means(device)
    compared = [case for case in results.cases if any(case.speedup(device, mode) for mode in transfers)]
    figures = {}
    if len(compared) == 1:
        figures = _case_figures(results, compared[0], device)
        sentences = [f"The figures are for {compared[0].title}."]
    elif means.cases:
        labels = [_NAIVE, *(f"fair, {wording.copies(mode)}" for mode in transfers), wording.FIRST_CALL]
        figures = dict(zip(labels, map(Cell, mean_texts(means, transfers, Marks())), strict=True))
        workloads, cases = _core.counted(len(means.workloads), "workload"), _core.counted(means.cases, "case")
        sentences = [
            f"The figures are geometric means over {workloads} ({cases}).",
            *left_out(means),
        ]
    else:
        sentences = ["No case has a fair speedup in every transfer mode, so there is no mean."]
    shown = {label: cell for label, cell in figures.items() if cell.text != MISSING}
    return Answer(
        hardware,
        shown,
        sentences + results.headline_notes(device),
        [_verdicts(results, device, mode) for mode in transfers],
    )


def _programs_answer(hardware: str, found: list[tuple[Case, ProgramLadder]]) -> Answer:
    if len(found) > 1:
        summaries = [f"{case.title}: {ladder.summary}" for case, ladder in found]
        return Answer(hardware, {}, ["Programs were measured as they are."], summaries)
    case, ladder = found[0]
    figures = {rung.label: programs.rung_cell(rung) for rung in ladder.rungs}
    return Answer(hardware, figures, [f"The figures are for {case.title}.", ladder.summary])


def _link_answer(results: Results, survey: Transfers) -> Answer:
    largest = [list(points.values())[-1] for way in DIRECTIONS if (points := survey.best(way))]
    figures = {
        f"best rate, {point.direction}": Cell(
            f"{_core.with_prefix(point_rate(point))}B/s", f"{size(point.bytes)}, {point.method}"
        )
        for point in largest
    }
    sentence = "This is a survey of the link between host and GPU, so it has no speedup."
    return Answer(wording.dated_hardware(results, survey.device), figures, [sentence])


def _case_figures(results: Results, case: Case, device: str) -> dict[str, Cell]:
    marks = Marks()
    naive = marks.time(best_of_tier(results, case, "naive"))
    times = f"{naive} / {marks.time(best(results, case, device, RESIDENT))}"
    figures = {_NAIVE: Cell(marks.rung(naive_factor(case, device)), times)}
    for speedup in (one for one in case.speedups if one.device == device):
        label = f"{'fair' if speedup.qualified else 'unqualified'}, {wording.copies(speedup.transfer)}"
        times = (
            f"{marks.time(best(results, case))} / {marks.time(best(results, case, device, speedup.transfer))}"
        )
        figures[label] = Cell(marks.speedup(speedup), times, wording.interval(speedup))
    return figures | {wording.FIRST_CALL: Cell(marks.first_call(case.ladder(device)))}


def _verdicts(results: Results, device: str, transfer: str) -> str:
    speedups = [one for one in results.speedups if (one.device, one.transfer) == (device, transfer)]
    counts = Counter(one.verdict if one.qualified else "unqualified" for one in speedups)
    phrases = {
        "gpu": "the GPU is faster",
        "cpu": "the CPU is faster",
        "undecided": "the comparison is undecided",
        "unqualified": "the speedup is unqualified",
    }
    outcomes = [
        phrase + f" in {_core.counted(counts[verdict], 'case')}" * (len(results.cases) > 1)
        for verdict, phrase in phrases.items()
        if counts[verdict]
    ]
    return f"With {wording.copies(transfer)}, {'; '.join(outcomes) or 'there is no speedup'}."


def _why_no_gpu(results: Results) -> str:
    if not results.measurements:
        return "There are no measurements."
    reason = "" if results.machine.gpus else results.machine.no_gpu_reason
    return f"There is no speedup, because no GPU contender ran{': ' * bool(reason)}{reason.rstrip('.')}."
