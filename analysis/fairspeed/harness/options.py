"""The options of a run, as C++ declares them. Python's keywords and a plan's keys follow from these."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from fairspeed import _core

# The texts that were given for each option. A flag that is set has one empty text.
Given: TypeAlias = Mapping["Option", Sequence[str]]


def listed(values: object) -> list[Any]:
    """The entries of a list, or a single value as one entry."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


@dataclass(frozen=True, eq=False)
class Option:
    """`name` is that of its field, which the results file has if it is `recorded`. `keyword` is Python's.

    `takers` holds where it can be given, of "run", "transfer", "python" and "plan".
    """

    name: str
    flag: str
    keyword: str
    help: str
    takers: list[str]
    is_flag: bool
    repeated: bool
    path: bool
    recorded: bool

    def texts(self, value: object) -> list[str]:
        """A Python value as a user would type it. None, False and an empty value give nothing."""
        if self.is_flag or value is None:
            return [""] * bool(value)
        texts = [
            os.fsdecode(one) if isinstance(one, bytes | os.PathLike) else str(one) for one in listed(value)
        ]
        return texts if self.repeated else list(filter(None, [",".join(texts)]))

    def word(self, text: str) -> str:
        if self.is_flag:
            return self.flag
        return f"{self.flag}={text}" if self.flag.startswith("-") else text


OPTIONS = {fields["name"]: Option(**fields) for fields in _core.options()}


def taken_by(*takers: str) -> list[Option]:
    """Those that each of these takes."""
    return [option for option in OPTIONS.values() if set(takers) <= set(option.takers)]


def words(given: Given) -> list[str]:
    """For a command line."""
    return [option.word(text) for option, texts in given.items() for text in texts]


def pairs(given: Given) -> list[tuple[str, bytes]]:
    """For `_core`, which takes bytes because a path need not be UTF-8."""
    return [(option.name, os.fsencode(text)) for option, texts in given.items() for text in texts]
