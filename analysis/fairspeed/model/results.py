"""A results file, case by case. Best rows, ladders, means and the audit all come from the C++ library."""

import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fairspeed import _core
from fairspeed.model.decoding import decode
from fairspeed.model.fields import AuditWarning, MethodRun, ProgramLadder, Programs, Provenance, Speedup
from fairspeed.model.records import CPU, RESIDENT, Json, Machine, Measurement, Params
from fairspeed.model.transfers import Transfers


@dataclass(frozen=True)
class Rung:
    """One time over another."""

    factor: float
    sliced: bool
    ran_once: bool
    qualified: bool

    @property
    def rough(self) -> bool:
        """One of the times was scaled up from a slice, or taken only once."""
        return self.sliced or self.ran_once


def _rungs(fields: Json, *names: str) -> Json:
    return {name: fields[name] and decode(Rung, fields[name]) for name in names}


@dataclass(frozen=True)
class Ladder:
    """One case on one GPU device, or with `device` empty where no GPU ran.

    A rung is None when a row that it needs is missing. Those present multiply out:
    `cpu_gain = cores * tuning`, `naive = cpu_gain * resident` and `resident = copies * included[0]`.
    """

    device: str
    naive: Rung | None
    cores: Rung | None
    threads: int
    tuning: Rung | None
    cpu_gain: Rung | None
    resident: Speedup | None
    copies: Rung | None
    included: list[Speedup]
    first_call: Rung | None
    first_call_cpu: str
    first_call_gpu: str

    @classmethod
    def of(cls, fields: Json, speedups: Iterable[Speedup]) -> Self:
        by_mode = {speedup.transfer: speedup for speedup in speedups if speedup.device == fields["device"]}
        included = [by_mode[mode] for mode in fields["included"]]
        rungs = _rungs(fields, "naive", "cores", "tuning", "cpu_gain", "copies", "first_call")
        typed: Json = {"resident": by_mode.get(RESIDENT), "included": included}
        return cls(**fields | rungs | typed)


@dataclass(frozen=True, eq=False)
class Case:
    """`key` is equal for the same workload and values in any file. `title` is as "sort n=2^26 dist=few"."""

    workload: str
    params: Params
    key: str
    title: str
    rows: list[Measurement]
    speedups: list[Speedup]
    ladders: list[Ladder]

    def side(self, device: str = CPU, transfer: str = RESIDENT) -> list[Measurement]:
        """The rows of one device in one transfer mode, whatever their status."""
        return [row for row in self.rows if row.device == device and row.transfer == transfer]

    def speedup(self, device: str, transfer: str = RESIDENT) -> Speedup | None:
        return next((one for one in self.speedups if (one.device, one.transfer) == (device, transfer)), None)

    def ladder(self, device: str) -> Ladder | None:
        """None if the device did not run this case."""
        return next((ladder for ladder in self.ladders if ladder.device == device), None)


@dataclass(frozen=True)
class Means:
    """Geometric means, all over the same cases. `by_transfer` is empty when no case is left."""

    workloads: list[str]
    cases: int
    by_transfer: dict[str, float]
    naive: Rung | None
    cores: Rung | None
    first_call: Rung | None
    left_out: list[tuple[Case, str]]


def results_files(paths: Iterable[Path]) -> list[Path]:
    """A study's folder stands for the results files in it."""
    return [file for path in paths for file in _core.results_files_at(path)]


