"""A file may come from anyone, so nothing that it names is run before the user has seen it and agreed."""

import argparse
import sys
from collections.abc import Sequence

from fairspeed.errors import InputError
from fairspeed.model.fields import ProgramExperiment

_FLAG = "--run-commands"


def add_consent_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(_FLAG, action="store_true", help="run the commands or Python code that a file names")


def commands_of(experiment: ProgramExperiment) -> list[str]:
    """With the values that go into them, since those could be a program's name too."""
    commands = [f"CPU: {text}" for text in experiment.cpu] + [f"GPU: {text}" for text in experiment.gpu]
    return commands + [f"with {setting}" for setting in experiment.settings]


def require_consent(source: str, lines: Sequence[str], args: argparse.Namespace) -> None:
    """Shows the lines either way. Raises InputError without the flag."""
    for line in (f"{source} runs:", *(f"  {line}" for line in lines)):
        # A control character could hide a part of a command from its reader.
        print("".join(one if one.isprintable() else ascii(one)[1:-1] for one in line), file=sys.stderr)
    if not args.run_commands:
        raise InputError(f"nothing was run; if you trust what is shown above, add {_FLAG}")
