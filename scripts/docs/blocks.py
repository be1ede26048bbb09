"""The blocks of Markdown that this project's README and docs take from its recorded results."""

from collections.abc import Callable, Sequence

from fairspeed import _core
from fairspeed.advice.accuracy import error_tables
from fairspeed.advice.gather import advise
from fairspeed.advice.sources import survey_for
from fairspeed.advice.worth import Questions
from fairspeed.errors import InputError
from fairspeed.model.edited import as_stored
from fairspeed.model.records import CPU, OVERLAPPED, RESIDENT, Measurement
from fairspeed.model.results import Case, Results
from fairspeed.report import causes, findings
from fairspeed.report.energy import energy_tables
from fairspeed.report.link import link_tables
from fairspeed.report.machine import machine_tables
from fairspeed.report.measurements import in_other_arithmetic
from fairspeed.report.speedups import (
    best,
    best_of_tier,
    devices,
    ladder_tables,
    left_out,
    mean_texts,
    naive_factor,
    speedup_tables,
)
from fairspeed.text import wording
from fairspeed.text.legend import Mark
from fairspeed.text.markdown import markdown_table
from fairspeed.text.markup import markdown
from fairspeed.text.table import Cell, Column, Row, Table, plain_row
from fairspeed.text.wording import MISSING, Marks, size


def restricted(results: Results, cases: list[Case]) -> Results:
    document = results.to_dict()
    kept = [(case.workload, case.params) for case in cases]
    for name in ("measurements", "speedups"):
        document[name] = [entry for entry in document[name] if (entry["workload"], entry["params"]) in kept]
    return as_stored(document)


def _headline(results: Results) -> list[Table]:
    device, marks = devices(results)[0], Marks()
    if not device:
        raise InputError("a headline needs a file with speedups")
    transfers = results.transfer_modes(device)[:2]

    def named(row: Measurement | None) -> str:
        return MISSING if row is None else f"{row.contender} {marks.time(row)}"

    rows = [
        plain_row(
            case.title,
            marks.rung(naive_factor(case, device)),
            *(marks.speedup(case.speedup(device, mode)) for mode in transfers),
            marks.first_call(case.ladder(device)),
            named(best(results, case)),
            named(best(results, case, device, transfers[0])),
        )
        for case in results.cases
    ]
    means = results.means(device)
    if means.cases > 1:
        label = f"Geometric mean of {_core.counted(len(means.workloads), 'workload')}"
        rows.append(Row(list(map(Cell, [label, *mean_texts(means, transfers, marks), "", ""])), "total"))
    columns = [Column("Case", kind="name"), Column("Against one naive thread")]
    columns += [Column(f"Fair, {wording.copies(mode)}") for mode in transfers]
    columns += [
        Column("First call"),
        Column("Best CPU", kind="name"),
        Column(f"Best GPU, {wording.copies(transfers[0])}", kind="name"),
    ]
    notes = marks.legend() + left_out(means) + results.headline_notes(device) + findings.caveats(results)
    return [Table(wording.dated_hardware(results, device) + ":", columns, rows, notes)]


def _against_tuned(results: Results, case: Case, device: str, marks: Marks) -> tuple[Measurement | None, str]:
    """The side's tuned row, and its speed over that of the best library, or of naive where there is none."""
    tuned = best_of_tier(results, case, "tuned", device)
    peer = best_of_tier(results, case, "library", device) or best_of_tier(results, case, "naive", device)
    if not (tuned and tuned.median_seconds and peer and peer.median_seconds):
        return tuned, ""
    ratio = wording.factor(peer.median_seconds / tuned.median_seconds)
    return tuned, f"{marks.mark(Mark.ROUGH, peer.rough or tuned.rough)}{ratio} {peer.contender}"


def _contenders(results: Results) -> list[Table]:
    marks = Marks()
    swept = len(wording.thread_counts(results)) > 1
    rows = []
    for case in results.cases:
        rows.append(Row([Cell(case.title)], "title"))
        for device in (CPU, *results.gpu_devices()):
            tuned, ratio = _against_tuned(results, case, device, marks)
            rows += [
                plain_row(
                    row.contender
                    + f", {_core.counted(row.threads, 'thread')}" * (swept and device == CPU)
                    + f" (in {row.arithmetic})" * in_other_arithmetic(row),
                    marks.time(row) if row.seconds else row.status,
                    wording.rate(row),
                    wording.roof_share(row),
                    ratio * (row is tuned),
                )
                for row in case.side(device, RESIDENT)
            ]
    columns = [Column("Contender", kind="name"), *map(Column, ("Time", "Rate", "Of roof"))]
    columns.append(Column("Speed against the best library, or naive", kind="name"))
    caption = f"{wording.dated_hardware(results, devices(results)[0])}, copies excluded:"
    return [Table(caption, columns, rows, marks.legend())]


