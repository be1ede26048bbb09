"""A claim file, and the claims that ship with fairspeed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.model.fields import ProgramExperiment
from fairspeed.model.records import Params
from fairspeed.programs.plan import DEFAULT_BUDGET, DEFAULT_TIMEOUT
from fairspeed.text.user_files import Table, suggestion

NOT_STATED = "not stated"
ALL_THREADS = "all"

_MOST_THREADS = 1024
_LARGEST_PARAMETER = 2**53
_CLAIM_KEYS = (
    *("source", "url", "read", "workload", "match", "differences", "factor", "bound"),
    *("copies", "precision", "plugin", "note", "case", "cpu", "gpu"),
    *("timer", "same", "same_file", "tolerance", "arguments", "method"),
)
# By the key of [cpu] and [gpu] that names the authors' code, the keys that go with it.
_CODE_KEYS = {"command": ("timer", "same", "same_file", "tolerance"), "function": ("arguments", "tolerance")}
_GPU_KEYS = ("model", "contender", "seconds", "rate", "peak_gflops", "peak_gb_per_s", "command", "function")
_CPU_KEYS = ("tier", "threads", *_GPU_KEYS)


class Span(NamedTuple):
    """A factor, or the range that it takes over what a source leaves open. It is no confidence interval."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Span":
        return cls(min(values), max(values))

    def over(self, other: "Span") -> "Span":
        return Span(self.low / other.high, self.high / other.low)


@dataclass(frozen=True)
class Side:
    """The authors' CPU or GPU. None is "not stated"."""

    model: str | None
    contender: str | None
    seconds: float | None
    rate: str | None
    peak_gflops: float | None
    peak_gb_per_s: float | None


@dataclass(frozen=True)
class Functions:
    """Each is "FILE.py:NAME". `arguments` takes the claim's case, and returns the arguments of the two."""

    cpu: str
    gpu: str
    arguments: str
    tolerance: float | None


@dataclass(frozen=True)
class Claim:
    """docs/claims.md gives the meaning of each field. None is "not stated"."""

    name: str
    source: str | None
    url: str | None
    read: str | None
    workload: str | None
    case: Params
    match: str
    differences: str | None
    factor: Span | None
    bound: str | None
    copies: str | None
    precision: str | None
    plugin: str | None
    note: str | None
    tier: str | None
    threads: int | str | None
    cpu: Side
    gpu: Side
    code: ProgramExperiment | Functions | None = None
    method: str | None = None
    folder: str = ""

    @property
    def shipped(self) -> bool:
        """Its code came with fairspeed."""
        return bool(self.folder) and Path(self.folder).resolve() == _shipped_folder().resolve()


def read_claim(path: Path) -> Claim:
    table = _stated(Table.read(path, _CLAIM_KEYS))
    cpu, gpu = _stated(table.table("cpu", _CPU_KEYS)), _stated(table.table("gpu", _GPU_KEYS))
    cpu_side, gpu_side = _side(cpu, is_cpu=True), _side(gpu, is_cpu=False)
    tier = cpu.choice("tier", ("naive", "threaded", "tuned", "library"))
    plugin = table.text("plugin")
    if plugin and not (cpu_side.contender or gpu_side.contender):
        table.refuse("plugin", "needs cpu.contender or gpu.contender, to say which code is the authors'")
    workload = (table.text("workload") or "").strip() or None
    case = _case(_stated(table.table("case", None)))
    threads = _threads(cpu, tier)
    code = _code(table, cpu, gpu, workload or path.stem, case, threads)
    method = table.text("method")
    if method is not None and (code or not workload or cpu_side.contender or gpu_side.contender):
        table.refuse("method", "needs a workload, and no other code in [cpu] and [gpu]")
    if method is not None and "copies" not in table.values:
        table.refuse("method", 'needs copies, to say whether its timer has them "included" or "excluded"')
    return Claim(
        name=path.stem,
        source=table.text("source"),
        url=table.text("url"),
        read=table.text("read"),
        workload=workload or (path.stem if code else None),
        case=case,
        match=table.choice("match", ("same", "close", "loose")) or ("same" if code else "close"),
        differences=table.text("differences"),
        factor=_factor(table, cpu_side, gpu_side),
        bound=table.choice("bound", ("over", "up to")),
        copies=table.choice("copies", ("included", "excluded")),
        precision=_precision(table),
        plugin=str(path.absolute().parent / plugin) if plugin else None,
        note=table.text("note"),
        tier=tier,
        threads=threads,
        cpu=cpu_side,
        gpu=gpu_side,
        code=code,
        method=method,
        folder=str(path.absolute().parent) if code or method else "",
    )


def _shipped_folder() -> Path:
    return _core.data_directory() / "paper-data" / "claims"


def shipped_claims() -> list[Claim]:
    return [read_claim(path) for path in sorted(_shipped_folder().glob("*.toml"))]


