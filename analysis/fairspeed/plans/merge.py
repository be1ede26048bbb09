"""Joins shards into one results file for each kind of node. A row keeps the samples of its one process."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.model.edited import as_stored
from fairspeed.model.records import Json
from fairspeed.model.results import Results
from fairspeed.model.sweeps import grouped
from fairspeed.plans.progress import Progress, read_document
from fairspeed.plans.work import CaseKey, case_key
from fairspeed.text.terminal import hardware

_MOST_HOSTS = 4


def merge(progresses: list[Progress], study: Path) -> None:
    """Rewrites the study's files from the shards. Raises InputError rather than lose a case in one."""
    kinds = {progress.work.name: list(_joined(progress)) for progress in progresses}
    for progress in progresses:
        work, documents = progress.work, kinds[progress.work.name]
        if work.cpu_side and work.target:
            pairs = (_paired(cpu, gpu, work.target.name) for gpu in documents for cpu in kinds[work.cpu_side])
            files = [Results.analyse(pair) for pair in pairs if pair["measurements"]]
        else:
            files = [as_stored(document) for document in documents]
        _replace(progress, files, study)


def _replace(progress: Progress, files: list[Results], study: Path) -> None:
    name = progress.work.name
    earlier = [*study.glob(f"{name}.json"), *study.glob(f"{name}.[0-9]*.json")]
    kept = {case_key(vars(case)) for results in files for case in results.cases}
    for path in earlier:
        if not files or not {case_key(row) for row in read_document(path)["measurements"]} <= kept:
            raise InputError(
                f"{path} holds results that the shards in {study / 'jobs'} lack; "
                "move it to measure them again, or choose another --out"
            )
    paths = [study / f"{name}{f'.{place + 1}' * bool(place)}.json" for place in range(len(files))]
    _core.write_files([(path, one.to_json().encode()) for path, one in zip(paths, files, strict=True)])
    for path in set(earlier) - set(paths):
        path.unlink()
    if len(files) > 1:
        each = (
            f"{path.name} ({hardware(results.machine)}, on {results.machine.host})"
            for path, results in zip(paths, files, strict=True)
        )
        progress.notes.append(f"The nodes or builds of {name} differ, and stay apart: {'; '.join(each)}.")


def _build(shard: Json) -> list[object]:
    provenance = shard["provenance"]
    plugins = [entry for entry in provenance["libraries"].items() if entry[0].startswith("plugin ")]
    return [
        plugins,
        *(provenance[name] for name in ("version", "commit", "dirty", "build_type", "compilers")),
    ]


def _kind(shard: Json) -> str:
    """Equal for nodes that are alike. Those still differ in their names, and a little in their memory."""
    machine = shard["machine"]
    cpu = machine["cpu"] | {"cpus": None, "memory_bytes": None}
    gpus = [gpu | {"id": None} for gpu in machine["gpus"]]
    return json.dumps([cpu, gpus, machine["link"], _build(shard)])


def _joined(progress: Progress) -> Iterator[Json]:
    """In the plan's order. A case that two shards have, as when a lost node comes back, is taken once."""
    work = progress.work
    numbers = {case.key: case.number for case in work.cases}
    source: dict[CaseKey, Json] = {}
    for shard in progress.documents:
        for row in shard["measurements"]:
            source.setdefault(case_key(row), shard)
    used = {id(shard) for shard in source.values()}
    useful = [shard for shard in progress.documents if id(shard) in used] or [
        shard for shard in progress.documents[:1] if shard["transfers"]
    ]
    for shards in grouped(useful, _kind).values():
        hosts = sorted({shard["machine"]["host"] for shard in shards})
        more = f" and {len(hosts) - _MOST_HOSTS} more" * (len(hosts) > _MOST_HOSTS)
        joined = shards[0] | {
            "provenance": _provenance(shards)
            | {
                "command": shlex.join(["fairspeed", *work.arguments]),
                "complete": len(progress.done) == len(work.cases),
            },
            "machine": shards[0]["machine"] | {"host": ", ".join(hosts[:_MOST_HOSTS]) + more},
        }
        for name in ("measurements", "speedups"):
            entries = (one for shard in shards for one in shard[name] if source.get(case_key(one)) is shard)
            joined[name] = sorted(entries, key=lambda one: numbers[case_key(one)])
        yield joined


def _provenance(documents: list[Json]) -> Json:
    each = [document["provenance"] for document in documents]
    first: Json = each[0]
    return first | {
        "started": min(one["started"] for one in each),
        "elapsed_seconds": sum(one["elapsed_seconds"] for one in each),
        "libraries": {name: version for one in each for name, version in one["libraries"].items()},
        "complete": all(one["complete"] for one in each),
    }


def _paired(cpu: Json, gpu: Json, target: str) -> Json:
    """The cases that both sides have. The file is the CPU node's, and each GPU row names its own."""
    label = f"{target} ({gpu['machine']['host']})"
    warnings = [{"code": "different-builds", "message": "the two sides were measured with different builds"}]
    warnings *= _build(cpu) != _build(gpu)
    own = grouped((row for row in cpu["measurements"] if row["device"] == "cpu"), case_key)
    rows = []
    for key, theirs in grouped(gpu["measurements"], case_key).items():
        if key in own:
            rows += own[key]
            rows += [row | {"machine": label, "warnings": row["warnings"] + warnings} for row in theirs]
    roofs = gpu["machine"]["roofs"] | {"cpu": cpu["machine"]["roofs"].get("cpu", {})}
    machine = gpu["machine"] | {name: cpu["machine"][name] for name in ("host", "os", "cpu")}
    return cpu | {
        "provenance": _provenance([cpu, gpu]),
        "machine": machine | {"roofs": roofs},
        "measurements": rows,
        "speedups": [],
    }
