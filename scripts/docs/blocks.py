"""The blocks of Markdown that this project's README and docs take from its recorded results."""

from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean

from docs.whole_socket import whole_socket_block
from fairspeed import _core
from fairspeed.advice.accuracy import error_tables
from fairspeed.advice.gather import advise
from fairspeed.advice.sources import survey_for
from fairspeed.advice.worth import Questions
from fairspeed.errors import InputError
from fairspeed.model.edited import as_stored
from fairspeed.model.records import CPU, RESIDENT, Measurement
from fairspeed.model.results import Case, Results
from fairspeed.report import causes, findings
from fairspeed.report.energy import energy_tables
from fairspeed.report.link import link_tables
from fairspeed.report.speedups import best, best_of_tier, left_out, mean_texts, naive_factor
from fairspeed.text import wording
from fairspeed.text.legend import Mark
from fairspeed.text.markdown import markdown_table
from fairspeed.text.markup import markdown
from fairspeed.text.table import Column, Table, plain_row
from fairspeed.text.wording import MISSING, Marks

_CASE = Column("Case", kind="name")


def restricted(results: Results, cases: list[Case]) -> Results:
    document = results.to_dict()
    kept = [(case.workload, case.params) for case in cases]
    for name in ("measurements", "speedups"):
        document[name] = [entry for entry in document[name] if (entry["workload"], entry["params"]) in kept]
    return as_stored(document)


def _first_gpu(results: Results) -> tuple[str, list[str]]:
    """The device, and its transfer modes without copies and with them."""
    if not (devices := results.gpu_devices()):
        raise InputError("the block needs a file with speedups")
    return devices[0], results.transfer_modes(devices[0])[:2]


def _factor_columns(transfers: list[str]) -> list[Column]:
    fair = (f"Fair, {wording.copies(mode)}" for mode in transfers)
    return list(map(Column, ("Against one naive thread", *fair, "First call")))


def _headline(results: Results) -> list[Table]:
    (device, transfers), marks = _first_gpu(results), Marks()
    means = results.means(device)
    caption = (
        f"{wording.dated_hardware(results, device)}. "
        f"The geometric mean of {_core.counted(len(means.workloads), 'workload')}:"
    )
    rows = [plain_row(*mean_texts(means, transfers, marks))]
    notes = marks.legend() + left_out(means) + results.headline_notes(device) + findings.caveats(results)
    return [Table(caption, _factor_columns(transfers), rows, [" ".join(notes)])]


def _slowed(results: Results, device: str) -> list[Case]:
    def is_slowed(case: Case) -> bool:
        speedup = case.speedup(device, RESIDENT)
        return speedup is not None and any(warning.code == "slowed-cpu" for warning in speedup.warnings)

    return list(filter(is_slowed, results.cases))


def starts_block(files: Sequence[Results]) -> str:
    """One row for each file, in their order. The CPU's roofs show how much of it the host left."""
    (device, transfers), marks = _first_gpu(files[0]), Marks()
    titles = [{case.title for case in results.cases} for results in files]
    if any(other != titles[0] for other in titles):
        raise InputError("the block 'starts' needs runs of the same cases")

    def conditions(results: Results) -> tuple[str, str]:
        bandwidth, f32 = (
            _core.with_prefix(results.machine.roofs[CPU][name]) for name in ("bandwidth", "f32")
        )
        return f"{bandwidth}B/s, {f32}FLOP/s", str(len(_slowed(results, device)))

    rows = [
        plain_row(str(number), *conditions(results), *mean_texts(results.means(device), transfers, marks))
        for number, results in enumerate(files, 1)
    ]
    columns = [Column("Start"), Column("The CPU's roofs", kind="name"), Column("Cases slowed")]
    return markdown_table(Table("", columns + _factor_columns(transfers), rows))


def _cases(results: Results) -> list[Table]:
    (device, transfers), marks = _first_gpu(results), Marks()
    rows = [
        plain_row(
            case.title,
            marks.time(best(results, case)),
            marks.rung(naive_factor(case, device)),
            *(marks.speedup(case.speedup(device, mode)) for mode in transfers),
            marks.first_call(case.ladder(device)),
        )
        for case in results.cases
    ]
    columns = [_CASE, Column("Best CPU time"), *_factor_columns(transfers)]
    notes = marks.legend()
    if slowed := wording.listed((case.title for case in _slowed(results, device)), "; "):
        notes.append(f"The CPU was slowed in these cases, so their factors may be too large: {slowed}.")
    return [Table(wording.dated_hardware(results, device) + ":", columns, rows, notes)]