class Results:
    """One results file, which does not change. To alter one, edit `to_dict()` and `analyse` that."""

    def __init__(self, loaded: _core.Loaded, source: str) -> None:
        self._loaded = loaded
        self.source = source
        document = self.to_dict()
        self.provenance = decode(Provenance, document["provenance"])
        self.machine = decode(Machine, document["machine"])
        self.measurements = decode(list[Measurement], document["measurements"])
        for row, fault in zip(self.measurements, loaded.faults(), strict=True):
            vars(row)["fault"] = fault
        self.speedups = decode(list[Speedup], document["speedups"])
        self.transfers = decode(Transfers, document["transfers"]) if document["transfers"] else None
        self.programs = decode(Programs, document["programs"]) if document["programs"] else None
        self.methods = decode(list[MethodRun], document["methods"])
        self.cases = [self._case(fields) for fields in loaded.cases()]
        self._row_index = {row: index for index, row in enumerate(self.measurements)}
        self._case_index = {case.key: index for index, case in enumerate(self.cases)}

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Keeps the stored speedups. Raises InputError."""
        return cls(_core.read(path), str(path))

    @classmethod
    def analyse(cls, document: Json, source: str = "results") -> Self:
        """Checks a document in the file's format, and derives its medians, rates, speedups and audit afresh.

        The derived fields must be there, but may be None or empty. InputError's message starts with `source`.
        """
        return cls(_core.analyse(json.dumps(document), source), source)

    @property
    def only_transfers(self) -> bool:
        """It is a survey of the link, with no run."""
        return bool(self.transfers) and not self.measurements

    def write(self, path: str | Path, *, overwrite: bool = True) -> None:
        """Replaces the file atomically, creating its folders.

        Raises InputError, also while a run is writing that file.
        """
        with closing(_core.Writer(path, overwrite)) as writer:
            writer.write(self._loaded)

    def append_to(self, writer: _core.Writer) -> None:
        """Adds these results, which are of one case, to a run's file."""
        writer.add(self._loaded)

    def to_json(self) -> str:
        """The text of the file."""
        return self._loaded.json()

    def to_dict(self, *, unknown: bool = True) -> Json:
        """A fresh copy of the file's contents, with every optional field, and any that are `unknown` here."""
        document: Json = json.loads(self.to_json() if unknown else self._loaded.known_json())
        return document

    def case(self, key: str) -> Case | None:
        return self.cases[self._case_index[key]] if key in self._case_index else None

    def program_ladders(self) -> list[tuple[Case, ProgramLadder]]:
        """Empty unless the results are from `fairspeed programs`."""
        return [
            (case, ladder)
            for ladder in (self.programs.ladders if self.programs else ())
            for case in self.cases
            if (case.workload, case.params) == (ladder.workload, ladder.params)
        ]

    def gpu_devices(self) -> list[str]:
        """Those with a row that was not skipped."""
        return self._loaded.gpu_devices()

    def transfer_modes(self, device: str) -> list[str]:
        """Resident, pinned and pageable first."""
        return self._loaded.transfer_modes(device)

    def best_row(self, rows: Iterable[Measurement]) -> Measurement | None:
        """The one of these rows of this file that would set a speedup; None if none has a comparable time."""
        best = self._loaded.best_row([self._row_index[row] for row in rows])
        return None if best is None else self.measurements[best]

    def means(
        self, device: str, cases: Sequence[Case] | None = None, transfers: Sequence[str] | None = None
    ) -> Means:
        """Over those of `cases` with a qualified speedup in each of `transfers`. Both default to all."""
        fields = self._loaded.means(
            [self._case_index[case.key] for case in (self.cases if cases is None else cases)],
            device,
            self.transfer_modes(device) if transfers is None else transfers,
        )
        fields["left_out"] = [(self.case(key), reason) for key, reason in fields["left_out"]]
        return Means(**fields | _rungs(fields, "naive", "cores", "first_call"))

    def audit_machine(self) -> list[AuditWarning]:
        """The warnings that hold for every row of this build on this machine."""
        return decode(list[AuditWarning], self._loaded.audit_machine())

    def audit_case(self, case: Case) -> list[AuditWarning]:
        """Every warning about a case, each once."""
        return decode(list[AuditWarning], self._loaded.audit_case(self._case_index[case.key]))

    def audit_row(self, row: Measurement) -> list[AuditWarning]:
        """The warnings about one row by itself."""
        return decode(list[AuditWarning], self._loaded.audit_row(self._row_index[row]))

    def headline_notes(self, device: str) -> list[str]:
        """Sentences for beside a device's speedups: roofs, preset, a busy CPU, and what unqualifies."""
        return self._loaded.headline_notes(device)

    def render(self) -> str:
        """What `fairspeed show` prints."""
        return self._loaded.render()

    def render_summary(self) -> str:
        return self._loaded.render_summary()

    def render_machine(self) -> str:
        return self._loaded.render_machine()

    def render_roofs(self, device: str, of_one_thread: bool = False) -> str:
        """On one line, with their units."""
        return self._loaded.render_roofs(device, of_one_thread)

    def _case(self, fields: Json) -> Case:
        rows = [self.measurements[index] for index in fields["rows"]]
        speedups = [self.speedups[index] for index in fields["speedups"]]
        ladders = [Ladder.of(ladder, speedups) for ladder in fields["ladders"]]
        first = rows[0] if rows else speedups[0]
        return Case(first.workload, first.params, fields["key"], fields["title"], rows, speedups, ladders)
