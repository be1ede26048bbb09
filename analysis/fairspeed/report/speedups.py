"""The tables of ratios: the fair speedups, and the ladder down to them. Each ratio has its times by it."""

from fairspeed import _core
from fairspeed.model.records import CPU, PAGEABLE, RESIDENT, WHOLE_PROCESS, Measurement
from fairspeed.model.results import Case, Ladder, Means, Results, Rung
from fairspeed.text import wording
from fairspeed.text.table import Cell, Column, Row, Table
from fairspeed.text.wording import MISSING, Marks

_CASE = Column("Case", kind="name")
_FIRST_CALL = " A first call adds set-up and the upload of constant data, from ordinary memory."


def devices(results: Results) -> list[str]:
    """The GPU devices, or one empty name where none ran."""
    return results.gpu_devices() or [""]


def best(results: Results, case: Case, device: str = CPU, transfer: str = RESIDENT) -> Measurement | None:
    return results.best_row(case.side(device, transfer))


def best_of_tier(results: Results, case: Case, tier: str, device: str = CPU) -> Measurement | None:
    return results.best_row(row for row in case.side(device) if row.tier == tier)


def naive_factor(case: Case, device: str) -> Rung | None:
    """One naive thread over the device's best row, or over the CPU's best for an empty `device`."""
    ladder = case.ladder(device)
    if ladder is None:
        return None
    return ladder.naive if device else ladder.cpu_gain


def mean_texts(means: Means, transfers: list[str], marks: Marks) -> list[str]:
    """The mean naive factor, the mean speedup of each transfer mode, and that of the first call."""
    speedups = (wording.factor(means.by_transfer[mode]) for mode in transfers)
    return [marks.rung(means.naive), *speedups, marks.rung(means.first_call)]


def left_out(means: Means) -> list[str]:
    names = wording.listed((f"{case.title} ({reason})" for case, reason in means.left_out), "; ")
    return [f"The mean leaves out {names}."] if names and means.cases else []


def speedup_tables(results: Results) -> list[Table]:
    return [_speedup_table(results, device) for device in devices(results) if results.cases]


def ladder_tables(results: Results) -> list[Table]:
    """Only for the devices whose ladders have more than the speedups themselves."""
    ladders = [ladder for case in results.cases for ladder in case.ladders]
    stepped = {ladder.device for ladder in ladders if ladder.cpu_gain or ladder.tuning or ladder.copies}
    return [_ladder_table(results, device) for device in devices(results) if device in stepped]


def _cases_for(results: Results, device: str) -> list[Case]:
    """A further device need not have a contender for every workload."""
    if device == devices(results)[0]:
        return results.cases
    return [case for case in results.cases if any(row.device == device for row in case.rows)]


def _case_cell(case: Case) -> Cell:
    return Cell(case.workload, case.title.removeprefix(case.workload).strip())


def _speedup_table(results: Results, device: str) -> Table:
    marks = Marks()
    transfers = results.transfer_modes(device)
    swept = len(wording.thread_counts(results)) > 1
    cases = _cases_for(results, device)
    rows = []
    for case in cases:
        cpu = best(results, case)
        name = "" if cpu is None else cpu.contender + f", {_core.counted(cpu.threads, 'thread')}" * swept
        naive = naive_factor(case, device)
        cells = [
            _case_cell(case),
            Cell(marks.time(cpu), name),
            Cell(marks.rung(naive), marks.time(best_of_tier(results, case, "naive")) if naive else ""),
        ]
        for transfer in transfers:
            speedup, gpu = case.speedup(device, transfer), best(results, case, device, transfer)
            timed = f"{marks.time(gpu)}, {gpu.contender}" if gpu else ""
            cells.append(Cell(marks.speedup(speedup), timed, wording.interval(speedup) if speedup else ""))
        rows.append(Row([*cells, _first_call_cell(case, case.ladder(device), marks)]))

    means = results.means(device, cases)
    if means.cases > 1:
        label = Cell("Geometric mean", _core.counted(len(means.workloads), "workload"))
        rows.append(Row([label, Cell(), *map(Cell, mean_texts(means, transfers, marks))], "total"))

    columns = [_CASE, Column("Best CPU"), Column("Against one", "naive thread")]
    columns += [
        Column("Speedup,", wording.copies(mode))
        if mode == WHOLE_PROCESS
        else Column("Speedup, copies", "excluded" if mode == RESIDENT else f"included ({mode})")
        for mode in transfers
    ]
    columns.append(Column("First", "call"))
    if device:
        caption = (
            f"Speedups: {wording.hardware(results, device)}. Each is the best CPU time over the GPU time "
            "below it, with its 95% interval, and is fair unless marked unqualified."
        )
    else:
        caption = f"The best times on {wording.hardware(results, '')}."
    if any(naive_factor(case, device) for case in results.cases):
        under = "the GPU's with copies excluded" if device else "the best"
        caption += f" The naive factor is one naive thread's time, below it, over {under}."
    if any(ladder.first_call for case in cases for ladder in case.ladders):
        caption += _FIRST_CALL
    notes = marks.legend() + left_out(means) + results.headline_notes(device)
    return Table(caption, columns, rows, notes).without_empty_columns()


