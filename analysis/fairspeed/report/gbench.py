"""Google Benchmark's JSON, for the tools that read it: each sample is a repetition of one iteration."""

import json

from fairspeed.model.records import CPU, Json, Measurement
from fairspeed.model.results import Results
from fairspeed.report.measurements import in_other_arithmetic


def gbench_json(results: Results) -> str:
    families: dict[tuple[str, str], list[Measurement]] = {}
    for row in results.measurements:
        families.setdefault((row.workload, row.contender), []).append(row)
    benchmarks = [
        {"name": _name(row), "family_index": family, "per_family_instance_index": instance} | run
        for family, rows in enumerate(families.values())
        for instance, row in enumerate(rows)
        for run in _runs(row)
    ]
    return json.dumps({"context": _context(results), "benchmarks": benchmarks}, indent=2) + "\n"


def _context(results: Results) -> Json:
    machine, cpu = results.machine, results.machine.cpu
    caches = [
        {
            "type": "Data" if cache.level == 1 else "Unified",
            "level": cache.level,
            "size": cache.bytes,
            "num_sharing": cpu.cores_usable // max(cache.instances, 1),
        }
        for cache in cpu.caches
    ]
    return {
        "date": results.provenance.started.replace("Z", "+00:00"),
        "host_name": machine.host,
        "executable": "fairspeed",
        "num_cpus": cpu.cores_usable,
        "caches": caches,
        "library_build_type": "debug" if results.provenance.build_type == "Debug" else "release",
        "json_schema_version": 1,
        "fairspeed_version": results.provenance.version,
        "cpu_model": cpu.model,
        "gpu_model": ", ".join(gpu.model for gpu in machine.gpus),
    }


def _name(row: Measurement) -> str:
    """As fairspeed-bench names the row."""
    params = (f"{name}:{value}" for name, value in row.params.items())
    mode = f"cpu_threads:{row.threads}" if row.device == CPU else row.transfer
    return "/".join([row.workload, *params, row.contender, mode])


def _timing(row: Measurement, seconds: float) -> Json:
    # There is one clock, the wall's, but the tools require both fields.
    timing: Json = {"real_time": seconds * 1e9, "cpu_time": seconds * 1e9, "time_unit": "ns"}
    counts = {"items": row.work.items, "bytes": row.work.bytes, "flops": row.work.flops}
    timing |= {f"{name}_per_second": count / seconds for name, count in counts.items() if count and seconds}
    labels = {
        "sliced": row.sliced,
        "ran once": row.ran_once,
        "unverified": not row.verified,
        row.fault: bool(row.fault),
        row.arithmetic: in_other_arithmetic(row),
    }
    label = ", ".join(name for name, applies in labels.items() if applies)
    return timing | {"label": label} if label else timing


def _runs(row: Measurement) -> list[Json]:
    count = len(row.seconds)
    # Google Benchmark's threads each run the whole benchmark, so a parallel kernel is still one.
    run = {"run_name": _name(row), "run_type": "iteration", "repetitions": max(count, 1), "threads": 1}
    if row.median_seconds is None:
        flag, message = ("error_occurred", "error_message") if row.failed else ("skipped", "skip_message")
        untimed = {"repetition_index": 0, "iterations": 0, flag: True, message: f"{row.status}: {row.reason}"}
        return [run | untimed | _timing(row, 0)]
    runs = [
        run | {"repetition_index": index, "iterations": 1} | _timing(row, seconds)
        for index, seconds in enumerate(row.seconds)
    ]
    median = {
        "name": f"{_name(row)}_median",
        "run_type": "aggregate",
        "aggregate_name": "median",
        "aggregate_unit": "time",
        "iterations": count,
    }
    return [*runs, run | median | _timing(row, row.median_seconds)] if count > 1 else runs
