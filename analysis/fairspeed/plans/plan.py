"""Reads a plan's TOML file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fairspeed.errors import InputError
from fairspeed.plans.part import PART_KEYS, Part
from fairspeed.plans.target import TARGET_KEYS, Target
from fairspeed.text.user_files import Table, suggestion

_ONLY_PART = "main"


@dataclass(frozen=True)
class Plan:
    parts: dict[str, Part]
    targets: dict[str, Target]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises InputError, naming the key or the line at fault."""
        top = Table.read(path, [*PART_KEYS, "part", "target"])
        if not top.values:
            raise InputError(f"{path}: the plan has no key; see docs/plans.md")
        folder = path.absolute().parent
        tables = _named(top, "part", PART_KEYS) or {_ONLY_PART: top}
        plan = cls(
            {name: Part.checked(name, table, top, folder) for name, table in tables.items()},
            {name: Target.of(name, table) for name, table in _named(top, "target", TARGET_KEYS).items()},
        )
        for part in plan.parts.values():
            plan.targets_of(part)
        for target in plan.targets.values():
            if target.against is not None and plan._target(target.against, target.table, "against").has_gpu:
                target.table.refuse("against", "must name a target without GPUs")
        return plan

    def chosen(self, names: list[str]) -> list[Part]:
        """In the plan's order; all of them for no name."""
        for name in names:
            if name not in self.parts:
                raise InputError(f"--part: the plan has no part '{name}'; {suggestion(name, self.parts)}")
        return [part for part in self.parts.values() if part.name in names or not names]

    def targets_of(self, part: Part) -> list[Target]:
        """Those that it names, or else all that it can run on."""
        names = dict.fromkeys(part.texts("targets"))
        named = [self._target(name, part.table("targets"), "targets") for name in names]
        with_gpu = [target for target in self.targets.values() if target.has_gpu and part.needs_gpu]
        return named or with_gpu or list(self.targets.values())

    def file_names(self) -> list[str]:
        """Those that its results may have, without their endings."""
        return [f"{part}.{target}" for part in self.parts for target in self.targets] or list(self.parts)

    def _target(self, name: str, table: Table, key: str) -> Target:
        if name not in self.targets:
            hint = suggestion(name, self.targets) if self.targets else f"add [target.{name}]"
            table.refuse(key, f"names '{name}', which is no target; {hint}")
        return self.targets[name]


def _named(top: Table, key: str, keys: tuple[str, ...]) -> dict[str, Table]:
    """The tables headed [key.NAME]. Their names become those of files."""
    values = top.values.get(key, {})
    if not isinstance(values, dict) or not all(isinstance(value, dict) for value in values.values()):
        top.refuse(key, f"needs a name of your choice, in a heading such as [{key}.NAME]")
    group = top.table(key, None)
    for name in values:
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name, re.ASCII):
            group.refuse(name, "needs a name of up to 64 letters, digits, - and _")
    return {name: group.table(name, keys) for name in values}
