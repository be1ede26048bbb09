"""All the advice for one run on one GPU device."""

from dataclasses import dataclass

from fairspeed.advice.break_even import BreakEven, break_even
from fairspeed.advice.model import Model, Prediction
from fairspeed.advice.worth import Assessor, Questions, Worth
from fairspeed.model.results import Case, Results
from fairspeed.model.sweeps import Sweep, size_sweeps


@dataclass(frozen=True)
class Advice:
    """`surveyed` is the file that has the link's rates. `left_out` has the other cases, with the reasons."""

    results: Results
    device: str
    surveyed: Results | None
    questions: Questions
    cases: dict[Case, Worth]
    sweeps: list[tuple[Sweep, list[BreakEven]]]
    predictions: list[Prediction]
    left_out: dict[Case, str]


def _why_left_out(results: Results, case: Case, device: str) -> str:
    if not (results.best_row(case.side()) and any(one.device == device for one in case.speedups)):
        return "no speedup"
    return "has rows from another machine" if any(row.machine for row in case.rows) else ""


def advise(results: Results, device: str, surveyed: Results | None, questions: Questions) -> Advice:
    """`surveyed` must be of the same machine. It is not used if it is of another device."""
    survey = surveyed.transfers if surveyed else None
    if not survey or survey.device != device:
        surveyed = survey = None
    left_out = {case: why for case in results.cases if (why := _why_left_out(results, case, device))}
    model, assessor = Model(results, device, survey), Assessor(results, device, survey, questions)
    predictions = {case: model.predictions(case) for case in results.cases if case not in left_out}
    modes = results.transfer_modes(device)
    return Advice(
        results,
        device,
        surveyed,
        questions,
        cases={case: assessor.worth(case, own) for case, own in predictions.items()},
        sweeps=[
            (sweep, [even for mode in modes if (even := break_even(sweep, device, mode))])
            for sweep in size_sweeps(predictions)
        ],
        predictions=[one for own in predictions.values() for one in own],
        left_out=left_out,
    )
