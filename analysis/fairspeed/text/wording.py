"""How figures, rows and hardware are written, in the same way in every format."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fairspeed import _core
from fairspeed.model.fields import ProgramRung, Speedup
from fairspeed.model.records import CPU, RESIDENT, WHOLE_PROCESS, Machine, Measurement
from fairspeed.model.results import Ladder, Results, Rung
from fairspeed.text.legend import Mark, legend

MISSING = "–"
FIRST_CALL = "first call, from ordinary memory"
_MOST_LISTED = 6


def factor(value: float) -> str:
    return _core.figure(value) + "×"


def estimate(value: float) -> str:
    """Two digits, for a factor that rests on a scaled or single time."""
    return _core.estimate(value).replace("x", "×")


def duration(seconds: float) -> str:
    return _core.duration(seconds).replace("us", "µs")


def joules(value: float | None) -> str:
    if value is None:
        return MISSING
    scale, unit = next(((s, u) for s, u in ((1, "J"), (1e-3, "mJ")) if value >= s), (1e-6, "µJ"))
    return f"{_core.figure(value / scale)} {unit}"


def size(count: int) -> str:
    """In binary units; empty for an unknown size."""
    power = min((count.bit_length() - 1) // 10, 4)
    return f"{count / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}" if count > 0 else ""


def joined(*parts: object) -> str:
    """Leaves out what is unknown: empty, zero or None."""
    return ", ".join(str(part) for part in parts if part)


def link(machine: Machine) -> str:
    return f"PCIe {machine.link.generation} x{machine.link.width}" if machine.link else ""


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def interval(speedup: Speedup | ProgramRung) -> str:
    return "" if speedup.low is None or speedup.high is None else _core.interval(speedup.low, speedup.high)


def mode(row: Measurement) -> str:
    """What tells a contender's rows apart."""
    return _core.counted(row.threads, "thread") if row.device == CPU else row.transfer


def rate(row: Measurement) -> str:
    """As "969 GFLOP/s" or "116 M keys/s"."""
    if row.rate is None:
        return ""
    amount = _core.with_prefix(row.rate)
    return (amount + row.unit if row.unit in ("FLOP/s", "B/s") else f"{amount.strip()} {row.unit}").strip()


def roof_share(row: Measurement) -> str:
    return "" if row.roof_share is None else _core.percent(row.roof_share)


def copies(transfer: str) -> str:
    if transfer == WHOLE_PROCESS:
        return "whole processes"
    return "copies excluded" if transfer == RESIDENT else f"copies included ({transfer})"


def listed(names: Iterable[str], separator: str = ", ") -> str:
    """The first few distinct names, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_LISTED
    return separator.join([*distinct[:_MOST_LISTED], f"and {more} more"] if more > 1 else distinct)


def series(names: Iterable[str]) -> str:
    """Every distinct name, as "a, b and c"."""
    distinct = list(dict.fromkeys(names))
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def thread_counts(results: Results) -> list[int]:
    """Those of the timed CPU rows, ascending. Naive rows count only where there are no others."""
    rows = [row for row in results.measurements if row.device == CPU and row.seconds]
    return sorted({row.threads for row in rows if row.tier != "naive"} or {row.threads for row in rows})


def hardware(results: Results, device: str) -> str:
    """As "GPU against CPU (16 threads)", or the CPU alone for an empty `device`."""
    name = results.machine.model(CPU)
    if counts := thread_counts(results):
        name += f" ({'up to ' * (len(counts) > 1)}{_core.counted(counts[-1], 'thread')})"
    if not device:
        return name
    interface = f" ({device})" if len(results.gpu_devices()) > 1 else ""
    return f"{results.machine.model(device)}{interface} against {name}"


def date(results: Results) -> str:
    return results.provenance.started.partition("T")[0]


def dated_hardware(results: Results, device: str) -> str:
    return ", ".join(filter(None, [hardware(results, device), date(results)]))


@dataclass
class Marks:
    """Writes figures with the marks that qualify them, and explains the marks that it used."""

    _used: set[Mark] = field(default_factory=set)

    def mark(self, mark: Mark, applies: bool) -> str:
        if not applies:
            return ""
        self._used.add(mark)
        return mark.sign

    def rung(self, rung: Rung | None) -> str:
        if rung is None:
            return MISSING
        text = (estimate if rung.rough else factor)(rung.factor)
        return self.mark(Mark.ROUGH, rung.rough) + text + self.mark(Mark.UNQUALIFIED, not rung.qualified)

    def first_call(self, ladder: Ladder | None) -> str:
        return self.rung(ladder.first_call if ladder else None)

    def speedup(self, speedup: Speedup | None) -> str:
        if speedup is None:
            return MISSING
        undecided = speedup.qualified and speedup.verdict == "undecided"
        signs = self.mark(Mark.UNQUALIFIED, not speedup.qualified) + self.mark(Mark.UNDECIDED, undecided)
        return factor(speedup.ratio) + signs

    def time(self, row: Measurement | None) -> str:
        if row is None or row.median_seconds is None:
            return MISSING
        time = duration(row.median_seconds)
        return self.mark(Mark.ROUGH, row.rough) + time + self.mark(Mark.UNVERIFIED, not row.verified)

    def legend(self) -> list[str]:
        return legend(self._used)
