"""Measuring the case that a claim needs, unless an earlier call did."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from fairspeed import _core
from fairspeed.claims.claim import Claim
from fairspeed.claims.method import thread_counts
from fairspeed.claims.own_method import run_method, stored_run, with_run
from fairspeed.harness import program
from fairspeed.model.records import Machine
from fairspeed.model.results import Results
from fairspeed.text.terminal import hardware


@dataclass(frozen=True)
class Bench:
    """This machine, the options for `run`, the folder that keeps its files, and the Python for methods."""

    machine: Machine
    options: list[str]
    folder: Path
    python: str

    def measure(self, claim: Claim, parameters: list[str]) -> Results:
        """`parameters` are the names that the claim's workload has. Raises InputError or MethodError."""
        case = dict(claim.case)
        if claim.precision in ("f32", "f64") and "dtype" in parameters:
            case.setdefault("dtype", claim.precision)
        usable = self.machine.cpu.cores_usable
        threads = ",".join(map(str, [usable] if claim.method else thread_counts(claim, usable)))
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
        kept = Results.read(path) if path.exists() else None
        # A user's method may have changed since. It runs first, since it may lack a library.
        done = claim.method is None or (claim.shipped and kept and stored_run(claim, kept))
        run = None if done else run_method(claim, self.python)
        if not (kept and kept.provenance.complete):
            kept = program.run([*arguments, *["--resume"] * bool(kept)], path)
        if run is None:
            return kept
        with_run(kept, run).write(path)
        return Results.read(path)
