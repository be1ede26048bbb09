"""The model's errors against measured rows."""

from fairspeed import _core
from fairspeed.advice.gather import Advice
from fairspeed.advice.model import LEAST_BYTES, MODES, Prediction, copied_bytes, seconds_of
from fairspeed.model.sweeps import grouped
from fairspeed.text import wording
from fairspeed.text.table import Cell, Column, Row, Table
from fairspeed.text.wording import size


def signed(share: float) -> str:
    return f"{share:+z.1%}"


def _cell(prediction: Prediction | None) -> Cell:
    if not (prediction and prediction.measured and prediction.error is not None):
        return Cell(wording.MISSING)
    times = map(wording.duration, (prediction.seconds, seconds_of(prediction.measured)))
    return Cell(signed(prediction.error), " / ".join(times))


def worst(advice: Advice) -> Prediction | None:
    """Among the measured rows that copy enough for the model."""
    checked = [one for one in advice.predictions if one.measured and one.in_range]
    return max(checked, key=lambda one: abs(one.error or 0), default=None)


def error_tables(advice: Advice) -> list[Table]:
    """Empty if no measured row has a prediction."""
    checked = [one for one in advice.predictions if one.measured]
    if not checked:
        return []
    modes = [mode for mode in MODES if any(one.transfer == mode for one in checked)]
    rows = []
    for case, own in grouped(checked, lambda one: one.case).items():
        by_mode = {one.transfer: one for one in own}
        copied = size(int(copied_bytes(own[0].resident.work)))
        rows.append(Row([Cell(case.title), Cell(copied), *(_cell(by_mode.get(mode)) for mode in modes)]))
    note = f"No case copies {size(LEAST_BYTES)}, from which the model is meant to hold."
    if furthest := worst(advice):
        count = _core.counted(sum(one.in_range for one in checked), "row")
        note = (
            f"Over the {count} with {size(LEAST_BYTES)} or more copied, the largest error is "
            f"{signed(furthest.error or 0)} ({furthest.case.title}, {furthest.transfer})."
        )
    columns = [Column("Case", kind="name"), Column("Copied"), *map(Column, modes)]
    return [Table("The model's error, with the modelled and the measured time:", columns, rows, [note])]