def select_claims(words: Sequence[str]) -> list[Claim]:
    """Each word is a path, or the name, paper (lee2010) or workload of shipped claims. None means all."""
    shipped = shipped_claims()
    groups: dict[str, list[Claim]] = {}
    for claim in shipped:
        for name in (claim.name, claim.name.partition("-")[0], claim.workload or claim.name):
            groups.setdefault(name, []).append(claim)
    chosen: list[Claim] = []
    for word in words:
        if word in groups:
            found = groups[word]
        elif "/" in word or word.endswith(".toml") or Path(word).exists():
            found = [read_claim(Path(word))]
        else:
            raise InputError(f"'{word}' is neither a file nor a shipped claim; {suggestion(word, groups)}")
        chosen += [claim for claim in found if claim not in chosen]
    return chosen if words else shipped


def _stated(table: Table) -> Table:
    """To write "not stated" is to leave the key out."""
    table.values = {
        key: value
        for key, value in table.values.items()
        if not (isinstance(value, str) and value.strip().lower() == NOT_STATED)
    }
    return table


def _side(table: Table, *, is_cpu: bool) -> Side:
    contender = table.text("contender")
    if contender is not None and ("/" not in contender or contender.startswith("cpu/") != is_cpu):
        table.refuse("contender", f"must be a name such as {'cpu/mkl' if is_cpu else 'cuda/tuned'}")
    return Side(
        model=table.text("model"),
        contender=contender,
        seconds=table.positive("seconds"),
        rate=table.text("rate"),
        peak_gflops=table.positive("peak_gflops"),
        peak_gb_per_s=table.positive("peak_gb_per_s"),
    )


def _code(
    table: Table, cpu: Table, gpu: Table, name: str, case: Params, threads: int | str | None
) -> ProgramExperiment | Functions | None:
    kind = next((key for key in _CODE_KEYS if key in cpu.values or key in gpu.values), None)
    for key in (key for keys in _CODE_KEYS.values() for key in keys):
        if key in table.values and key not in _CODE_KEYS.get(kind or "", ()):
            needed = " or ".join(one for one, keys in _CODE_KEYS.items() if key in keys)
            table.refuse(key, f"needs a {needed} in [cpu] and in [gpu]")
    if kind is None:
        return None
    for side in (cpu, gpu):
        if [key for key in (*_CODE_KEYS, "contender") if side.text(key)] != [kind]:
            side.refuse(kind, "must be given for both sides, and be the only code that they name")
    tolerance = 0.0 if table.values.get("tolerance") == 0 else table.positive("tolerance")
    if kind == "function":
        return Functions(_function(cpu, kind), _function(gpu, kind), _function(table, "arguments"), tolerance)
    if listing := next((key for key, value in case.items() if "," in str(value)), None):
        table.refuse(f"case.{listing}", "must be one value, without a comma")
    return ProgramExperiment(
        name=name,
        cpu=cpu.texts(kind),
        gpu=gpu.texts(kind),
        settings=[f"{key}={value}" for key, value in case.items()],
        timer=table.text("timer") or "",
        same=table.texts("same"),
        same_files=table.texts("same_file"),
        tolerance=tolerance,
        threads=[threads] if isinstance(threads, int) else [],
        tuned=False,
        budget=DEFAULT_BUDGET,
        timeout=DEFAULT_TIMEOUT,
    )


def _function(table: Table, key: str) -> str:
    text = table.text(key) or ""
    if not re.fullmatch(r"[^\0]+\.py:\w+", text):
        table.refuse(key, 'must name a Python file and a function in it, as "pair.py:on_cpu"')
    return text


def _factor(table: Table, cpu: Side, gpu: Side) -> Span | None:
    value = table.values.get("factor")
    if value is None:
        return Span.of([cpu.seconds / gpu.seconds]) if cpu.seconds and gpu.seconds else None
    if isinstance(value, list) and len(value) != 2:
        table.refuse("factor", "must be one number, or a range of two such as [8, 40]")
    ends = value if isinstance(value, list) else [value]
    return Span.of([table.checked_positive("factor", end) for end in ends])


def _threads(cpu: Table, tier: str | None) -> int | str | None:
    uses_all = str(cpu.values.get("threads")).lower() == ALL_THREADS
    threads = ALL_THREADS if uses_all else cpu.count("threads", _MOST_THREADS)
    if tier == "naive" and threads not in (None, 1):
        cpu.refuse("tier", 'naive has one thread; for plain code on several, write "threaded"')
    return threads


def _precision(table: Table) -> str | None:
    precision = table.text("precision")
    if precision is None:
        return None
    name = precision.strip().lower()
    return {"single": "f32", "fp32": "f32", "double": "f64", "fp64": "f64"}.get(name, name)


def _case(table: Table) -> Params:
    """Text such as "2^20" becomes a number, so that it can be set beside a measured case."""
    case: Params = {}
    for name, value in table.values.items():
        if name in _CLAIM_KEYS:
            table.refuse(name, "belongs above the first [table]")
        if isinstance(value, bool) or not isinstance(value, int | float | str):
            table.refuse(name, "must be one number, or text in quotes")
        if not isinstance(value, str) and not abs(value) < _LARGEST_PARAMETER:
            table.refuse(name, "is past the limit of 2^53 - 1")
        is_size = isinstance(value, str) and value[:1].isdigit()
        case[name] = _core.parse_integer(str(value), table.where(name)) if is_size else value
    return case
