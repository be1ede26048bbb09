"""The analysis subcommands, to which the `fairspeed` program hands over."""

import argparse
import importlib
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NoReturn

from fairspeed.errors import InputError
from fairspeed.text.output import checked_output

_MODULES = {
    "programs": "programs",
    "plot": "plot",
    "report": "report",
    "export": "export",
    "advise": "advise",
    "claims": "claims",
    "compare": "compare",
    "import": "import_",
    "reproduce": "reproduce",
    "submit": "submit",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if re.search(r"'\$?[\d.]+,\d", message):
            message += "; write a number without a comma, like 0.5 or 1000"
        raise InputError(f"{message}; see {self.prog} --help")


def _run(arguments: Sequence[str]) -> int:
    if not arguments or arguments[0] not in _MODULES:
        raise InputError(f"name one of the subcommands {', '.join(_MODULES)}")
    name, *rest = arguments
    # Only the one in use is imported, since matplotlib takes a second to load.
    command = importlib.import_module(f"fairspeed.commands.{_MODULES[name]}")
    parser = _Parser(prog=f"fairspeed {name}", description=command.__doc__, allow_abbrev=False)
    command.add_arguments(parser)
    status: int = command.main(parser.parse_intermixed_args(rest))
    return status


def main(arguments: Sequence[str], output: AbstractContextManager[None] | None = None) -> int:
    """Runs `SUBCOMMAND ARGS...` within `output`, and returns its exit status."""
    try:
        with output or nullcontext():
            return _run(arguments)
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ModuleNotFoundError as error:
        message = f"{sys.executable} lacks the package {error.name}; scripts/setup installs it"
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    print("fairspeed:", *message.splitlines(), file=sys.stderr)
    return 2


if __name__ == "__main__":
    # Like other programs, end quietly when the reader of a pipe has had enough.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main(sys.argv[1:], checked_output()))