def _tuned_and_peer(results: Results, case: Case, device: str) -> tuple[Measurement, Measurement] | None:
    """The peer is the side's fastest library or, where there is none, its plainest row."""
    tuned = best_of_tier(results, case, "tuned", device)
    comparable = [row for row in case.side(device) if results.best_row([row])]
    tiers = ([row for row in comparable if row.tier == tier] for tier in ("library", "naive", "threaded"))
    peer = min(next(filter(None, tiers), []), key=lambda row: row.median_seconds or 0, default=None)
    return (tuned, peer) if tuned and peer else None


def _speed(row: Measurement, other: Measurement) -> float:
    assert row.median_seconds and other.median_seconds
    return other.median_seconds / row.median_seconds


def peers_block(files: Sequence[Results]) -> str:
    """Unlike the other blocks, it joins all its files in one table."""
    sides, marks = (CPU, _first_gpu(files[0])[0]), Marks()

    def cells(results: Results, case: Case, device: str) -> tuple[str, str]:
        if not (pair := _tuned_and_peer(results, case, device)):
            return MISSING, MISSING
        tuned, peer = pair
        rough = peer.rough or tuned.rough
        speed = (wording.estimate if rough else wording.factor)(_speed(tuned, peer))
        limit = MISSING
        if tuned.limit and (name := causes.limit_name(tuned)):
            limit = f"{name}, {_core.percent(tuned.limit.shares[tuned.limit.name])}"
        return f"{marks.mark(Mark.ROUGH, rough)}{speed} {peer.contender}", limit

    rows = [
        plain_row(case.title, *(cell for side in sides for cell in cells(results, case, side)))
        for results in files
        for case in results.cases
    ]
    columns = [_CASE]
    for side in sides:
        columns += [Column(f"Speed of {side}/tuned"), Column("Its limit", kind="name")]
    return markdown_table(Table("", columns, rows, marks.legend()))


def _span(factors: Iterable[float]) -> str:
    ordered = sorted(factors)
    if not ordered:
        raise InputError("the block 'sweep' needs a tuned row and a peer on each side")
    mean, least, most = map(wording.factor, (geometric_mean(ordered), ordered[0], ordered[-1]))
    return f"{mean} ({least} to {most})"


def _sweep(results: Results) -> str:
    device, cases = _first_gpu(results)[0], results.cases
    cpu, gpu = (
        _span(_speed(*pair) for case in cases if (pair := _tuned_and_peer(results, case, side)))
        for side in (CPU, device)
    )
    count = _core.counted(len(cases), "case")
    return f"- {cases[0].workload}, {count}: {cpu} on the CPU, and {gpu} on the GPU.\n"


def _apis(results: Results) -> list[Table]:
    devices = results.gpu_devices()
    if len(devices) < 2:
        raise InputError("the block 'apis' needs a file with two GPU devices")
    rows = []
    for case in results.cases:
        first, second = (best_of_tier(results, case, "tuned", device) for device in devices[:2])
        if first and second:
            rows.append(plain_row(case.title, wording.factor(_speed(second, first))))
    return [Table("", [_CASE, Column(f"Speed of {devices[1]}/tuned against {devices[0]}/tuned")], rows)]


def _output(results: Results) -> str:
    return f"```text\n{restricted(results, results.cases[:1]).render()}```\n"


def _link(results: Results) -> list[Table]:
    if not (tables := [table for table in link_tables(results) if table.columns[0].heading == "Method"]):
        raise InputError("the block 'link' needs a file from fairspeed transfer")
    return tables


def _energy(results: Results) -> list[Table]:
    if not (tables := energy_tables(results)):
        raise InputError("the block 'energy' needs a run with --energy")
    return tables


def model_block(results: Results, recorded: Sequence[Results]) -> str:
    """Unlike the other blocks, it needs a second file: the survey of the same machine, among `recorded`."""
    surveyed = survey_for(results, recorded)
    if not (surveyed and surveyed.transfers):
        raise InputError("the block 'model' needs a file from fairspeed transfer")
    if not (tables := error_tables(advise(results, surveyed.transfers.device, surveyed, Questions()))):
        raise InputError("the block 'model' needs a run that has its bytes and times with copies")
    return "".join(f"- {markdown(note)}\n" for table in tables for note in table.notes)


def _of_tables(tables: Callable[[Results], list[Table]]) -> Callable[[Results], str]:
    return lambda results: "\n".join(map(markdown_table, tables(results)))


BLOCKS: dict[str, Callable[[Results], str]] = {
    "headline": _of_tables(_headline),
    "socket": lambda results: whole_socket_block(results, *_first_gpu(results)),
    "cases": _of_tables(_cases),
    "output": _output,
    "sweep": _sweep,
    "apis": _of_tables(_apis),
    "energy": _of_tables(_energy),
    "link": _of_tables(_link),
}
