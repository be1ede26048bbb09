"""An invented link, with a survey of it and runs over it. None of this was measured."""

import made_up

MIB = 1 << 20
LATENCY = 1e-5
RATES = {
    "bare": 50e9,
    "pinned": 50e9,
    "pageable": 6e9,
    "staged": 40e9,
    "registered": 49e9,
    "write-combined": 48e9,
    "mapped": 45e9,
}
# Two directions at once each get this share of their rate.
DUPLEX = 0.8
SLICE = 2 * MIB
# Between one slice's upload and the next.
GAP = 5e-6


def copy_seconds(method, size):
    """No one bandwidth fits pageable memory, whose first 4 MiB go three times as fast."""
    fast = min(size, 4 * MIB) if method == "pageable" else 0
    latency = {"mapped": LATENCY / 2, "staged": 2 * LATENCY}.get(method, LATENCY)
    return latency + (size - fast * 2 / 3) / RATES[method]


def point(method, direction, size, time, chunk_bytes=0, streams=1):
    return {
        "method": method,
        "direction": direction,
        "bytes": size,
        "chunk_bytes": chunk_bytes,
        "streams": streams,
        "seconds": made_up.samples_around(time),
        "median_seconds": time,
    }


def survey():
    """A whole file. Its sweep over chunks finds a way to stage 64 MiB that beats everything else."""
    sizes = [4**power for power in range(1, 16)]
    points = [
        point(method, direction, size, copy_seconds(method, size / share))
        for method in RATES
        for direction, share in {"upload": 1, "download": 1, "both": DUPLEX}.items()
        for size in sizes
    ]
    points += [
        point("pinned", direction, 256 * MIB, 256 * MIB * (GAP / chunk + 1 / share / RATES["pinned"]), chunk)
        for direction, share in {"upload": 1, "download": 1, "both": DUPLEX}.items()
        for chunk in (MIB // 16, MIB, 16 * MIB)
    ]
    points.append(point("staged", "upload", 64 * MIB, 64 * MIB / 52e9, 4 * MIB, 8))
    transfers = {
        "device": "cuda",
        "points": points,
        "pinning": [
            {"method": method, "bytes": size, "seconds": 1e-4 + size / rate}
            for method, rate in {"pinned": 2e9, "registered": 8e9}.items()
            for size in sizes[5:]
        ],
        "fits": [
            {"method": method, "direction": direction, "latency_seconds": LATENCY, "bandwidth": rate}
            for method, rate in RATES.items()
            for direction in ("upload", "download")
        ],
    }
    document = made_up.document() | {"measurements": [], "transfers": transfers}
    document["provenance"]["command"] = "fairspeed transfer"
    return document


def pipeline_seconds(up, kernel, down, slices):
    """Steps through three stages, in which a slice waits for its own last stage and for the slice before."""
    stages = [up / RATES["pinned"] / slices, kernel / slices, down / RATES["pinned"] / slices]
    # The slower direction is held back for as long as the other is busy.
    stages[0] += stages[2] * (1 / DUPLEX - 1) * (slices - 1) / slices
    stages[0] += GAP * (slices - 1) / slices
    free = [LATENCY] * 3
    for _ in range(slices):
        for stage, time in enumerate(stages):
            free[stage] = max(free[stage], free[stage - 1] if stage else 0) + time
    return free[-1] + LATENCY


def saxpy(n, modes=("pinned", "pageable", "staged", "overlapped"), **fields):
    """Per element: 8 bytes up in two buffers, 4 down, 1 ns on the CPU and 0.01 ns on the GPU."""
    up, down, kernel = 8 * n, 4 * n, 1e-5 + 1e-11 * n
    work = {"items": n, "flops": 2 * n, "bytes": 12 * n, "upload_bytes": up, "download_bytes": down}
    fields = {"workload": "saxpy", "params": {"n": n}, "work": work} | fields
    rows = [made_up.row("cpu/tuned", 1e-9 * n, **fields), made_up.row("cuda/tuned", kernel, **fields)]
    for mode in modes:
        if mode == "overlapped":
            slices = max(1, min(32, up // SLICE))
            # The launch happens during the first upload.
            time = pipeline_seconds(up, kernel - LATENCY, down, slices)
            own = {"overlap": {"slices": slices, "bare_seconds": time / 1.1}}
        else:
            upload = copy_seconds(mode, up) if mode == "pinned" else 2 * copy_seconds(mode, up / 2)
            phases = {"upload": upload, "kernel": kernel, "download": copy_seconds(mode, down)}
            time, own = sum(phases.values()), {"phases": phases}
        rows.append(made_up.row("cuda/tuned", time, mode, **fields | own))
    return rows


def sweep(powers=range(11, 29, 2), **options):
    return [row for power in powers for row in saxpy(2**power, **options)]


def with_energy(rows, cpu_watts=100, gpu_watts=300, **fields):
    """None stands for a missing counter."""

    def energy(row):
        time = sorted(row["seconds"])[len(row["seconds"]) // 2]
        return {
            "cpu_joules": cpu_watts and cpu_watts * time,
            "gpu_joules": None if row["device"] == "cpu" else gpu_watts * time,
            "estimated": False,
            "window_seconds": 1,
            "calls": 100,
        } | fields

    clocks = {"sm_mhz": 1900, "temperature": 55}
    return [
        row | {"energy": energy(row), "clocks": None if row["device"] == "cpu" else clocks} for row in rows
    ]
