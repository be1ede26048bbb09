"""From other tools' timings, through a mapping, to a results document."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.importing.mapping import Mapping, Rule
from fairspeed.importing.timing import Recording, Timing
from fairspeed.model.records import CPU, RESIDENT, Json, Params
from fairspeed.text.user_files import suggestion

_NAMES_SHOWN = 8


@dataclass(frozen=True)
class _Placed:
    recording: Recording
    timing: Timing
    rule: Rule
    workload: str


@dataclass(frozen=True)
class Conversion:
    document: Json
    left_out: list[str]


def convert(recordings: Sequence[Recording], mapping: Mapping, command: str, started: str) -> Conversion:
    """Without rules, every benchmark is a workload of its own. `started` stands in for a missing date."""
    _check_mapping(mapping, [timing for recording in recordings for timing in recording.timings])
    placed, left_out = [], []
    for recording in recordings:
        for timing in recording.timings:
            if place := _place(timing, mapping):
                placed.append(_Placed(recording, timing, *place))
            else:
                left_out.append(timing.name)
    devices = _gpu_devices([one.timing for one in placed if one.rule.side != CPU], mapping)
    host = next((recording.host for recording in recordings if recording.host), "")

    rows: dict[object, tuple[_Placed, Json]] = {}
    for one in placed:
        device = CPU if one.rule.side == CPU else devices[one.timing.gpu or next(reversed(devices))]
        row = _row(one, mapping, device)
        row["machine"] = "" if one.recording.host == host else one.recording.host
        key = (
            one.workload,
            frozenset(row["params"].items()),
            row["contender"],
            row["threads"],
            row["transfer"],
        )
        if key in rows:
            _add_process(*rows[key], one, row)
        else:
            rows[key] = one, row

    dates = [recording.started for recording in recordings if recording.started]
    provenance = {"version": _core.VERSION, "commit": "", "dirty": False, "seed": 1}
    document = {
        "format": _core.RESULTS_FORMAT,
        "provenance": provenance
        | {"command": command, "started": min(dates, default=started), "compilers": {}, "libraries": {}},
        "machine": _machine(recordings, mapping, devices) | {"host": host},
        "measurements": [row for _, row in rows.values()],
        "speedups": [],
    }
    return Conversion(document, left_out)


def _gpu_devices(timings: list[Timing], mapping: Mapping) -> dict[str, str]:
    """A device for each model. The last is also that of the benchmarks whose tool names no card."""
    models = list(dict.fromkeys(timing.gpu for timing in timings if timing.gpu))
    if len(models) != 1 and not all(timing.gpu for timing in timings):
        models = [*(model for model in models if model != mapping.gpu_model), mapping.gpu_model]
    return {model: f"gpu{index}" if len(models) > 1 else "gpu" for index, model in enumerate(models)}


def _machine(recordings: Sequence[Recording], mapping: Mapping, devices: dict[str, str]) -> Json:
    gpus = {model: fields for recording in recordings for model, fields in recording.gpus.items()}
    cpu = next((recording.cpu for recording in recordings if recording.cpu), {})
    unknown: Json = {"sockets": 1, "cores_usable": 1, "smt": 1, "quota": None, "simd": "", "caches": []}
    return {
        "cpu": unknown | cpu | {"model": mapping.cpu_model},
        "gpus": [
            gpus.get(model, {}) | {"device": name, "model": model or "an unnamed GPU"}
            for model, name in devices.items()
        ],
        "no_gpu_reason": "" if devices else "no imported row is marked as a GPU's",
        "link": None,
        "roofs": {},
    }


def _check_mapping(mapping: Mapping, timings: list[Timing]) -> None:
    """A pattern or name that has no effect is most likely misspelt."""
    for rule in mapping.rules:
        if not any(rule.workload_of(timing) for timing in timings):
            families = list(dict.fromkeys(timing.family for timing in timings))
            shown = ", ".join(families[:_NAMES_SHOWN]) + (", ..." if len(families) > _NAMES_SHOWN else "")
            raise InputError(f"the {rule.side} pattern '{rule.pattern}' matches none of: {shown}")
    known = dict.fromkeys(name for timing in timings for name in timing.arguments)
    for names in mapping.params.values():
        for name in names:
            if name not in known:
                hint = suggestion(name, known) if known else "they have no arguments"
                raise InputError(f"no benchmark has the argument '{name}'; {hint}")


def _place(timing: Timing, mapping: Mapping) -> tuple[Rule, str] | None:
    """The first rule that matches, and the workload."""
    if not mapping.rules:
        rule = Rule(timing.side, "", tier=timing.tier, transfer=timing.transfer)
        return rule, timing.workload or timing.family
    matches = [(rule, workload) for rule in mapping.rules if (workload := rule.workload_of(timing))]
    if len({rule.side for rule, _ in matches}) > 1:
        raise InputError(f"{timing.name} matches both a CPU and a GPU pattern")
    return matches[0] if matches else None


def _split_arguments(timing: Timing, mapping: Mapping) -> tuple[Params, Params]:
    """Those that make the case, and those that tell variants of a contender apart."""
    if not mapping.params:
        return timing.arguments, {}
    renamed = {source: name for name, sources in mapping.params.items() for source in sources}
    params = {renamed[name]: value for name, value in timing.arguments.items() if name in renamed}
    return params, {name: value for name, value in timing.arguments.items() if name not in renamed}


def _row(placed: _Placed, mapping: Mapping, device: str) -> Json:
    timing, rule = placed.timing, placed.rule
    params, variant = _split_arguments(timing, mapping)
    settings = [f"{name}={value}" for name, value in variant.items()]
    name = " ".join(filter(None, [rule.name or timing.family, timing.variant, *settings]))
    seconds = timing.seconds if timing.status == "ok" else []
    kernel = timing.kernel_seconds if seconds and device != CPU else None
    by_bytes = timing.bytes > 0 and not timing.items
    return dict.fromkeys(("median_seconds", "setup_seconds", "rate", "roof_share", "error", "tolerance")) | {
        "workload": placed.workload,
        "params": params,
        "contender": f"{device}/{name}",
        "device": device,
        "tier": rule.tier,
        "arithmetic": "",
        "threads": rule.threads or timing.threads,
        "transfer": rule.transfer,
        "cache": timing.cache,
        "status": timing.status,
        "reason": timing.reason,
        "verified": False,
        "seconds": list(seconds),
        "process_samples": [len(seconds)] if seconds else [],
        # Where the timed region holds the copies, the device's time is not the kernel's.
        "phases": {"upload": 0, "kernel": kernel, "download": 0}
        if kernel and rule.transfer == RESIDENT
        else None,
        "sliced": False,
        "unit": "B/s" if by_bytes else "items/s",
        "work": {"items": timing.items, "flops": 0, "bytes": timing.bytes},
    }


def _add_process(first: _Placed, kept: Json, again: _Placed, row: Json) -> None:
    """The same benchmark in another file is another process of it."""
    if again.recording is first.recording or again.timing.family != first.timing.family:
        both = f"{first.timing.name} and {again.timing.name}"
        raise InputError(f"{both} would both be {row['contender']}; give each a pattern and a name in --map")
    if again.recording.host != first.recording.host:
        hosts = " and ".join(one.recording.host or "an unnamed host" for one in (first, again))
        raise InputError(f"{first.timing.name} ran on {hosts}; import the files one by one, then use compare")
    if kept["status"] == row["status"] == "ok":
        kept["seconds"] += row["seconds"]
        kept["process_samples"] += row["process_samples"]
    elif kept["status"] == "skipped" or row["status"] == "crashed":
        kept.update(row)
