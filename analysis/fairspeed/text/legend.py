"""The marks that qualify a figure, in plots and reports alike."""

import enum
from collections.abc import Container

from fairspeed import _core

_OF_TERMINAL = {name: (sign, meaning) for name, sign, meaning in _core.LEGEND}


class Mark(enum.Enum):
    ROUGH = _OF_TERMINAL["rough"]
    UNQUALIFIED = _OF_TERMINAL["unqualified"]
    # The terminal's tables say these two in words.
    UNVERIFIED = "†", "unverified: the answers were not checked"
    DIFFERENT_MACHINES = "‡", "the two sides were recorded on different machines"
    UNDECIDED = _OF_TERMINAL["undecided"]

    @property
    def sign(self) -> str:
        return str(self.value[0])


def legend(used: Container[Mark]) -> list[str]:
    """A sentence for each."""
    return ["{} {}.".format(*mark.value) for mark in Mark if mark in used]
