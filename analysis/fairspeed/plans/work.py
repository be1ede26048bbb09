"""The cases that a part has to measure on one target, or here."""

import errno
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.harness import program
from fairspeed.model.records import CPU, Json
from fairspeed.plans.part import TRANSFER, Part
from fairspeed.plans.plan import Plan
from fairspeed.plans.target import Target

CaseKey: TypeAlias = tuple[str, frozenset[tuple[str, object]]]

_ENERGY_SECONDS = 1.2
_SURVEY_SECONDS = 60
_REQUIRE_GPU = "--require-gpu"
_LONGEST_SHOWN = 80


def case_key(fields: Json) -> CaseKey:
    """Of a row, a speedup or a listed case."""
    return fields["workload"], frozenset(
        (_core.implied_params(fields["workload"]) | fields["params"]).items()
    )


@dataclass(frozen=True)
class PlannedCase:
    """`number` is what `run --cases` takes, and `rows` has each contender's count of them."""

    number: int
    key: CaseKey
    rows: dict[str, int]


@dataclass(frozen=True)
class Work:
    """A survey of the link counts as one case. With `cpu_side`, only the GPU's contenders run."""

    part: Part
    target: Target | None
    arguments: list[str]
    cases: list[PlannedCase]
    row_seconds: float
    cpu_side: str | None = None

    @property
    def name(self) -> str:
        """That of its results file."""
        return f"{self.part.name}.{self.target.name}" if self.target else self.part.name

    @property
    def conditions(self) -> list[str]:
        """What results must share to be joined, and their files do not all record."""
        if self.target is None:
            return self.arguments
        return [*self.arguments, *self.target.setup, *{"--exclusive"}.intersection(self.target.options)]

    def seconds(self, cases: Iterable[PlannedCase]) -> float:
        """If every row takes its budget. GPU rows count wherever there may be a GPU."""
        gpu = self.target is None or self.target.has_gpu or self.part.needs_gpu
        rows = (count for case in cases for name, count in case.rows.items() if gpu or _on_cpu(name))
        return self.row_seconds * sum(rows)

    def check_same(self, earlier: list[str], where: object) -> None:
        """Refuses to go on from results that were measured under other conditions."""
        if _by_option(earlier) == _by_option(self.conditions):
            return
        then, now = (
            shlex.join(word for word in ours if word not in theirs)[:_LONGEST_SHOWN] or "nothing"
            for ours, theirs in ((earlier, self.conditions), (self.conditions, earlier))
        )
        change = "another order" if sorted(earlier) == sorted(self.conditions) else f"then {then}, now {now}"
        raise InputError(
            f"{where} is from another version of the part '{self.part.name}' ({change}); "
            "change the plan back, rename the part, or choose another --out"
        )

    def found_in(self, document: Json, where: object) -> set[CaseKey]:
        """The cases in a results file, which must all be planned."""
        found = {case_key(row) for row in document["measurements"]}
        if not found <= self._keys:
            raise InputError(
                f"{where} holds cases that the part '{self.part.name}' no longer has; if an input file "
                "has changed, rename the part or choose another --out"
            )
        return found

    @cached_property
    def _keys(self) -> set[CaseKey]:
        return {case.key for case in self.cases}


def work_of(plan: Plan, part: Part) -> Iterator[Work]:
    """Raises InputError for anything that `fairspeed run` would refuse on every machine."""
    whole = _expanded(part)
    if not plan.targets:
        yield whole
        return
    targets = {target.name: target for target in plan.targets_of(part)}
    split = [target for target in targets.values() if target.against and part.command != TRANSFER]
    cpu_sides = {target.against: plan.targets[target.against] for target in split if target.against}
    for target in (cpu_sides | targets).values():
        arguments = [word for word in whole.arguments if word != _REQUIRE_GPU]
        if part.command != TRANSFER and target.name not in cpu_sides and (target.has_gpu or part.needs_gpu):
            arguments.append(_REQUIRE_GPU)
        work = replace(whole, target=target, arguments=arguments)
        yield _gpu_side(work, target) if target in split else work


def _by_option(words: list[str]) -> list[str]:
    """The order of different options means nothing, but that of one option's values numbers the cases."""
    return sorted(words, key=lambda word: word.partition("=")[0] if word.startswith("--") else "")


def _on_cpu(contender: str) -> bool:
    return contender.startswith(f"{CPU}/")


def _expanded(part: Part) -> Work:
    arguments = part.arguments()
    if part.command == TRANSFER:
        survey = PlannedCase(1, (TRANSFER, frozenset()), {TRANSFER: 1})
        return Work(part, None, arguments, [survey], _SURVEY_SECONDS)
    try:
        listed = program.cases(arguments[1:])
    except InputError as error:
        part.refuse(str(error))
    except OSError as error:
        if error.errno != errno.E2BIG:
            raise
        part.table("set").refuse("set", "has a list past the limit of 128 KiB; divide it between parts")
    cases = [PlannedCase(one["number"], case_key(one), one["rows"]) for one in listed["cases"] if one["rows"]]
    row_seconds = listed["repeats"] * (listed["budget"] + _ENERGY_SECONDS * ("--energy" in arguments))
    return Work(part, None, arguments, cases, row_seconds)


def _gpu_side(work: Work, target: Target) -> Work:
    cases = [
        replace(case, rows={name: count for name, count in case.rows.items() if not _on_cpu(name)})
        for case in work.cases
        if {_on_cpu(name) for name in case.rows} == {True, False}
    ]
    if not cases:
        target.table.refuse("against", f"needs CPU and GPU contenders in the part '{work.part.name}'")
    arguments = [word for word in work.arguments if not word.startswith("--contender=")]
    arguments += sorted({f"--contender={name}" for case in cases for name in case.rows})
    return replace(work, arguments=arguments, cases=cases, cpu_side=f"{work.part.name}.{target.against}")
