"""Google Benchmark's JSON. Times are `real_time`, since `cpu_time` misses other threads and the GPU."""

import re
from collections import Counter
from datetime import UTC, datetime
from itertools import filterfalse

from fairspeed.importing.timing import Recording, Timing, amount, argument_value, tell_apart
from fairspeed.model.records import Json, Params

_UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
_OPTION = re.compile(
    r"(real|manual|process)_time|(min_time|min_warmup_time|iterations|repeats|(cpu_)?threads):.*"
)
_ARGUMENT = re.compile(r"(?:(?P<name>[^:]+):)?(?P<value>-?[0-9]+)")
# Files from before version 1.5 mark an aggregate by its name alone, or do not say which it is.
_OLD_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|BigO|RMS)")


def read_gbench(document: Json) -> Recording:
    timings = []
    benchmarks: dict[tuple[str, object, str], list[Timing]] = {}
    for (name, registration), kinds in _runs(document["benchmarks"]).items():
        # With --benchmark_report_aggregates_only, the median is all there is.
        if repetitions := kinds.get("") or kinds.get("median") or kinds.get("mean"):
            timings.append(timing := _timing(name, repetitions))
            benchmarks.setdefault((timing.family, registration, _settings(name)), []).append(timing)
    tell_apart([(members, settings) for (*_, settings), members in benchmarks.items()])
    context = document.get("context", {})
    caches = [
        {"level": cache["level"], "bytes": cache["size"]}
        for cache in context.get("caches", [])
        if cache["type"] != "Instruction"
    ]
    return Recording(
        tool="Google Benchmark",
        timings=timings,
        host=str(context.get("host_name", "")),
        started=_utc(str(context.get("date", ""))),
        cpu={"cores_usable": int(context.get("num_cpus", 1)), "caches": caches},
    )


def _runs(entries: list[Json]) -> dict[tuple[str, object], dict[str, list[Json]]]:
    """The entries by name, by registration, and by aggregate. The tool lets two benchmarks have one name."""
    runs: dict[tuple[str, object], dict[str, list[Json]]] = {}
    starts: Counter[str] = Counter()
    latest: dict[str, object] = {}
    for entry in entries:
        name, aggregate = _run_name(entry)
        # Without a family_index, a second benchmark shows only in repetitions that start again.
        starts[name] += not aggregate and entry.get("repetition_index") == 0
        inferred = latest.get(name, starts[name]) if aggregate else starts[name]
        latest[name] = entry.get("family_index", inferred)
        runs.setdefault((name, latest[name]), {}).setdefault(aggregate, []).append(entry)
    return runs


def _run_name(entry: Json) -> tuple[str, str]:
    """The benchmark's name, and the aggregate's, which is empty for a repetition."""
    if "run_type" not in entry and (old := _OLD_AGGREGATE.fullmatch(entry["name"])):
        return old[1], old[2]
    if entry.get("run_type") != "aggregate":
        return str(entry.get("run_name") or entry["name"]), ""
    name, _, suffix = str(entry.get("name", "")).rpartition("_")
    return str(entry.get("run_name") or name), entry.get("aggregate_name") or suffix or "unnamed"


def _settings(name: str) -> str:
    """Such as the clock. Threads are left out, since a row has its own count of them."""
    return "/".join(
        part for part in name.split("/")[1:] if _OPTION.fullmatch(part) and "threads:" not in part
    )


def _timing(name: str, repetitions: list[Json]) -> Timing:
    family, *parts = name.split("/")
    arguments: Params = {}
    for part in filterfalse(_OPTION.fullmatch, parts):
        if argument := _ARGUMENT.fullmatch(part):
            key = argument["name"] or f"arg{len(arguments) + 1}"
            while key in arguments:
                key += f"_{len(arguments) + 1}"
            arguments[key] = argument_value(argument["value"])
        else:
            family += f"/{part}"
    threads = re.search(r"/(?:cpu_)?threads:([0-9]{1,9})", name)
    timing = Timing(name, family, arguments, "warm", threads=int(threads[1]) if threads else 1)
    for entry in repetitions:
        if entry.get("error_occurred"):
            timing.status, timing.reason = "crashed", str(entry.get("error_message", "it reported an error"))
        elif entry.get("skipped"):
            timing.status, timing.reason = "skipped", str(entry.get("skip_message", ""))
        else:
            _add_repetition(timing, entry, by_wall_clock="real_time" in parts or "manual_time" in parts)
    return timing


def _add_repetition(timing: Timing, entry: Json, *, by_wall_clock: bool) -> None:
    unit = entry.get("time_unit", "ns")
    if unit not in _UNITS:
        raise ValueError(f"{timing.name} has the time unit '{unit}', not one of {', '.join(_UNITS)}")
    try:
        timing.add(float(entry["real_time"]) * _UNITS[unit])
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{timing.name} has no number as its real_time") from None
    # The tool's rates are over the clock that the benchmark chose, by default the CPU time.
    seconds = float(entry.get("real_time" if by_wall_clock else "cpu_time", 0)) * _UNITS[unit]
    timing.items = amount(entry.get("items_per_second"), seconds)
    timing.bytes = amount(entry.get("bytes_per_second"), seconds)


def _utc(date: str) -> str:
    """A date without a zone is taken as UTC. One in a local format is dropped."""
    try:
        moment = datetime.fromisoformat(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except ValueError:
        return ""
