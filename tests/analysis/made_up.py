"""Results with invented times, chosen so that the expected factors are round. None of this was measured.

Rows and documents are plain dictionaries in the file's format, for a test to spoil before `results`.
"""

import random

from fairspeed.model.results import Results

WORKLOADS = (
    *("gemm", "fft", "sort", "search", "gjk", "saxpy", "spmv", "histogram"),
    *("conv", "bilateral", "montecarlo", "lbm", "solver", "raycast", "mriq", "coulomb"),
)


def samples_around(seconds, spread=0.01):
    """Eleven samples within `spread` of `seconds`, which is their median."""
    return [seconds * (1 + spread * step / 5) for step in (3, -5, 0, 4, -1, 2, -4, 5, -2, 1, -3)]


def row(contender, time, transfer="resident", **fields):
    """An `ok` row of gemm n=1000 whose median is `time`. `fields` replace its own."""
    device, name = contender.split("/", 1)
    tier = name if name in ("naive", "threaded", "tuned") else "library"
    return {
        "workload": "gemm",
        "params": {"n": 1000, "dtype": "f32"},
        "contender": contender,
        "device": device,
        "tier": tier,
        "arithmetic": "f32",
        "case_arithmetic": "f32",
        "threads": 16 if device == "cpu" and tier != "naive" else 1,
        "transfer": transfer,
        "cache": "cold",
        "status": "ok",
        "reason": "",
        "seconds": samples_around(time),
        "median_seconds": None,
        "setup_seconds": 0,
        "phases": None,
        "sliced": False,
        "rate": None,
        "unit": "FLOP/s",
        "work": {"items": 1e6, "flops": 1e10, "bytes": 1e7},
        "roof_share": None,
        "error": 1e-6,
        "tolerance": 1e-5,
    } | fields


def case(
    workload="gemm", params=None, *, cpu=0.02, cores=10, tuning=8, resident=20, pinned=5, pageable=2, **fields
):
    """One case's rows, by default 1600x = cores 10 * tuning 8 * resident 20x. None leaves a mode out."""
    fields = {"workload": workload, "params": params or {"n": 1000, "dtype": "f32"}} | fields
    rows = [
        row("cpu/naive", cpu * tuning * cores, **fields),
        row("cpu/threaded", cpu * tuning, **fields),
        row("cpu/tuned", cpu, **fields),
    ]
    for transfer, speedup in {"resident": resident, "pinned": pinned, "pageable": pageable}.items():
        if speedup:
            kernel = cpu / (resident or 2 * speedup)
            copies = cpu / speedup - kernel
            phases = {"upload": copies * 2 / 3, "kernel": kernel, "download": copies / 3}
            rows.append(row("cuda/tuned", cpu / speedup, transfer, **{"phases": phases} | fields))
    return rows


def cpu_only(rows):
    return [one for one in rows if one["device"] == "cpu"]


def suite(count=16):
    """One case each of the first `count` workloads, with factors that differ as real ones do."""
    draw = random.Random(1)
    rows = []
    for workload in WORKLOADS[:count]:
        cpu, resident = 10 ** draw.uniform(-2, -0.5), 10 ** draw.uniform(0.7, 1.7)
        pinned = resident / 10 ** draw.uniform(0.02, 1.6)
        intensity = 10 ** draw.uniform(-1, 2.5)
        flops = cpu * min(1e12, 1e11 * intensity) * draw.uniform(0.1, 0.4)
        rows += case(
            workload,
            {"n": 2 ** draw.randint(10, 28)},
            cpu=cpu,
            cores=draw.uniform(4, 15),
            tuning=10 ** draw.uniform(0.03, 1.4),
            resident=resident,
            pinned=pinned,
            pageable=pinned / (1 + 4 * (1 - pinned / resident)),
            work={
                "items": 1e6,
                "flops": 0 if workload in ("sort", "search") else flops,
                "bytes": flops / intensity,
            },
        )
    return rows


def size_sweep(workload="sort", powers=range(10, 27, 2)):
    """A GPU with a fixed cost a call, so that it loses on small cases."""
    rows = []
    for n in (2**power for power in powers):
        cpu, kernel, copies = 2e-6 + 1e-9 * n, 4e-5 + 2.5e-11 * n, 2e-5 + 2e-10 * n
        speedups = {
            "resident": cpu / kernel,
            "pinned": cpu / (kernel + copies),
            "pageable": cpu / (kernel + 6 * copies),
        }
        work = {"items": n, "flops": 0, "bytes": 8 * n}
        rows += case(workload, {"n": n, "dist": "uniform"}, cpu=cpu, work=work, unit="keys/s", **speedups)
    return rows


def thread_sweep(workload="gemm", threads=(1, 2, 4, 8, 16), serial=0.04):
    """A case whose parallel rows follow Amdahl's law, with the default times at the most threads."""
    rows = []
    for one in case(workload):
        if one["threads"] == 1:
            rows.append(one)
            continue
        for count in threads:
            scale = (serial + (1 - serial) / count) / (serial + (1 - serial) / max(threads))
            rows.append(one | {"threads": count, "seconds": [time * scale for time in one["seconds"]]})
    return rows


def stepped(workload="staircase"):
    """A case whose GPU stages gain 3x, 4x and 2x, and whose steps do not sort as text."""
    return [
        *case(workload),
        row("cuda/naive", 0.024, workload=workload),
        row("cuda/step10-late", 0.002, workload=workload, tier="step"),
        row("cuda/step9-early", 0.008, workload=workload, tier="step"),
        row("cuda/cublas", 0.0009, workload=workload),
    ]


def document(rows=None):
    """A whole file around these rows, by default `case()`. Its machine has a GPU if a row does."""
    rows = case() if rows is None else rows
    devices = list(dict.fromkeys(one["device"] for one in rows if one["device"] != "cpu"))
    cpu = {
        "model": "Example CPU",
        "sockets": 1,
        "sockets_used": 1,
        "cpus": "0-15",
        "cores_online": 16,
        "cores_usable": 16,
        "cores_in_socket": 16,
        "smt": 2,
        "quota": None,
        "simd": "AVX2",
        "caches": [{"level": 3, "bytes": 32 << 20, "instances": 1}],
        "memory_bytes": 64 << 30,
    }
    return {
        "format": 1,
        "provenance": {
            "version": "0.1.0",
            "commit": "0123456789abcdef0123456789abcdef01234567",
            "dirty": False,
            "command": "fairspeed run gemm",
            "started": "2026-01-02T03:04:05Z",
            "seed": 1,
            "build_type": "Release",
            "compilers": {"c++": {"version": "GNU 12.2.0", "flags": "-O3"}},
            "libraries": {"tbb": "2021.8"},
        },
        "machine": {
            "host": "example-host",
            "os": "Linux",
            "cpu": cpu,
            "gpus": [
                {"device": device, "model": "Example GPU", "architecture": "sm_90"} for device in devices
            ],
            "no_gpu_reason": "" if devices else "no card was found",
            "link": {"generation": 5, "width": 16} if devices else None,
            "roofs": {"cpu": {"f32": 1e12, "f64": 5e11, "bandwidth": 1e11}}
            | {device: {"f32": 2e13, "f64": 1e13, "bandwidth": 2e12} for device in devices},
        },
        "measurements": rows,
        "speedups": [],
    }


def results(source=None):
    """Analysed results from a list of rows or a whole document."""
    return Results.analyse(source if isinstance(source, dict) else document(source))


def write(path, source=None):
    """Writes `results(source)`, and returns the path."""
    results(source).write(path)
    return path
