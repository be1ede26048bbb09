"""Pairs a run with the link survey of its own machine."""

from collections.abc import Sequence
from datetime import UTC, datetime

from fairspeed.errors import InputError
from fairspeed.model.records import CPU
from fairspeed.model.results import Results
from fairspeed.text.wording import link


def _identity(results: Results, device: str) -> dict[str, object]:
    machine = results.machine
    return {
        "host": machine.host,
        "CPU": machine.model(CPU),
        "CPU count": machine.cpu.cores_online,
        "set of caches": [(cache.level, cache.bytes) for cache in machine.cpu.caches],
        "GPU": machine.model(device),
        "GPU id": [gpu.id for gpu in machine.gpus if gpu.device == device],
        "link": link(machine),
    }


def _differences(run: Results, other: Results, device: str) -> list[str]:
    ours, theirs = _identity(run, device), _identity(other, device)
    return [
        f"{name} {theirs[name] or 'unknown'} against {value or 'unknown'}"
        if isinstance(value, str)
        else f"another {name}"
        for name, value in ours.items()
        if value != theirs[name]
    ]


def _started(results: Results) -> float:
    try:
        return datetime.fromisoformat(results.provenance.started).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return 0


def survey_for(run: Results, files: Sequence[Results]) -> Results | None:
    """The file whose survey is of the run's machine and nearest to it in time; None if none has a survey.

    Raises InputError if all are of other machines.
    """
    surveys = {file: _differences(run, file, file.transfers.device) for file in files if file.transfers}
    if not surveys:
        return None
    same = [file for file, differences in surveys.items() if not differences]
    if not same:
        file, differences = min(surveys.items(), key=lambda entry: len(entry[1]))
        raise InputError(
            f"{file.source} is from another machine than {run.source} ({'; '.join(differences)}); "
            "leave it out, or run fairspeed transfer on the run's machine"
        )
    return min(same, key=lambda file: abs(_started(file) - _started(run)))
