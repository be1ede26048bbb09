"""Finds points among the link's rates, which `fairspeed transfer` records."""

from typing import Final

from fairspeed.model import fields
from fairspeed.model.fields import TransferPoint
from fairspeed.model.records import PINNED

UPLOAD: Final = "upload"
DOWNLOAD: Final = "download"
BOTH: Final = "both"
DIRECTIONS: Final = UPLOAD, DOWNLOAD, BOTH
# The reference: the GPU's own copy call, with none of our code around it.
BARE = "bare"


def point_rate(point: TransferPoint) -> float:
    """Bytes a second, over both directions together. With the direction `both`, `bytes` go each way."""
    return point.bytes * (2 if point.direction == BOTH else 1) / point.median_seconds


class Transfers(fields.Transfers):
    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(point.method for point in self.points))

    def fastest(self, method: str, direction: str) -> dict[int, TransferPoint]:
        """By rising size, the method's best choice of chunks and streams."""
        return _least(self._of(method, direction))

    def usual(self, method: str, direction: str) -> dict[int, TransferPoint]:
        """By rising size, the method as `run` uses it."""
        return _least([point for point in self._of(method, direction) if not point.chunk_bytes])

    def queued(self, direction: str) -> dict[int, float]:
        """By rising size, the seconds that a pinned copy adds to a stream that is already busy."""
        chunked = (one for one in self._of(PINNED, direction) if one.chunk_bytes and one.streams == 1)
        times = {one.chunk_bytes: one.median_seconds * one.chunk_bytes / one.bytes for one in chunked}
        return dict(sorted(times.items()))

    def best(self, direction: str) -> dict[int, TransferPoint]:
        """By rising size, the fastest of all but the reference."""
        return _least([one for one in self.points if one.direction == direction and one.method != BARE])

    def _of(self, method: str, direction: str) -> list[TransferPoint]:
        return [point for point in self.points if (point.method, point.direction) == (method, direction)]


def _least(points: list[TransferPoint]) -> dict[int, TransferPoint]:
    ordered = sorted(points, key=lambda point: (point.bytes, -point.median_seconds))
    return {point.bytes: point for point in ordered if point.bytes > 0}
