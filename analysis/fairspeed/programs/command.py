"""A user's command: split into words once, and then filled in for each run."""

import re
import shlex
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from fairspeed.errors import InputError
from fairspeed.programs.cases import NAME

_PLACE = re.compile(rf"\{{\{{({NAME})\}}\}}|\{{({NAME})\}}")
# Braces elsewhere may be the program's own, as in a line of Python.
_PLAINLY_A_PLACE = re.compile(rf"[\w./=-]*\{{({NAME})\}}[\w./-]*")
_LAUNCHER = re.compile(
    r"env|(ba|z)?sh|python[\d.]*|julia|Rscript|perl|java|taskset|numactl|nice|mpi(run|exec)"
)


def filled(word: str, values: Mapping[str, str]) -> str:
    """{name} becomes its value, and {{name}} becomes {name}."""
    return _PLACE.sub(lambda place: f"{{{place[1]}}}" if place[1] else values.get(place[2], place[0]), word)


def places(word: str) -> set[str]:
    return {place[2] for place in _PLACE.finditer(word) if place[2]}


def check_places(word: str, known: Collection[str]) -> None:
    if (place := _PLAINLY_A_PLACE.fullmatch(word)) and place[1] not in known:
        name = place[1]
        raise InputError(f"{{{name}}} has no value; add --set {name}=V, or write {{{{{name}}}}} for the text")


@dataclass(frozen=True)
class Command:
    words: list[str]

    @classmethod
    def split(cls, text: str) -> Self:
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise InputError(f"the command {text!r} cannot be split into words: {error}") from None
        if not words or not words[0] or "\0" in text:
            raise InputError(f"{text!r} is no command")
        return cls(words)

    @property
    def name(self) -> str:
        """That of the program, or of the script that an interpreter is given."""
        names = [PurePath(word).name for word in self.words]
        own = (name for name in names if re.fullmatch(r"[^\W\d][\w.+-]*", name))
        if not _LAUNCHER.fullmatch(names[0]) or "-c" in self.words[:2]:
            return names[0]
        return next((name for name in own if not _LAUNCHER.fullmatch(name)), names[0])

    def filled(self, values: Mapping[str, str]) -> list[str]:
        return [filled(word, values) for word in self.words]

    def check_runnable(self, values: Mapping[str, str]) -> None:
        program = filled(self.words[0], values)
        if shutil.which(program):
            return
        if re.match(rf"{NAME}=", program):
            hint = "commands run without a shell, so put env before it"
        elif shutil.which(f"./{program}"):
            hint = f"write ./{program} for the one in this folder"
        else:
            hint = "there is no such executable file"
        raise InputError(f"cannot run {program}: {hint}")
