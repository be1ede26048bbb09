"""Reading what a program printed: its own time, and the numbers of its answer."""

import re
from dataclasses import dataclass
from decimal import Decimal

from fairspeed.errors import InputError
from fairspeed.programs.process import Run
from fairspeed.text.units import seconds_in

# With Fortran's exponent too.
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eEdD][-+]?[0-9]{1,3})?"

_SECONDS = 1e-30, 1e30


class UnreadableError(Exception):
    """The output lacks what a pattern or a path asks for. The message says what there was."""


@dataclass(frozen=True)
class OwnTime:
    """`resolution` is the worth of the last printed digit. `matches` counts all; the last one was taken."""

    seconds: float
    resolution: float
    matches: int = 1


def pattern(text: str, flag: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.MULTILINE)
    except (re.error, OverflowError) as error:
        raise InputError(f"{flag} '{text}' is not a regular expression: {error}") from None


def decimal(number: str) -> Decimal:
    return Decimal(number.lower().replace("d", "e"))


def matches(wanted: re.Pattern[str], run: Run, flag: str) -> list[list[str]]:
    """For each match, its groups that took part, or else all of it. Standard output comes first."""
    found = list(wanted.finditer(run.stdout)) or list(wanted.finditer(run.stderr))
    if not found:
        raise UnreadableError(f"{flag} '{wanted.pattern}' matches nothing; {run.printed}")
    return [[group.strip() for group in match.groups() if group] or [match[0]] for match in found]


def own_time(timer: re.Pattern[str], run: Run) -> OwnTime:
    found = matches(timer, run, "--timer")
    numbers = [group for group in found[-1] if re.fullmatch(NUMBER, group)]
    unit = "".join(group for group in found[-1] if group not in numbers).lower()
    scale = seconds_in(unit or "s")
    if len(numbers) != 1 or scale is None:
        picked = " and ".join(f"'{group[:40]}'" for group in found[-1])
        raise UnreadableError(f"--timer picked {picked}, not a number and a unit such as s, ms, us or ns")
    number = decimal(numbers[0])
    seconds = float(number) * scale
    if seconds != 0 and not _SECONDS[0] < seconds < _SECONDS[1]:
        raise UnreadableError(f"--timer picked '{numbers[0][:40]}', which is no time")
    return OwnTime(abs(seconds), float(f"1e{number.as_tuple().exponent}") * scale, len(found))
