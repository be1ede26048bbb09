"""The time with pinned copies on a link that was not measured."""

from dataclasses import dataclass
from typing import Self

from fairspeed.advice.model import copied_bytes, host_overhead, same_contender, seconds_of
from fairspeed.model.fields import LinkInfo
from fairspeed.model.records import PINNED, Measurement
from fairspeed.model.results import Case
from fairspeed.model.transfers import DOWNLOAD, UPLOAD, Transfers

# Bytes a second in one direction, after line coding, by PCIe generation.
_LANE = {1: 0.25e9, 2: 0.5e9, 3: 0.985e9, 4: 1.969e9, 5: 3.938e9, 6: 7.563e9}
NOMINAL = {f"pcie{generation}": 16 * _LANE[generation] for generation in (3, 4, 5, 6)} | {"nvlink-c2c": 450e9}
# An assumption: packet headers and flow control take about a fifth of a link's nominal rate.
EFFICIENCY = 0.8


@dataclass(frozen=True)
class OtherLink:
    """`bandwidth` is what copies reach, in bytes a second each way. `name` is empty for a user's figure."""

    name: str
    bandwidth: float

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name, EFFICIENCY * NOMINAL[name])

    def seconds(
        self, case: Case, resident: Measurement, survey: Transfers | None, own_link: LinkInfo | None
    ) -> float | None:
        """Latency stays the measured link's. None if the bytes are unknown and cannot be inferred."""
        pinned = same_contender(case, resident, PINNED)
        latency = 2 * host_overhead(pinned) if pinned and pinned.phases else 0
        if survey:
            fits = [
                fit for fit in survey.fits if fit.method == PINNED and fit.direction in (UPLOAD, DOWNLOAD)
            ]
            latency = sum(fit.latency_seconds for fit in fits) or latency
        size = copied_bytes(resident.work)
        if not size and pinned and pinned.phases and own_link and own_link.generation in _LANE:
            own_rate = EFFICIENCY * _LANE[own_link.generation] * own_link.width
            size = (pinned.phases.upload + pinned.phases.download) * own_rate
        return seconds_of(resident) + latency + size / self.bandwidth if size else None
