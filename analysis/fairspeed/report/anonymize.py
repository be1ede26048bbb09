"""Takes host and user names out of results, for blind review. No time, ratio or verdict changes.

A file names its host but not its user, who shows in paths. So every path loses its folders, and the names
found in home folders, with those of whoever is running this, are replaced wherever else they stand.
"""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from fairspeed.harness.options import OPTIONS
from fairspeed.model.edited import as_stored
from fairspeed.model.records import Json
from fairspeed.model.results import Results

# Fields that hold the format's own words or the hardware's name. A host called "h100" must not change those.
_PATH_OPTIONS = [option.name for option in OPTIONS.values() if option.recorded and option.path]
_KEPT = {
    *("device", "tier", "arithmetic", "case_arithmetic", "transfer", "transfers", "cache", "status"),
    *("rate_of", "verdict", "code", "started", "model", "architecture", "simd", "method", "direction"),
}
# Names that identify nobody, and that are ordinary words elsewhere in a file.
_COMMON = {"root", "user", "admin", "ubuntu", "debian", "linux", "localhost", "cpu", "gpu", "cuda", "opencl"}
_SAMPLES = {"seconds", "pilot_seconds", "process_samples"}
# Their values have slashes, but are not paths.
_PATTERN_OPTIONS = {"--contender", "--cpu", "--gpu"}

_HOME = re.compile(r"(?:[/\\](?:home\w*|users))+[/\\]([\w.-]*\w)|(?<![\w~])~([a-z][\w.-]*)/", re.IGNORECASE)
_LOGIN = re.compile(r"(?<![\w.-])([a-z][\w.-]*)@([a-z][\w.-]*\w)", re.IGNORECASE)
# Absolute, from a home or with dots, and perhaps glued to a compiler's option. "cuda/tuned" is not a path.
_PATH = re.compile(r"""(?<![\w./*\]-])(-[A-Za-z]+)?((?:~[\w.-]*/|\.\.?/|/|[A-Z]:\\)[^\s'"`,;:()<>]*\w/?)""")
_RELATIVE_FILE = re.compile(r"(?<![\w./-])(?:[\w.-]+/)+(?=[\w.-]+\.[A-Za-z]\w*)")


def anonymized(results: Results) -> Results:
    # A field that this version does not know could hold any name.
    document = results.to_dict(unknown=False)
    scrubber = _Scrubber(document)
    provenance, experiment = document["provenance"], document["provenance"]["experiment"]
    provenance["command"] = shlex.join(_command_without_folders(provenance["command"]))
    # The commit of a public fork leads straight to its author.
    provenance["commit"] = ""
    for name in _PATH_OPTIONS:
        experiment[name] = [PurePosixPath(path).name for path in experiment[name]]
    document["machine"]["host"] = ""
    return as_stored(scrubber.scrubbed(document))


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def _last_part(path: str) -> str:
    """A file's name stays. A folder's might be its owner's."""
    name = PurePosixPath(path.replace("\\", "/")).name
    return name if re.search(r"\.\w|^fairspeed", name) else "folder"


def _command_without_folders(command: str) -> Iterator[str]:
    option = ""
    for word in _words(command):
        value = word
        if word.startswith("--"):
            option, _, value = word.partition("=")
        is_path = "/" in value and not (option in _PATTERN_OPTIONS and not _PATH.match(value))
        yield word.removesuffix(value) + _last_part(value) if is_path else word


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings([item for key, item in value.items() if key not in _SAMPLES])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


class _Scrubber:
    def __init__(self, document: Json) -> None:
        texts = dict.fromkeys(_strings(document))
        self._contenders = {row["contender"] for row in document["measurements"]}
        # Known in full, so that they go even with spaces in them.
        experiment = document["provenance"]["experiment"]
        paths = [
            *(path for name in _PATH_OPTIONS for path in experiment[name]),
            *(word for word in _words(document["provenance"]["command"]) if word.startswith("/")),
        ]
        self._paths = sorted({path for path in paths if "/" in path.strip("/")}, key=len, reverse=True)

        logins = [login for text in texts for login in _LOGIN.findall(text)]
        machines = [document["machine"]["host"], *(row["machine"] for row in document["measurements"])]
        hosts = dict.fromkeys([*machines, *(host for _, host in logins), os.uname().nodename])
        users = [home or tilde for text in texts for home, tilde in _HOME.findall(text)]
        users += [*(user for user, _ in logins), os.environ.get("USER", ""), os.environ.get("LOGNAME", "")]

        # Different names get different stand-ins, so that contenders and cases stay distinct.
        aliases = {user.lower(): f"user{n}" for n, user in enumerate(dict.fromkeys(filter(None, users)), 1)}
        for number, host in enumerate(filter(None, hosts), 1):
            short, _, domain = host.lower().partition(".")
            parts = [
                host.lower(),
                *[short] * (not short.isdigit()),
                *[domain] * bool(re.search(r"\.[a-z]", domain)),
            ]
            aliases |= dict.fromkeys(parts, f"host{number}")
        self._aliases = {name: alias for name, alias in aliases.items() if name and name not in _COMMON}
        names = "|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True))) or "(?!)"
        # Whole words, where digits, underscores and a change of case also end a word.
        self._names = re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{names})(?![a-z])")

    def scrubbed(self, value: Any, key: str = "") -> Any:
        if key in _KEPT or key in _SAMPLES or key.endswith("_hash"):
            return value
        if isinstance(value, list):
            return [self.scrubbed(item) for item in value]
        if isinstance(value, str):
            return self._text(value)
        if not isinstance(value, dict):
            return value
        if key == "libraries":
            return {self._text(name): self._text(version) for name, version in value.items()}
        if key == "params":
            return {name: self.scrubbed(item, name * name.endswith("_hash")) for name, item in value.items()}
        return {name: self.scrubbed(item, name) for name, item in value.items()}

    def _text(self, text: str) -> str:
        if text not in self._contenders:
            for path in self._paths:
                text = text.replace(path, _last_part(path))
            text = _PATH.sub(lambda path: (path[1] or "") + _last_part(path[2]), text)
            text = _RELATIVE_FILE.sub("", text)
        return self._names.sub(lambda name: self._aliases.get(name[0].lower(), "anonymous"), text)
