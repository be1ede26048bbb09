"""How many of the CPUs other work kept busy, which slows a CPU program more than a GPU program."""

import os
import time
from pathlib import Path

# The kernel counts in ticks of 10 ms.
_LEAST_SECONDS = 0.5
# User, nice, system and steal time. Interrupts are mostly the programs' own.
_BUSY_COLUMNS = (1, 2, 3, 8)


def _others_seconds() -> float:
    names = {f"cpu{number}" for number in os.sched_getaffinity(0)}
    lines = map(str.split, Path("/proc/stat").read_text("ascii").splitlines())
    ticks = sum(int(line[column]) for line in lines if line and line[0] in names for column in _BUSY_COLUMNS)
    return ticks / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


class OtherWork:
    """From its making on."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._before = _others_seconds()

    def cores(self) -> float | None:
        """None after too short a time to tell."""
        seconds = time.monotonic() - self._began
        return max(0, _others_seconds() - self._before) / seconds if seconds >= _LEAST_SECONDS else None
