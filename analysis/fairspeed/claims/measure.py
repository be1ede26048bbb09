"""Measuring the case that a claim needs, unless an earlier call did."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from fairspeed import _core
from fairspeed.claims.claim import Claim
from fairspeed.claims.method import thread_counts
from fairspeed.harness import program
from fairspeed.model.records import Machine
from fairspeed.model.results import Results
from fairspeed.text.terminal import hardware


@dataclass(frozen=True)
class Bench:
    """This machine, the options for `run`, and the folder that keeps its files."""

    machine: Machine
    options: list[str]
    folder: Path

    def measure(self, claim: Claim, parameters: list[str]) -> Results:
        """`parameters` are the names that the claim's workload has."""
        case = dict(claim.case)
        if claim.precision in ("f32", "f64") and "dtype" in parameters:
            case.setdefault("dtype", claim.precision)
        threads = ",".join(map(str, thread_counts(claim, self.machine.cpu.cores_usable)))
        settings = [f"--set={name}={value}" for name, value in sorted(case.items())]
        arguments = [str(claim.workload), *settings, f"--threads={threads}", *self.options, "--require-gpu"]
        if claim.plugin:
            arguments.append(f"--plugin={claim.plugin}")

        digest = hashlib.sha256(ascii([arguments, _core.VERSION, hardware(self.machine)]).encode())
        if claim.plugin:
            digest.update(Path(claim.plugin).read_bytes())
        path = (
            self.folder / f"{re.sub(r'[^A-Za-z0-9]', '-', str(claim.workload))}-{digest.hexdigest()[:8]}.json"
        )
        if not path.exists():
            return program.run(arguments, path)
        kept = Results.read(path)
        return kept if kept.provenance.complete else program.run([*arguments, "--resume"], path)
