"""A part of a plan: one `fairspeed run` or `fairspeed transfer`, with its options as keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.text.user_files import Table

RUN, TRANSFER = "run", "transfer"

# Keys that give their option once for each entry. The others join their entries with commas.
_REPEATED = {"inputs": "--input", "contenders": "--contender", "plugins": "--plugin"}
_RENAMED = _REPEATED | {"transfers": "--transfer"}
_FLAGS = ("require_gpu", "energy")
_DEVICE_KEYS = ("cpus", "gpu", "opencl", "plugins")
_KEYS_OF = {
    RUN: (
        *("workloads", "preset", "set", "inputs", "contenders", "transfers", "threads", "seed", "budget"),
        *("cache", "repeats", "timeout", *_FLAGS, "cpu_watts", "gpu_watts", *_DEVICE_KEYS),
    ),
    TRANSFER: ("max_bytes", "device", *_DEVICE_KEYS),
}
PART_KEYS = tuple(dict.fromkeys(["command", "targets", *_KEYS_OF[RUN], *_KEYS_OF[TRANSFER]]))


def _option(key: str) -> str:
    return _RENAMED.get(key, "--" + key.replace("_", "-"))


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
            if key in PART_KEYS and key not in ("command", "targets", *_KEYS_OF[part.command]):
                own.refuse(key, f"is no option of fairspeed {part.command}")
        part.arguments()
        if not all(re.fullmatch(r"socket|all|[\d, -]+", cpus) for cpus in part.texts("cpus")):
            part.table("cpus").refuse("cpus", 'must be "socket", "all" or a list such as "0-7,16"')
        if not all(gpu.isdecimal() for gpu in part.texts("gpu")):
            part.table("gpu").refuse("gpu", "must be the number of a device, from 0")
        for size in part.texts("max_bytes"):
            if not 2**12 <= _core.parse_integer(size, part.table("max_bytes").where("max_bytes")) <= 2**40:
                part.table("max_bytes").refuse("max_bytes", "must be from 2^12 to 2^40")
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
        return self.table("command").choice("command", list(_KEYS_OF)) or RUN

    @property
    def needs_gpu(self) -> bool:
        return self.command == TRANSFER or bool(self.table("require_gpu").flag("require_gpu"))

    def arguments(self) -> list[str]:
        """The command and its options, in an order that does not depend on that of the keys."""
        return [self.command, *(word for key in _KEYS_OF[self.command] for word in self._words(key))]

    def refuse(self, message: str) -> NoReturn:
        """With a message from `fairspeed run`, under the key that it is about."""
        keys = {_option(key): key for key in _KEYS_OF[RUN]}
        about = [keys[option] for option in re.findall(r"^--[a-z-]+", message) if option in keys]
        about += ["set"] * ("the sweep" in message)
        about += ["workloads"] * message.startswith("there is no workload")
        about += [
            "set" for name in self._settings().values if re.search(rf"\b{re.escape(name)}[=:]", message)
        ]
        about += [key for key in ("plugins", "inputs") for path in self._paths(key) if path in message]
        key = about[0] if about else "inputs" if self.texts("inputs") else "workloads"
        message = re.sub(rf"^{_option(key)}:? ", "", message)
        raise InputError(f"{self.table(key).where(key)}: {message}")

    def _settings(self) -> Table:
        return self.table("set").table("set", None)

    def _paths(self, key: str) -> list[str]:
        return [str((self.folder / text).resolve()) for text in self.texts(key)]

    def _words(self, key: str) -> Iterator[str]:
        table = self.table(key)
        if key in _FLAGS:
            yield from [_option(key)] * bool(table.flag(key))
        elif key == "set":
            settings = self._settings()
            yield from (f"--set={name}={','.join(settings.texts(name))}" for name in settings.values)
        elif key == "workloads":
            for name in self.texts(key):
                if name.startswith("-"):
                    table.refuse(key, f"cannot hold '{name}'; see fairspeed list")
                yield name
        elif key in ("inputs", "plugins"):
            for path in self._paths(key):
                if not Path(path).is_file():
                    table.refuse(key, f"names {path}, which is not a file")
                yield f"{_option(key)}={path}"
        elif key in _REPEATED:
            yield from (f"{_option(key)}={text}" for text in self.texts(key))
        elif texts := self.texts(key):
            yield f"{_option(key)}={','.join(texts)}"
