"""The records of a results file, which docs/results-format.md explains.

paper-data/regenerate writes this module from the C++ declarations. Do not edit it.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Compiler:
    version: str
    flags: str


@dataclass(frozen=True)
class Experiment:
    workloads: list[str]
    preset: str
    settings: list[str]
    each: list[str]
    inputs: list[str]
    contenders: list[str]
    transfers: list[str]
    threads: list[int]
    seed: int
    budget: float
    cache: str
    cpus: str
    gpu: int
    opencl: str
    repeats: int
    plugins: list[str]
    once: bool
    energy: bool
    cpu_watts: float | None
    gpu_watts: float | None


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
    environment: dict[str, str]
    experiment: Experiment
    preset: str
    complete: bool
    elapsed_seconds: float


@dataclass(frozen=True)
class CacheInfo:
    level: int
    bytes: int
    instances: int


@dataclass(frozen=True)
class CpuInfo:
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
    caches: list[CacheInfo]
    memory_bytes: int


@dataclass(frozen=True)
class AuditWarning:
    code: str
    message: str


@dataclass(frozen=True)
class GpuInfo:
    device: str
    id: int
    model: str
    architecture: str
    multiprocessors: int
    cache_bytes: int
    memory_bytes: int
    driver: str
    handicaps: list[AuditWarning]


@dataclass(frozen=True)
class LinkInfo:
    generation: int
    width: int


@dataclass(frozen=True)
class Machine:
    host: str
    os: str
    cpu: CpuInfo
    gpus: list[GpuInfo]
    no_gpu_reason: str
    cpu_devices: list[GpuInfo]
    link: LinkInfo | None
    roofs: dict[str, dict[str, float]]


@dataclass(frozen=True)
class Phases:
    upload: float
    kernel: float
    download: float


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


@dataclass(frozen=True)
class KernelInfo:
    name: str
    launches: int
    block_threads: int
    registers: int
    shared_bytes: int
    local_bytes: int
    occupancy: float


@dataclass(frozen=True)
class HostLoad:
    other_cores: float | None
    slowdown: float


@dataclass(frozen=True)
class Trace:
    kernels: int
    kernel_seconds: float
    upload_bytes: int
    download_bytes: int
    device_bytes: int


@dataclass(frozen=True)
class Work:
    items: float
    flops: float
    bytes: float
    transcendentals: float
    roots: float
    random_reads: float
    random_bytes: float
    barriers: float
    upload_bytes: float | None
    download_bytes: float | None
    constant_bytes: float | None


@dataclass(frozen=True)
class TimedWork:
    kernel_seconds: float
    copy_seconds: float
    busy_seconds: float
    unfinished_seconds: float


@dataclass(frozen=True)
class Program:
    command: str
    own_seconds: float | None
    own_samples: list[float]
    kernel_seconds: float | None
    copy_seconds: float | None
    startup_seconds: float | None
    timed: TimedWork | None


@dataclass(frozen=True)
class Limit:
    name: str
    shares: dict[str, float]


@dataclass(frozen=True)
class Measurement:
    workload: str
    params: dict[str, int | float | str]
    contender: str
    device: str
    tier: Literal["naive", "threaded", "step", "tuned", "library"]
    cpu_device: bool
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
    setup_seconds: float | None
    build_seconds: float
    constant_upload_seconds: float | None
    phases: Phases | None
    overlap: Overlap | None
    energy: Energy | None
    clocks: Clocks | None
    kernels: list[KernelInfo]
    busy_cores: float | None
    host_load: HostLoad | None
    trace: Trace | None
    no_trace_reason: str
    fresh_seconds: list[float]
    remembers: bool
    sliced: bool
    slice_fraction: float
    ran_once: bool
    unit: str
    rate_of: Literal["items", "flops", "bytes"]
    work: Work
    error: float | None
    tolerance: float | None
    warnings: list[AuditWarning]
    program: Program | None
    median_seconds: float | None
    rate: float | None
    roof_share: float | None
    limit: Limit | None


@dataclass(frozen=True)
class Speedup:
    workload: str
    params: dict[str, int | float | str]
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
    ties: list[str]
    qualified: bool
    unqualified_by: list[str]
    warnings: list[AuditWarning]


@dataclass(frozen=True)
class TransferPoint:
    method: str
    direction: Literal["upload", "download", "both"]
    bytes: int
    chunk_bytes: int
    streams: int
    seconds: list[float]
    median_seconds: float


@dataclass(frozen=True)
class Pinning:
    method: str
    bytes: int
    seconds: float


@dataclass(frozen=True)
class TransferFit:
    method: str
    direction: Literal["upload", "download", "both"]
    latency_seconds: float
    bandwidth: float


@dataclass(frozen=True)
class Transfers:
    device: str
    points: list[TransferPoint]
    pinning: list[Pinning]
    fits: list[TransferFit]
    skipped: dict[str, str]


@dataclass(frozen=True)
class ProgramExperiment:
    name: str
    cpu: list[str]
    gpu: list[str]
    settings: list[str]
    timer: str
    same: list[str]
    same_files: list[str]
    tolerance: float | None
    threads: list[int]
    tuned: bool
    budget: float
    timeout: float


@dataclass(frozen=True)
class ProgramRung:
    name: str
    label: str
    factor: float | None
    bound: str
    low: float | None
    high: float | None
    cpu: str
    cpu_seconds: float | None
    gpu_seconds: float | None
    note: str


@dataclass(frozen=True)
class ProgramLadder:
    workload: str
    params: dict[str, int | float | str]
    gpu: str
    rungs: list[ProgramRung]
    summary: str


@dataclass(frozen=True)
class Programs:
    experiment: ProgramExperiment
    ladders: list[ProgramLadder]


@dataclass(frozen=True)
class MethodRun:
    claim: str
    params: dict[str, int | float | str]
    command: str
    cpu_seconds: float
    gpu_seconds: float
    waited_seconds: float | None
    libraries: str
