"""Measures and fits text, in points. Call these inside `style.drawing`."""

import functools
import re

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from fairspeed.plots.style import SANS
from fairspeed.text.legend import Mark
from fairspeed.text.markup import one_line

# No figure is wide enough for more, and measuring is slow.
_SIGNS = re.escape("".join(mark.sign for mark in Mark))
_LONGEST = 400


@functools.cache
def _drawable() -> frozenset[int]:
    return frozenset(get_font(findfont(FontProperties(family=[SANS]))).get_charmap())


def printable(text: str) -> str:
    """One line, in which a character that the fonts lack is its code, as [U+4E2D]."""
    return "".join(one if ord(one) in _drawable() else f"[U+{ord(one):04X}]" for one in one_line(text))


def typeset(text: str) -> tuple[str, bool]:
    """Printable text with "n=2^20" as a power if it is plain, and whether it is now mathtext."""
    plain, powers = printable(text), r"(?<==)2\^(\d+)\b"
    if not re.search(powers, plain) or not re.fullmatch(
        r"[\w .,:=()/*~?-]*", re.sub(powers, "", plain), re.ASCII
    ):
        return plain, False
    return re.sub(powers, r"$\\mathregular{2^{\1}}$", plain), True


@functools.lru_cache(maxsize=4096)
def _width(text: str, family: tuple[str, ...], size: float, bold: bool) -> float:
    font = FontProperties(family=list(family), size=size, weight="bold" if bold else "normal")
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def width(text: str, scale: float = 1, bold: bool = False) -> float:
    """At `scale` times the font size."""
    family, size = matplotlib.rcParams["font.family"], matplotlib.rcParams["font.size"]
    return _width(printable(text[:_LONGEST]), tuple(family), size * scale, bold)


def fitted(text: str, room: float, scale: float = 1, bold: bool = False) -> str:
    """Printable, and cut in the middle if need be, since names mostly differ at their ends."""
    text = printable(text)
    keep, short = min(len(text), _LONGEST), text
    while keep > 2 and (excess := width(short, scale, bold) / room) > 1.001:
        keep = max(2, min(keep - 1, int(keep / excess) + 1))
        short = text[: keep // 2] + "…" + text[-((keep + 1) // 2) :]
    return short


def wrapped(text: str, room: float, scale: float = 1, bold: bool = False) -> list[str]:
    """A mark stays with its meaning, and a count with its noun."""
    lines: list[str] = []
    for word in re.findall(rf"(?:(?:[{_SIGNS}≈]|\(\d+) )?\S+", printable(text[: 4 * _LONGEST])):
        if lines and width(f"{lines[-1]} {word}", scale, bold) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(fitted(word, room, scale, bold))
    return lines
