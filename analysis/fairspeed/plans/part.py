"""A part of a plan: one `fairspeed run` or `fairspeed transfer`, with its options as keys."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.harness.options import Given, Option, pairs, taken_by, words
from fairspeed.text.user_files import Table

RUN, TRANSFER = "run", "transfer"

_OPTIONS_OF = {
    command: {"set" if one.name == "settings" else one.name: one for one in taken_by("plan", command)}
    for command in (RUN, TRANSFER)
}
PART_KEYS = ("command", "targets", *(_OPTIONS_OF[RUN] | _OPTIONS_OF[TRANSFER]))


@dataclass(frozen=True)
class Part:
    """`shared` is the top of the plan, for the keys that `own` leaves out. Paths start at `folder`."""

    name: str
    own: Table
    shared: Table
    folder: Path

    @classmethod
    def checked(cls, name: str, own: Table, shared: Table, folder: Path) -> Self:
        """Checks what `run --list` does not."""
        part = cls(name, own, shared, folder)
        for key in own.values:
            if key in PART_KEYS and key not in ("command", "targets", *_OPTIONS_OF[part.command]):
                own.refuse(key, f"is no option of fairspeed {part.command}")
        given = part._given()
        try:
            _core.check_options(pairs(given))
        except InputError as error:
            part.refuse(str(error))
        if not all(re.fullmatch(r"socket|all|[\d, -]+", cpus) for cpus in part.texts("cpus")):
            part.table("cpus").refuse("cpus", 'must be "socket", "all" or a list such as "0-7,16"')
        return part

    def table(self, key: str) -> Table:
        """The one in which the key stands."""
        return self.shared if key in self.shared.values and key not in self.own.values else self.own

    def texts(self, key: str) -> list[str]:
        texts = [text.strip() for text in self.table(key).texts(key)]
        if not all(texts):
            self.table(key).refuse(key, "cannot be empty")
        return texts

    @property
    def command(self) -> str:
        return self.table("command").choice("command", list(_OPTIONS_OF)) or RUN

    @property
    def needs_gpu(self) -> bool:
        return self.command == TRANSFER or bool(self.table("require_gpu").flag("require_gpu"))

    def arguments(self) -> list[str]:
        """The command and its options, in an order that does not depend on that of the keys."""
        return [self.command, *words(self._given())]

    def refuse(self, message: str) -> NoReturn:
        """With a message from the harness, under the key that it is about."""
        options = _OPTIONS_OF[RUN] | _OPTIONS_OF[self.command]
        about = [key for key, option in options.items() if re.match(rf"{option.flag}(?![\w-])", message)]
        about += ["set" if self._settings().values else "each"] * ("the sweep" in message)
        about += ["workloads"] * message.startswith("there is no workload")
        keys = {word.partition("=")[0]: "each" for word in " ".join(self.texts("each")).split()}
        keys |= dict.fromkeys(self._settings().values, "set")
        about += [key for name, key in keys.items() if re.search(rf"\b{re.escape(name)}[=:]", message)]
        about += [
            key for key, one in options.items() if one.path for path in self._paths(key) if path in message
        ]
        key = about[0] if about else "inputs" if self.texts("inputs") else "workloads"
        message = re.sub(rf"^{options[key].flag}:? ", "", message)
        raise InputError(f"{self.table(key).where(key)}: {message}")

    def _settings(self) -> Table:
        return self.table("set").table("set", None)

    def _paths(self, key: str) -> list[str]:
        return [str((self.folder / text).resolve()) for text in self.texts(key)]

    def _given(self) -> Given:
        return {option: self._option_texts(key, option) for key, option in _OPTIONS_OF[self.command].items()}

    def _option_texts(self, key: str, option: Option) -> list[str]:
        table = self.table(key)
        if option.is_flag:
            return option.texts(table.flag(key))
        if key == "set":
            settings = self._settings()
            return [f"{name}={','.join(settings.texts(name))}" for name in settings.values]
        texts = self._paths(key) if option.path else self.texts(key)
        for text in texts:
            if option.path and not Path(text).is_file():
                table.refuse(key, f"names {text}, which is not a file")
            if key == "workloads" and text.startswith("-"):
                table.refuse(key, f"cannot hold '{text}'; see fairspeed list")
        return option.texts(texts)
