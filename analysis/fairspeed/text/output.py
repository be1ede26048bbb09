"""A command's standard output, which is UTF-8 in any locale and is never cut short in silence."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from fairspeed.errors import InputError


class _Stream(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise InputError(f"cannot write to standard output: {error.strerror}") from None


@contextmanager
def checked_output() -> Iterator[None]:
    """Raises InputError, at the latest on leaving, unless all that was printed was written."""
    # Only a buffered stream goes on after a partial write, and Python's own need not be one.
    buffered = io.BufferedWriter(_Stream(1, "w", closefd=False))
    with (
        io.TextIOWrapper(buffered, "utf-8", "surrogateescape", line_buffering=True) as stream,
        redirect_stdout(stream),
    ):
        yield
