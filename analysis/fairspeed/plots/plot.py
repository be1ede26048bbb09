"""A finished figure, and its files."""

import io
from dataclasses import dataclass

from matplotlib.figure import Figure

from fairspeed.plots.style import Style, drawing
from fairspeed.text.markup import Cell, csv_text

# Without these, a file would carry the time at which it was written.
_METADATA: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


class NoDataError(Exception):
    """The file has nothing for a figure to show. The message says why."""


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


@dataclass(frozen=True)
class Plot:
    """`name` is safe as a file name, `caption` is plain text, and `data` starts with the columns' names."""

    name: str
    caption: str
    figure: Figure
    data: list[list[Cell]]
    style: Style

    def render(self, file_format: str) -> bytes:
        """The figure as "pdf", "svg" or "png", or its data as "csv". The bytes are the same every time."""
        if file_format == "csv":
            return csv_text(self.data).encode()
        file = io.BytesIO()
        # The salt keeps the ids of several SVG figures apart in one page.
        with drawing(self.style, salt=self.name):
            self.figure.savefig(file, format=file_format, metadata=_METADATA[file_format])
        return file.getvalue()