def _first_call_time(case: Case, contender: str, transfer: str) -> str:
    rows = (
        row for row in case.rows if (row.contender, row.transfer) == (contender, transfer) and row.seconds
    )
    parts = ((row.setup_seconds, row.constant_upload_seconds, row.median_seconds) for row in rows)
    return wording.duration(min(sum(filter(None, seconds)) for seconds in parts))


def _first_call_cell(case: Case, ladder: Ladder | None, marks: Marks) -> Cell:
    if ladder is None or ladder.first_call is None:
        return Cell(MISSING)
    cpu = _first_call_time(case, ladder.first_call_cpu, RESIDENT)
    gpu = _first_call_time(case, ladder.first_call_gpu, PAGEABLE)
    return Cell(marks.first_call(ladder), f"{cpu} / {gpu}")


def _ladder_cells(results: Results, case: Case, ladder: Ladder, transfer: str, marks: Marks) -> list[Cell]:
    def step(text: str, slow: Measurement | None, fast: Measurement | None) -> Cell:
        return Cell(text, "" if text == MISSING else f"{marks.time(slow)} / {marks.time(fast)}")

    device = ladder.device
    naive, cpu, gpu = best_of_tier(results, case, "naive"), best(results, case), best(results, case, device)
    threaded = results.best_row(
        r for r in case.side() if r.tier == "threaded" and r.threads == ladder.threads
    )
    cells = [
        step(marks.rung(naive_factor(case, device)), naive, gpu if device else cpu),
        step(marks.rung(ladder.cores), naive, threaded),
        step(marks.rung(ladder.tuning), threaded, cpu),
    ]
    if device:
        cells.append(step(marks.speedup(ladder.resident), cpu, gpu))
    if transfer:
        speedup, copying = case.speedup(device, transfer), best(results, case, device, transfer)
        cells += [
            step(marks.rung(ladder.copies if speedup else None), copying, gpu),
            step(marks.speedup(speedup), cpu, copying),
            _first_call_cell(case, ladder, marks),
        ]
    return cells


def _ladder_table(results: Results, device: str) -> Table:
    marks = Marks()
    transfer = next((mode for mode in results.transfer_modes(device) if mode != RESIDENT), "")
    columns = [
        _CASE,
        Column("Against one", "naive thread"),
        Column("From", "cores"),
        Column("From", "tuning"),
    ]
    caption = f"Where the factor over one naive thread comes from: {wording.hardware(results, device)}."
    if device:
        columns.append(Column("Speedup, copies", "excluded"))
        caption += " Dividing it by the gains from cores and from tuning the CPU code leaves the speedup."
    if transfer:
        columns += [
            Column("Cost of", "copies"),
            Column("Speedup, copies", f"included ({transfer})"),
            Column("First", "call"),
        ]
        caption += _FIRST_CALL
    rows = [
        Row([_case_cell(case), *_ladder_cells(results, case, ladder, transfer, marks)])
        for case in results.cases
        if (ladder := case.ladder(device))
    ]
    caption += " Below each factor are its two times."
    return Table(caption, columns, rows, marks.legend()).without_empty_columns()
