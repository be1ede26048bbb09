"""The cases of a sweep, from `--set NAME=V[,V]`."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.model.records import Params

THREADS, OUT = "threads", "out"
NAME = r"[A-Za-z_]\w*"

_MOST_CASES = 10_000
_SIZE = r"\d+\^\d+|\d+(?:[KMG]i|[kMG])|\d+e\d+"
_RANGE = re.compile(rf"({_SIZE}|\d+)\.\.({_SIZE}|\d+)", re.ASCII)
# A value that starts with a zero where the first does not, as in 1,024, is the rest of the number before it.
_CUT_NUMBER = re.compile(r"(?!0\d)[\d.,]+,0\d[\d.,]*", re.ASCII)


@dataclass(frozen=True)
class Point:
    """`words` is what the programs are given for each name."""

    words: dict[str, str]

    @property
    def params(self) -> Params:
        return {name: _value(word) for name, word in self.words.items()}


def sweep(settings: Sequence[str]) -> list[Point]:
    """Every combination. Raises InputError."""
    axes: dict[str, list[str]] = {}
    for setting in settings:
        name, _, values = setting.partition("=")
        if not re.fullmatch(NAME, name) or not all(values.split(",")):
            raise InputError(f"--set takes NAME=V[,V], not '{setting}'")
        if _CUT_NUMBER.fullmatch(values):
            raise InputError(
                f"--set {setting} has ',' as a separator in a number; "
                "write it like 1024 or 0.5, with commas only between values"
            )
        if name in (THREADS, OUT):
            raise InputError(f"--set cannot set {{{name}}}, which fairspeed fills in; see --threads")
        if name in axes:
            raise InputError(f"--set names {name} twice; give all its values at once, with commas")
        words = [word for value in values.split(",") for word in _expanded(value, name)]
        axes[name] = list({_value(word): word for word in words}.values())
    if math.prod(map(len, axes.values())) > _MOST_CASES:
        raise InputError(f"the sweep is past the limit of {_MOST_CASES} cases")
    return [Point(dict(zip(axes, words, strict=True))) for words in itertools.product(*axes.values())]


def _expanded(value: str, name: str) -> list[str]:
    """Sizes and ranges are written out, as a program expects them. Anything else stays as it was typed."""
    if ends := _RANGE.fullmatch(value):
        first, last = (_core.parse_integer(end, name) for end in ends.groups())
        if not 0 < first <= last:
            raise InputError(f"the range {name}={value} must rise from 1 or more")
        doublings = (first << power for power in range(last.bit_length()))
        return [str(size) for size in (*(size for size in doublings if size < last), last)]
    return [str(_core.parse_integer(value, name)) if re.fullmatch(_SIZE, value, re.ASCII) else value]


def _value(word: str) -> int | float | str:
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,14})", word):
        return int(word)
    is_real = re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,15}(e[-+]?[0-9]{1,2})?|e-[0-9]{1,2})", word)
    return float(word) if is_real else word