def _peers(results: Results) -> list[Table]:
    device, marks = devices(results)[0], Marks()
    if not device:
        raise InputError("the block 'peers' needs a file with speedups")
    transfers = results.transfer_modes(device)[:2]

    def tuned(case: Case, side: str) -> Cell:
        row, ratio = _against_tuned(results, case, side, marks)
        return Cell(marks.time(row), ratio) if row else Cell(MISSING)

    rows = [
        Row(
            [
                Cell(case.title),
                tuned(case, CPU),
                tuned(case, device),
                *(Cell(marks.speedup(case.speedup(device, mode))) for mode in transfers),
            ]
        )
        for case in results.cases
    ]
    columns = [Column("Case", kind="name"), Column(f"{CPU}/tuned"), Column(f"{device}/tuned")]
    columns += [Column(f"Fair, {wording.copies(mode)}") for mode in transfers]
    return [Table(wording.dated_hardware(results, device) + ":", columns, rows, marks.legend())]


def _limits(results: Results) -> list[Table]:
    sides = [CPU, *results.gpu_devices()[:1]]

    def limit(case: Case, device: str) -> str:
        row = results.best_row(case.side(device, RESIDENT))
        if not (row and row.limit and (name := causes.limit_name(row))):
            return MISSING
        return f"{name}, {_core.percent(row.limit.shares[row.limit.name])}"

    rows = [plain_row(case.title, *(limit(case, side) for side in sides)) for case in results.cases]
    columns = [Column("Case", kind="name"), *(Column(f"Best {side} row", kind="name") for side in sides)]
    caption = f"{wording.dated_hardware(results, devices(results)[0])}, copies excluded:"
    return [Table(caption, columns, rows)]


def _output(results: Results) -> str:
    return f"```text\n{restricted(results, results.cases[:1]).render()}```\n"


def _link(results: Results) -> list[Table]:
    if not (tables := link_tables(results)):
        raise InputError("the block 'link' needs a file from fairspeed transfer")
    return tables


def _energy(results: Results) -> list[Table]:
    if not (tables := energy_tables(results)):
        raise InputError("the block 'energy' needs a run with --energy")
    return tables


def _overlap_tables(results: Results, device: str) -> list[Table]:
    """Empty without an overlapped time."""
    rows = []
    for case in results.cases:
        row = results.best_row(case.side(device, OVERLAPPED))
        if row and row.median_seconds and row.overlap and (bare := row.overlap.bare_seconds) > 0:
            sizes = (size(int(count or 0)) for count in (row.work.upload_bytes, row.work.download_bytes))
            times = map(wording.duration, (row.median_seconds, bare))
            ratio = f"{row.median_seconds / bare:.2f}"
            rows.append(plain_row(case.title, *sizes, str(row.overlap.slices), *times, ratio))
    columns = [Column("Case", kind="name")]
    columns += map(Column, ("Up", "Down", "Slices", "Overlapped", "Bare copy", "Ratio"))
    caption = "Overlapped calls, kernel included, against a bare concurrent copy of the same bytes:"
    return [Table(caption, columns, rows)] if rows else []


def model_block(results: Results, recorded: Sequence[Results]) -> str:
    """Unlike the other blocks, it needs a second file: the survey of the same machine, among `recorded`."""
    surveyed = survey_for(results, recorded)
    if not (surveyed and surveyed.transfers):
        raise InputError("the block 'model' needs a file from fairspeed transfer")
    device = surveyed.transfers.device
    if not (tables := error_tables(advise(results, device, surveyed, Questions()))):
        raise InputError("the block 'model' needs a run that has its bytes and times with copies")
    tables += _overlap_tables(results, device)
    return "\n".join(
        [markdown(wording.dated_hardware(results, device)) + ".\n", *map(markdown_table, tables)]
    )


def _of_tables(tables: Callable[[Results], list[Table]]) -> Callable[[Results], str]:
    return lambda results: "\n".join(map(markdown_table, tables(results)))


BLOCKS: dict[str, Callable[[Results], str]] = {
    "headline": _of_tables(_headline),
    "output": _output,
    "contenders": _of_tables(_contenders),
    "peers": _of_tables(_peers),
    "limits": _of_tables(_limits),
    "steps": _of_tables(causes.step_tables),
    "apis": _of_tables(causes.api_tables),
    "machine": _of_tables(machine_tables),
    "speedups": _of_tables(lambda results: speedup_tables(results)[:1]),
    "ladder": _of_tables(ladder_tables),
    "audit": _of_tables(findings.audit_tables),
    "energy": _of_tables(_energy),
    "link": _of_tables(_link),
}
