"""An experiment on programs, checked before anything runs."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from fairspeed.errors import InputError
from fairspeed.model.fields import ProgramExperiment
from fairspeed.programs import printed
from fairspeed.programs.cases import OUT, THREADS, Point, sweep
from fairspeed.programs.command import Command, check_places, places

DEFAULT_BUDGET = 10.0
DEFAULT_TIMEOUT = 300.0
MOST_THREADS = 1024

THREAD_VARIABLES = tuple(
    f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "RAYON", "JULIA")
)
# It holds OpenBLAS to an older CPU's kernels.
_HANDICAP = "OPENBLAS_CORETYPE"
_MOST_SECONDS = 1e6


@dataclass(frozen=True)
class Plan:
    """`cpu` and `gpu` have each side's commands by the names of their rows."""

    experiment: ProgramExperiment
    cpu: dict[str, Command]
    gpu: dict[str, Command]
    points: list[Point]
    timer: re.Pattern[str] | None
    same: list[re.Pattern[str]]

    @classmethod
    def of(cls, experiment: ProgramExperiment) -> Self:
        """Raises InputError."""
        _check_values(experiment)
        timer = printed.pattern(experiment.timer, "--timer") if experiment.timer else None
        if timer and not timer.groups:
            raise InputError(r"--timer needs a group around the number, as in 'time: (\S+) (ms)'")
        same = [printed.pattern(text, "--same") for text in experiment.same]
        cpu, gpu = _named(experiment.cpu), _named(experiment.gpu)
        plan = cls(experiment, cpu, gpu, sweep(experiment.settings), timer, same)
        plan._check_commands()
        return plan

    @property
    def name(self) -> str:
        """Unless one is given, the words that the programs' names share: heat, for heat_omp and heat_cuda."""
        commands = *self.cpu.values(), *self.gpu.values()
        first, *others = (re.findall(r"[^\W_]+", PurePath(command.name).stem) for command in commands)
        shared = [word for word in first if all(word in other for other in others)]
        return self.experiment.name or "_".join(shared) or "programs"

    @property
    def checks_answers(self) -> bool:
        return bool(self.same or self.experiment.same_files)

    def _check_commands(self) -> None:
        commands = [*self.cpu.values(), *self.gpu.values()]
        words = [word for command in commands for word in command.words]
        names = self.points[0].words
        for word in (*words, *self.experiment.same_files):
            check_places(word, {*names, THREADS, OUT})
        used = set().union(*map(places, words))
        if unused := next((name for name in names if name not in used), None):
            raise InputError(f"--set {unused} would change nothing, since no command has {{{unused}}}")
        if OUT not in used and any(OUT in places(path) for path in self.experiment.same_files):
            raise InputError("--same-file names {out}, but no command is told of that folder")
        for command in commands:
            if not places(command.words[0]) & {THREADS, OUT}:
                for point in self.points if places(command.words[0]) else self.points[:1]:
                    command.check_runnable(point.words)


def environment(threads: int) -> dict[str, str]:
    """The user's, but for what would hold a program back unnoticed."""
    kept = {name: value for name, value in os.environ.items() if name != _HANDICAP}
    return kept | dict.fromkeys(THREAD_VARIABLES, str(threads))


def _check_values(experiment: ProgramExperiment) -> None:
    if not experiment.cpu and not experiment.gpu:
        raise InputError("name the programs, with --cpu COMMAND and --gpu COMMAND")
    for flag, seconds in (("--budget", experiment.budget), ("--timeout", experiment.timeout)):
        if not 0 < seconds <= _MOST_SECONDS:
            raise InputError(f"{flag} must be above 0 and at most {_MOST_SECONDS:.0f} seconds")
    if experiment.tolerance is not None and not 0 <= experiment.tolerance < 1:
        raise InputError("--tolerance is a relative difference, from 0 to below 1, such as 1e-4")
    if experiment.tolerance is not None and not (experiment.same or experiment.same_files):
        raise InputError("--tolerance needs --same or --same-file")
    if not all(1 <= count <= MOST_THREADS for count in experiment.threads):
        raise InputError(f"--threads takes whole numbers from 1 to {MOST_THREADS}")
    if any("\0" in text for text in (*experiment.settings, *experiment.same_files)):
        raise InputError("--set and --same-file cannot hold a NUL character")


def _named(texts: list[str]) -> dict[str, Command]:
    commands = [Command.split(text) for text in texts]
    counts = Counter(command.name for command in commands)
    return {
        command.name + f" #{number}" * (counts[command.name] > 1): command
        for number, command in enumerate(commands, 1)
    }
