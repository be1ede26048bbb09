"""The fields of a results file, under the names that docs/results-format.md gives them."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias, TypeVar

Params: TypeAlias = dict[str, int | float | str]
Json: TypeAlias = dict[str, Any]

CPU = "cpu"
RESIDENT = "resident"
PINNED = "pinned"
PAGEABLE = "pageable"
STAGED = "staged"
OVERLAPPED = "overlapped"
TRANSFER_MODES = (RESIDENT, PINNED, PAGEABLE, STAGED, OVERLAPPED)

_Record = TypeVar("_Record")


def build(record: type[_Record], fields: Json, /, **typed: object) -> _Record:
    """A record from its JSON fields, with `typed` in place of those that are not plain values."""
    return record(**fields | typed)


@dataclass(frozen=True)
class AuditWarning:
    code: str
    message: str


def warnings_of(entries: list[dict[str, str]]) -> list[AuditWarning]:
    return [AuditWarning(**entry) for entry in entries]


@dataclass(frozen=True)
class Compiler:
    version: str
    flags: str


@dataclass(frozen=True)
class Experiment:
    workloads: list[str]
    preset: str
    settings: list[str]
    inputs: list[str]
    contenders: list[str]
    transfers: list[str]
    threads: list[int]
    seed: int
    budget: float
    cache: str
    cpus: str
    gpu: int
    repeats: int
    plugins: list[str]
    once: bool
    energy: bool = False
    cpu_watts: float | None = None
    gpu_watts: float | None = None
    opencl: str = ""


@dataclass(frozen=True)
class Provenance:
    version: str
    commit: str
    dirty: bool
    command: str
    started: str
    seed: int
    build_type: str
    compilers: dict[str, Compiler]
    libraries: dict[str, str]
    experiment: Experiment
    complete: bool
    elapsed_seconds: float

    @classmethod
    def of(cls, fields: Json) -> Self:
        compilers = {language: Compiler(**compiler) for language, compiler in fields["compilers"].items()}
        return build(cls, fields, compilers=compilers, experiment=Experiment(**fields["experiment"]))


@dataclass(frozen=True)
class Cache:
    level: int
    bytes: int
    instances: int


@dataclass(frozen=True)
class Cpu:
    model: str
    sockets: int
    sockets_used: int
    cpus: str
    cores_online: int
    cores_usable: int
    cores_in_socket: int
    smt: int
    quota: float | None
    virtual_machine: bool
    simd: str
    caches: list[Cache]
    memory_bytes: int


@dataclass(frozen=True)
class Gpu:
    device: str
    id: int
    model: str
    architecture: str
    multiprocessors: int
    cache_bytes: int
    memory_bytes: int
    driver: str


@dataclass(frozen=True)
class Link:
    generation: int
    width: int


@dataclass(frozen=True)
class Machine:
    host: str
    os: str
    cpu: Cpu
    gpus: list[Gpu]
    no_gpu_reason: str
    link: Link | None
    roofs: dict[str, dict[str, float]]
    cpu_devices: list[Gpu]

    @classmethod
    def of(cls, fields: Json) -> Self:
        cpu = build(Cpu, fields["cpu"], caches=[Cache(**cache) for cache in fields["cpu"]["caches"]])
        devices = {name: [Gpu(**one) for one in fields[name]] for name in ("gpus", "cpu_devices")}
        return build(cls, fields, cpu=cpu, link=fields["link"] and Link(**fields["link"]), **devices)

    def model(self, device: str) -> str:
        """The name of the CPU or of a GPU device, for a headline."""
        if device == CPU:
            return self.cpu.model or "an unnamed CPU"
        named = (gpu.model for gpu in self.gpus + self.cpu_devices if gpu.device == device and gpu.model)
        return next(named, f"an unnamed {device} device")


@dataclass(frozen=True)
class Phases:
    upload: float
    kernel: float
    download: float


@dataclass(frozen=True)
class Work:
    items: float
    flops: float
    bytes: float
    upload_bytes: float | None = None
    download_bytes: float | None = None
    constant_bytes: float | None = None
    transcendentals: float = 0
    roots: float = 0
    random_reads: float = 0
    random_bytes: float = 0
    barriers: float = 0


@dataclass(frozen=True)
class Limit:
    name: str
    shares: dict[str, float]


@dataclass(frozen=True)
class Kernel:
    name: str
    launches: int
    block_threads: int
    registers: int
    shared_bytes: int
    local_bytes: int
    occupancy: float


@dataclass(frozen=True)
class Overlap:
    slices: int
    bare_seconds: float


@dataclass(frozen=True)
class Energy:
    cpu_joules: float | None
    gpu_joules: float | None
    estimated: bool
    window_seconds: float
    calls: int
    note: str


@dataclass(frozen=True)
class Clocks:
    sm_mhz: float | None
    max_sm_mhz: float | None
    memory_mhz: float | None
    temperature: float | None
    throttle_reasons: list[str]


@dataclass(frozen=True, eq=False)
class Measurement:
    """One row. Rows compare and hash by identity."""

    workload: str
    params: Params
    contender: str
    device: str
    tier: Literal["naive", "threaded", "step", "tuned", "library"]
    arithmetic: str
    case_arithmetic: str
    threads: int
    transfer: str
    cache: str
    status: Literal["ok", "wrong", "crashed", "timeout", "skipped"]
    reason: str
    verified: bool
    machine: str
    seconds: list[float]
    process_samples: list[int]
    pilot_seconds: list[float]
    median_seconds: float | None
    setup_seconds: float | None
    constant_upload_seconds: float | None
    phases: Phases | None
    overlap: Overlap | None
    energy: Energy | None
    clocks: Clocks | None
    sliced: bool
    slice_fraction: float
    ran_once: bool
    rate: float | None
    unit: str
    rate_of: Literal["items", "flops", "bytes"]
    work: Work
    roof_share: float | None
    error: float | None
    tolerance: float | None
    warnings: list[AuditWarning]
    cpu_device: bool
    build_seconds: float
    kernels: list[Kernel]
    limit: Limit | None

    @classmethod
    def of(cls, fields: Json) -> Self:
        kinds = {"phases": Phases, "overlap": Overlap, "energy": Energy, "clocks": Clocks, "work": Work}
        parts = {name: fields[name] and kind(**fields[name]) for name, kind in kinds.items()}
        parts["limit"] = fields["limit"] and Limit(**fields["limit"])
        parts["kernels"] = [Kernel(**kernel) for kernel in fields["kernels"]]
        return build(cls, fields, warnings=warnings_of(fields["warnings"]), **parts)

    @property
    def on_gpu(self) -> bool:
        return self.device != CPU and not self.cpu_device

    @property
    def joules(self) -> float | None:
        """For one call, on all the devices that it uses; None unless each one's is known."""
        if not self.energy or self.energy.cpu_joules is None:
            return None
        card = self.energy.gpu_joules if self.on_gpu else 0
        return None if card is None else self.energy.cpu_joules + card

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "skipped")

    @property
    def rough(self) -> bool:
        """Its time was scaled up from a slice, or taken only once."""
        return self.sliced or self.ran_once


@dataclass(frozen=True)
class Speedup:
    workload: str
    params: Params
    transfer: str
    cpu: str
    gpu: str
    device: str
    cpu_threads: int
    ratio: float
    low: float | None
    high: float | None
    processes: int
    verdict: Literal["gpu", "cpu", "undecided"]
    qualified: bool
    warnings: list[AuditWarning]

    @classmethod
    def of(cls, fields: Json) -> Self:
        return build(cls, fields, warnings=warnings_of(fields["warnings"]))
