"""What a user can choose about figures, and the TOML file that holds it."""

import textwrap
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from fairspeed.errors import InputError
from fairspeed.plots.style import STYLES
from fairspeed.text.user_files import Table, suggestion

FIGURES = (
    *("ladder", "speedup", "phases", "size", "scaling", "roofline", "steps"),
    *("peers", "energy", "lee2010", "transfer", "machines"),
)

_WITH_Y_AXIS = ("size", "scaling", "roofline", "transfer")


@dataclass(frozen=True)
class Settings:
    """For one figure. docs/plots.md describes each."""

    cases: list[str] = field(default_factory=list)
    series: list[str] = field(default_factory=list)
    rename: dict[str, str] = field(default_factory=dict)
    title: str | None = None
    width: float | str | None = None
    height: float | None = None
    font_size: float | None = None
    xlim: list[float] | None = None
    ylim: list[float] | None = None


@dataclass(frozen=True)
class Options:
    style: str = "ieee"
    figures: tuple[str, ...] = FIGURES
    settings: dict[str, Settings] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises InputError, naming the file and the key at fault."""
        document = Table.read(path, list(_RULES)).values
        try:
            return cls.of(document)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def of(cls, document: dict[str, Any]) -> Self:
        """From the contents of a TOML file."""
        _check(document, "", ["style", "figures", *_SHARED, *FIGURES])
        figures = tuple(dict.fromkeys(document.get("figures", FIGURES)))
        for figure in figures:
            require_known(figure, FIGURES, "figure")
        shared = {key: document[key] for key in _SHARED if key in document}
        settings = {}
        for figure in FIGURES:
            own = document.get(figure, {})
            _check(own, f"{figure}.", [*_SHARED, "series", "xlim", *["ylim"] * (figure in _WITH_Y_AXIS)])
            rename = shared.get("rename", {}) | own.get("rename", {})
            settings[figure] = Settings(**{**shared, **own, "rename": rename})
        return cls(document.get("style", cls.style), figures, settings)


def require_known(name: str, known: Collection[str], what: str) -> None:
    """Raises InputError with the nearest known name, or else with the choices."""
    if name not in known:
        raise InputError(f"unknown {what} {name!r}; {textwrap.shorten(suggestion(name, known), 300)}")


def _is_number(value: object, least: float, most: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most


def _is_texts(values: object) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, str) for value in values)


def _is_range(ends: object) -> bool:
    if not isinstance(ends, list) or len(ends) != 2:
        return False
    return all(_is_number(end, 0, 1e30) for end in ends) and ends[0] * 1.001 < ends[1]


_SHARED = ("cases", "rename", "title", "width", "height", "font_size")

_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "style": (lambda value: value in list(STYLES), f"one of {', '.join(STYLES)}"),
    "rename": (
        lambda value: isinstance(value, dict) and all(isinstance(name, str) for name in value.values()),
        'a table of names, as "cpu/tuned" = "Ours"',
    ),
    "title": (lambda value: isinstance(value, str), "text"),
    "width": (
        lambda value: value in ("column", "page") or _is_number(value, 2, 30),
        '"column", "page", or inches from 2 to 30',
    ),
    "height": (lambda value: _is_number(value, 1, 30), "inches from 1 to 30"),
    "font_size": (lambda value: _is_number(value, 4, 36), "points from 4 to 36"),
    **dict.fromkeys(("figures", "cases", "series"), (_is_texts, 'a list of names, as ["a", "b"]')),
    **dict.fromkeys(("xlim", "ylim"), (_is_range, "[low, high], rising, from 0 to 1e30")),
    **dict.fromkeys(FIGURES, (lambda value: isinstance(value, dict), "a table")),
}


def _check(table: dict[str, Any], prefix: str, keys: list[str]) -> None:
    for key, value in table.items():
        if not prefix and key in ("series", "xlim", "ylim"):
            raise InputError(f"{key} belongs in a figure's own table, such as [size]")
        require_known(prefix + key, [prefix + known for known in keys], "key")
        holds, expected = _RULES[key]
        if not holds(value):
            raise InputError(f"{prefix}{key} must be {expected}")
