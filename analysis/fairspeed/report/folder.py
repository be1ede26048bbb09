"""A folder for a report or for figures, which may also hold a user's own files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fairspeed import _core
from fairspeed.errors import InputError


@dataclass(frozen=True)
class Folder:
    """It lists the files that `command` wrote there. Only those are ever replaced or removed."""

    path: Path
    command: str

    @property
    def _listing(self) -> Path:
        return self.path / f".fairspeed-{self.command}"

    def check(self) -> None:
        """Raises InputError unless files can be written there. Creates it."""
        _core.check_writable(self._listing)

    def add(self, contents: Mapping[str, bytes]) -> None:
        """Raises InputError, and changes no file, if one is in the way or cannot be written."""
        earlier = self._listed()
        for name, data in contents.items():
            file = self.path / name
            if name not in earlier and file.exists() and not (file.is_file() and file.read_bytes() == data):
                raise InputError(
                    f"{file} is not from an earlier {self.command}; move it, or choose another --out"
                )
        files = [(self.path / name, data) for name, data in contents.items()]
        _core.write_files([self._list(earlier | set(contents)), *files])

    def replace(self, contents: Mapping[str, bytes]) -> None:
        """As `add`, and then removes the command's other files."""
        self.add(contents)
        for name in self._listed() - set(contents):
            file = self.path / name
            if file.is_file() and file.resolve().is_relative_to(self.path.resolve()):
                file.unlink()
        _core.write_files([self._list(contents)])

    def _listed(self) -> set[str]:
        text = self._listing.read_text("utf-8", "surrogateescape") if self._listing.exists() else ""
        return set(text.split("\n")) - {""}

    def _list(self, names: Iterable[str]) -> tuple[Path, bytes]:
        return self._listing, "".join(f"{name}\n" for name in sorted(names)).encode(errors="surrogateescape")
