"""Columns and paragraphs for a terminal. All text that passes through here stays on its line."""

import textwrap
from collections.abc import Sequence

from fairspeed.model.fields import GpuInfo
from fairspeed.model.records import CPU, Machine
from fairspeed.model.sweeps import grouped
from fairspeed.text.markup import one_line

_COLUMNS = 110


def paragraph(text: str, start: str = "", hang: int | None = None) -> str:
    """`start`, then wrapped text whose later lines are indented by `hang`, by default as far as the first."""
    return textwrap.fill(
        one_line(text),
        _COLUMNS,
        initial_indent=start,
        subsequent_indent=" " * (len(start) if hang is None else hang),
        break_long_words=False,
        break_on_hyphens=False,
    )


def columns(rows: Sequence[Sequence[str]], alignment: str, indent: int = 2) -> str:
    """`alignment` has a letter for each column: l for left, r for right."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = (
            cell.ljust(width) if side == "l" else cell.rjust(width)
            for cell, width, side in zip(row, widths, alignment, strict=True)
        )
        lines.append((" " * indent + "  ".join(padded)).rstrip())
    return "\n".join(lines)


def cards(machine: Machine) -> dict[str, list[GpuInfo]]:
    """By model, since a card that two interfaces drive is listed under each."""
    return grouped(machine.gpus, lambda gpu: machine.model(gpu.device))


def hardware(machine: Machine) -> str:
    """As "Example CPU (16 threads) and Example GPU"."""
    threads = f" ({machine.cpu.cores_usable} threads)" if machine.cpu.cores_usable > 1 else ""
    return " and ".join([machine.model(CPU) + threads, *cards(machine)])
