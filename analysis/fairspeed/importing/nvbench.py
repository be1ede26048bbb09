"""nvbench's JSON, which has a mean for each state. The host's clock is used, as it is for every speedup."""

from fairspeed.importing.timing import Recording, Timing, amount, argument_value, tell_apart
from fairspeed.model.records import Json

_FORMAT = 1


def read_nvbench(document: Json) -> Recording:
    version = document.get("meta", {}).get("version", {}).get("json", {}).get("major", 0)
    if int(version) != _FORMAT:
        raise ValueError(f"it has nvbench's JSON format {version}, and this version reads format {_FORMAT}")
    devices = document.get("devices") or []
    models = [str(device["name"] or "an unnamed GPU") for device in devices]
    names = {
        device["id"]: model if models.count(model) == 1 else f"{model} #{device['id']}"
        for device, model in zip(devices, models, strict=True)
    }
    gpus = {
        names[device["id"]]: {
            "id": device["id"],
            "architecture": f"sm_{device['sm_version'] // 10}" if "sm_version" in device else "",
            "multiprocessors": device.get("number_of_sms"),
            "cache_bytes": device.get("l2_cache_size"),
            "memory_bytes": device.get("global_memory_size"),
        }
        for device in devices
    }
    benchmarks = [
        [_timing(str(one["name"]), state, names.get(state.get("device"))) for state in one["states"] or ()]
        for one in document["benchmarks"]
    ]
    tell_apart([(timings, "") for timings in benchmarks])
    return Recording("nvbench", [timing for timings in benchmarks for timing in timings], gpus=gpus)


def _timing(family: str, state: Json, gpu: str | None) -> Timing:
    arguments = {
        axis["name"]: str(axis["value"]) if axis["type"] == "string" else argument_value(str(axis["value"]))
        for axis in state.get("axis_values") or ()
    }
    timing = Timing(f"{family} {state['name']}", family, arguments, "cold", gpu=gpu)
    values = {
        summary["tag"]: datum["value"]
        for summary in state.get("summaries") or ()
        for datum in summary.get("data") or ()
        if datum["name"] == "value"
    }
    if state.get("is_skipped"):
        timing.status, timing.reason = "skipped", str(state.get("skip_reason", ""))
    elif "nv/cold/time/cpu/mean" in values:
        timing.kernel_seconds = float(values["nv/cold/time/gpu/mean"])
        timing.add(float(values["nv/cold/time/cpu/mean"]))
        _add_work(timing, values, "nv/cold", timing.kernel_seconds)
    elif "nv/cpu_only/time/cpu/mean" in values:
        timing.gpu, timing.cache = None, "warm"
        timing.add(seconds := float(values["nv/cpu_only/time/cpu/mean"]))
        _add_work(timing, values, "nv/cpu_only", seconds)
    else:
        timing.status, timing.reason = "skipped", "nvbench recorded no time by the host's clock"
    return timing


def _add_work(timing: Timing, values: Json, prefix: str, seconds: float) -> None:
    timing.items = amount(values.get(f"{prefix}/bw/item_rate"), seconds)
    timing.bytes = amount(values.get(f"{prefix}/bw/global/bytes_per_second"), seconds)
