"""The methods paragraph. Each sentence rests on the file, and is left out where the file cannot back it."""

import re

from fairspeed import _core
from fairspeed.model.fields import Compiler
from fairspeed.model.records import CPU, OVERLAPPED, PAGEABLE, PINNED, RESIDENT, STAGED, Measurement
from fairspeed.model.results import Results
from fairspeed.report import findings, programs
from fairspeed.report.machine import version
from fairspeed.report.measurements import in_other_arithmetic
from fairspeed.text import wording
from fairspeed.text.terminal import cards
from fairspeed.text.wording import joined, link, size

_MEMORY = {
    PINNED: "pinned host memory",
    PAGEABLE: "ordinary, pageable host memory",
    STAGED: "ordinary memory that several threads stage through pinned chunks",
    OVERLAPPED: "pinned slices whose uploads, kernels and downloads overlap",
}

_LIBRARY_NAMES = {
    name.lower(): name
    for name in (
        *("Boost", "Bullet", "CUB", "cuBLAS", "cuBLASLt", "cuFFT", "cuRAND", "cuSPARSE", "Eigen", "FFTW"),
        *("Highway", "IPS4o", "oneDNN", "OpenBLAS", "Thrust"),
    )
} | {"mkl": "oneMKL", "tbb": "oneTBB"}


def methods(results: Results) -> str:
    """Plain text."""
    timed = [row for row in results.measurements if row.seconds]
    ours = [row for row in timed if row.verified and not row.program]
    sentences = _platform(results, measured_here=bool(ours or results.transfers or results.programs))
    sentences += programs.protocol(results)
    if results.transfers and results.transfers.points:
        samples = _span([len(point.seconds) for point in results.transfers.points])
        sentences.append(f"Each transfer rate is from the median of {samples} host wall times.")
    if ours:
        sentences += _protocol(results, ours)
    if results.speedups:
        sentences += _statistics(results)
    if other := wording.series(row.arithmetic for row in timed if in_other_arithmetic(row)):
        sentences.append(f"Contenders in another arithmetic than the problem's ({other}) set no speedup.")
    sentences += results.headline_notes(next(iter(results.gpu_devices()), ""))
    sentences += findings.caveats(results)
    if codes := sorted({warning.code for warning in findings.warnings(results)}):
        sentences.append(f"The fairness audit raised these warnings: {wording.series(codes)}.")
    return " ".join(sentences)


def _has_evidence(results: Results) -> bool:
    """False for a file of version 0.1.0, which checked only a row's first and last calls."""
    return any(row.busy_cores is not None or row.no_trace_reason or row.trace for row in results.measurements)


def _with(name: str, *details: object) -> str:
    return f"{name} ({joined(*details)})" if any(details) else name


def _span(values: list[int]) -> str:
    return " to ".join(map(str, sorted({min(values), max(values)})))


def _compiler(compiler: Compiler) -> str:
    """Without the flags for warnings, which change no code."""
    flags = " ".join(flag for flag in compiler.flags.split() if not re.fullmatch(r"-W[\w=-]+", flag))
    return _with(compiler.version, flags)


def _libraries(recorded: dict[str, str]) -> list[str]:
    """Each as its makers write it, with the version out of its banner. Entries without one are settings."""
    named = {}
    for key, banner in recorded.items():
        if number := re.search(r"\d+([._]\d+)+", banner):
            name = key.split()[0]
            named[_LIBRARY_NAMES.get(name, name)] = number[0].replace("_", ".")
    return [f"{name} {number}" for name, number in named.items()]


def _platform(results: Results, measured_here: bool) -> list[str]:
    machine, provenance, cpu = results.machine, results.provenance, results.machine.cpu
    threads = cpu.cores_usable > 1 and _core.counted(cpu.cores_usable, "usable hardware thread")
    quota = cpu.quota and f"a quota of {cpu.quota:g} CPUs"
    devices = [_with(machine.model(CPU), threads, quota, cpu.simd, size(cpu.memory_bytes))]
    devices += [
        _with(
            model,
            size(gpus[0].memory_bytes),
            link(machine),
            *(gpu.driver and f"driver {gpu.driver}" for gpu in gpus),
        )
        for model, gpus in cards(machine).items()
    ]
    where = wording.series(devices) + ", in a virtual machine" * cpu.virtual_machine
    tool = f"fairspeed {version(provenance)}".strip()
    if not measured_here:
        return [f"The results are from {where}, and were analysed with {tool}."]
    sentences = [f"We measured with {tool} on {where}."]
    if compilers := wording.series(map(_compiler, provenance.compilers.values())):
        sentences.append(f"The code was compiled with {compilers}.")
    if libraries := wording.series(_libraries(provenance.libraries)):
        sentences.append(f"It used {libraries}.")
    return sentences


