"""The way from a device's naive contender to its tuned one."""

import re

from fairspeed.model.records import Measurement
from fairspeed.model.results import Case
from fairspeed.model.sweeps import grouped

_ORDER = ("naive", "threaded", "step", "tuned")


def stages(case: Case, device: str) -> list[Measurement]:
    """Honest timed rows with copies excluded, by tier and then name, each on its most threads.

    Empty unless there is a `step` contender, and another to set it against.
    """
    rows = [row for row in case.side(device) if row.median_seconds and row.tier in _ORDER and not row.program]
    contenders = grouped((row for row in rows if not row.fault), lambda row: row.contender).values()
    found = [max(own, key=lambda row: row.threads) for own in contenders]
    if len(found) < 2 or all(row.tier != "step" for row in found):
        return []
    # Padding puts step10 after step9.
    return sorted(found, key=lambda row: (_ORDER.index(row.tier), _padded(row.contender)))


def all_stages(case: Case) -> list[list[Measurement]]:
    """Those of each device that has any."""
    devices = dict.fromkeys(row.device for row in case.rows)
    return [rows for device in devices if (rows := stages(case, device))]


def _padded(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)
