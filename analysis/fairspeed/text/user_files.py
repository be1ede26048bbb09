"""Reading the text files that people write or bring, so that a mistake gets one line that names it."""

import difflib
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn, Self

from fairspeed import _core
from fairspeed.errors import InputError

_TOML_MIB = 1
_NUMBERS = 1e-30, 1e30


def read_text(path: Path, endings: Sequence[str], limit_mib: int) -> str:
    """The file may be compressed, or in an archive, where `endings` tell it from the other files."""
    try:
        data = _core.read_unpacked(path, endings, limit_mib)
    except InputError as cause:
        raise InputError(f"{path}: {cause}") from None
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    return text


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}"


class Table:
    """A TOML table that refuses keys outside `keys`. Getters give None for a key that is left out."""

    def __init__(
        self, values: dict[str, Any], keys: Sequence[str] | None, path: Path, name: str = ""
    ) -> None:
        self.values = values
        self._path = path
        self._prefix = name and f"{name}."
        for key in values:
            if keys is not None and key not in keys:
                self.refuse(key, f"is not a known key; {suggestion(key, keys)}")

    @classmethod
    def read(cls, path: Path, keys: Sequence[str]) -> Self:
        text = read_text(path, [".toml"], _TOML_MIB)
        try:
            values = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not valid TOML: {error}") from None
        return cls(values, keys, path)

    def where(self, key: str) -> str:
        return f"{self._path}: {self._prefix}{key}"

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise InputError(f"{self.where(key)} {problem}")

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is None or isinstance(value, str):
            return value
        self.refuse(key, "must be text in quotes")

    def texts(self, key: str) -> list[str]:
        """A list, or its only entry. Numbers become text."""
        value = self.values.get(key, [])
        entries = value if isinstance(value, list) else [value]
        if key in self.values and not (entries and all(type(one) in (str, int, float) for one in entries)):
            self.refuse(key, "must be text in quotes, a number, or a list with some of those")
        if any("\0" in str(entry) for entry in entries):
            self.refuse(key, "holds a NUL character")
        return [str(entry) for entry in entries]

    def flag(self, key: str) -> bool | None:
        value = self.values.get(key)
        if value is None or isinstance(value, bool):
            return value
        self.refuse(key, "must be true or false, without quotes")

    def choice(self, key: str, choices: Sequence[str]) -> str | None:
        if key not in self.values:
            return None
        word = str(self.values[key]).strip().lower()
        if word not in choices:
            self.refuse(key, f"cannot be '{self.values[key]}'; {suggestion(word, choices)}")
        return word

    def positive(self, key: str) -> float | None:
        return self.checked_positive(key, self.values[key]) if key in self.values else None

    def checked_positive(self, key: str, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.refuse(key, f"must be a number without quotes or a unit, not {value!r}")
        if not _NUMBERS[0] <= value <= _NUMBERS[1]:
            self.refuse(key, "must be positive, from {:g} to {:g}".format(*_NUMBERS))
        return float(value)

    def count(self, key: str, most: int) -> int | None:
        value = self.values.get(key)
        if value is None or (type(value) is int and 1 <= value <= most):
            return value
        self.refuse(key, f"must be a whole number from 1 to {most}, not {value!r}")

    def table(self, key: str, keys: Sequence[str] | None) -> "Table":
        """Empty if it is left out. With `keys` None, any key is allowed."""
        values = self.values.get(key, {})
        if not isinstance(values, dict):
            self.refuse(key, f"must be a table, headed [{self._prefix}{key}]")
        return Table(values, keys, self._path, self._prefix + key)

    def tables(self, key: str, keys: Sequence[str]) -> list["Table"]:
        entries = self.values.get(key, [])
        entries = [entries] if isinstance(entries, dict) else entries
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            self.refuse(key, f"must be tables, each headed [[{key}]]")
        return [Table(entry, keys, self._path, f"{key}[{i + 1}]") for i, entry in enumerate(entries)]