def _protocol(results: Results, rows: list[Measurement]) -> list[str]:
    inputs = "the same inputs" if results.provenance.experiment.inputs else "the same generated inputs"
    check = "an independent verifier checked each contender's output"
    if any(warning.code == "own-reference" for row in rows for warning in row.warnings):
        check = "each contender's output was compared with the CPU function's"
    sentences = [
        f"All contenders of a case got {inputs} (seed {results.provenance.seed}), and {check} "
        "before its time was accepted.",
        "Times are host wall times from the start of the work to its completion, without set-up.",
    ]
    if _has_evidence(results):
        fresh = ", and each contender ended on inputs that it had not seen"
        sentences.append(f"Every timed call was checked{fresh * any(row.fresh_seconds for row in rows)}.")
    if counts := wording.thread_counts(results):
        sentences.append(f"The CPU side used {_span(counts)} thread{'s' * (counts != [1])}.")
    if repeated := [row for row in rows if not row.ran_once]:
        sentences.append(
            "After a warm-up, contenders took turns in shuffled rounds; we report the median of "
            f"{_span([len(row.seconds) for row in repeated])} samples."
        )
    if {row.cache for row in rows} == {"cold"}:
        sentences.append("Caches were flushed before every sample.")
    elif any(row.cache == "warm" for row in rows):
        sentences.append("Caches were not flushed between samples.")
    if sliced := wording.series(row.contender for row in rows if row.sliced):
        sentences.append(
            f"Where they were too slow, times for {sliced} were scaled up from a slice of the case."
        )
    if once := wording.series(row.contender for row in rows if row.ran_once):
        sentences.append(f"Some times for {once} are of a single call, without a warm-up.")
    return sentences + _transfers([row.transfer for row in rows if row.on_gpu]) + _energy(rows)


def _energy(rows: list[Measurement]) -> list[str]:
    energies = [row.energy for row in rows if row.energy]
    sentences = []
    if windows := [one.window_seconds for one in energies if one.window_seconds > 0]:
        least = wording.duration(min(windows))
        sentences.append(f"Energy was read from hardware counters over repeated calls, for at least {least}.")
    if any(one.estimated for one in energies):
        sentences.append("Energy marked as an estimate includes an assumed power times the median time.")
    return sentences


def _transfers(modes: list[str]) -> list[str]:
    sentences = ["With copies excluded, a GPU contender's data is already on the device."] * (
        RESIDENT in modes
    )
    if memory := wording.series(_MEMORY.get(mode, f"{mode} transfers") for mode in modes if mode != RESIDENT):
        sentences.append(
            "With copies included, every call uploads its inputs and downloads its outputs, while any "
            f"constant data stays on the device; we timed this with {memory}."
        )
    return sentences


def _statistics(results: Results) -> list[str]:
    sentences = ["A speedup is the median time of the best CPU contender over that of the best GPU one."]
    if not all(speedup.qualified for speedup in results.speedups):
        sentences.append(
            "It is unqualified, and stays out of means, where a side was held back or has no verified tuned "
            "or library contender that was timed in full."
        )
    if processes := [speedup.processes for speedup in results.speedups if speedup.low is not None]:
        scope = f"cover the spread between {_span(processes)} processes"
        single = "describe one sitting" if results.programs else "describe one process"
        kind = "intervals that allow for correlated samples" if _has_evidence(results) else "intervals"
        sentences.append(
            f"We give {_core.CONFIDENCE:.0%} {kind}; they {scope if max(processes) > 1 else single}."
        )
    if any(results.means(device).cases > 1 for device in results.gpu_devices()):
        sentences.append(
            "Geometric means weigh workloads equally, and use the same cases in every transfer mode."
        )
    return sentences
