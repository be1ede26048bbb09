"""The link's rates, as `fairspeed transfer` records them, under the names of docs/results-format.md."""

from dataclasses import dataclass
from typing import Self

from fairspeed.model.records import PINNED, Json, build

UPLOAD, DOWNLOAD, BOTH = DIRECTIONS = "upload", "download", "both"
# The reference: the GPU's own copy call, with none of our code around it.
BARE = "bare"


@dataclass(frozen=True)
class Point:
    """With the direction `both`, `bytes` go each way. `chunk_bytes` is 0 for the method's usual way."""

    method: str
    direction: str
    bytes: int
    chunk_bytes: int
    streams: int
    seconds: list[float]
    median_seconds: float

    @property
    def rate(self) -> float:
        """Bytes a second, over both directions together."""
        return self.bytes * (2 if self.direction == BOTH else 1) / self.median_seconds


@dataclass(frozen=True)
class Pinning:
    method: str
    bytes: int
    seconds: float


@dataclass(frozen=True)
class Fit:
    method: str
    direction: str
    latency_seconds: float
    bandwidth: float


@dataclass(frozen=True)
class Transfers:
    device: str
    points: list[Point]
    pinning: list[Pinning]
    fits: list[Fit]
    skipped: dict[str, str]

    @classmethod
    def of(cls, fields: Json) -> Self:
        return build(
            cls,
            fields,
            points=[Point(**point) for point in fields["points"]],
            pinning=[Pinning(**cost) for cost in fields["pinning"]],
            fits=[Fit(**fit) for fit in fields["fits"]],
        )

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(point.method for point in self.points))

    def fastest(self, method: str, direction: str) -> dict[int, Point]:
        """By rising size, the method's best choice of chunks and streams."""
        return _least(self._of(method, direction))

    def usual(self, method: str, direction: str) -> dict[int, Point]:
        """By rising size, the method as `run` uses it."""
        return _least([point for point in self._of(method, direction) if not point.chunk_bytes])

    def queued(self, direction: str) -> dict[int, float]:
        """By rising size, the seconds that a pinned copy adds to a stream that is already busy."""
        chunked = (one for one in self._of(PINNED, direction) if one.chunk_bytes and one.streams == 1)
        times = {one.chunk_bytes: one.median_seconds * one.chunk_bytes / one.bytes for one in chunked}
        return dict(sorted(times.items()))

    def best(self, direction: str) -> dict[int, Point]:
        """By rising size, the fastest of all but the reference."""
        return _least([one for one in self.points if one.direction == direction and one.method != BARE])

    def _of(self, method: str, direction: str) -> list[Point]:
        return [point for point in self.points if (point.method, point.direction) == (method, direction)]


def _least(points: list[Point]) -> dict[int, Point]:
    ordered = sorted(points, key=lambda point: (point.bytes, -point.median_seconds))
    return {point.bytes: point for point in ordered if point.bytes > 0}
