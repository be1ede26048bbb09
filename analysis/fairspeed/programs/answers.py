"""Whether two runs gave the same answer."""

import io
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fairspeed.programs.printed import NUMBER, UnreadableError, decimal, matches
from fairspeed.programs.process import Run

# Enough for the last of six printed digits to differ.
DEFAULT_TOLERANCE = 1e-5

_WORD = re.compile(r"[^\s,;:=()\[\]{}]+")
_WHOLE = re.compile(r"[-+]?[0-9]+")
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
# File systems date a change by a clock that ticks about this often.
_TICK_SECONDS = 0.02

# Printed words or those of a text file, a NumPy file, or any other file.
_Part: TypeAlias = list[str] | NDArray[Any] | bytes


class DifferenceError(Exception):
    """The message completes "its answer differs from that of X: "."""


@dataclass(frozen=True)
class Answer:
    """By the flag and value that picked each part."""

    parts: dict[str, _Part]

    def error_against(self, reference: "Answer", tolerance: float | None) -> float:
        """The largest relative difference. Whole numbers must be equal, unless a tolerance is given."""
        errors = []
        for name, part in self.parts.items():
            try:
                errors.append(_error(part, reference.parts[name], tolerance))
            except DifferenceError as difference:
                raise DifferenceError(f"{name} {difference}") from None
        return max(errors, default=0)


def last_change(path: Path) -> int | None:
    """Called before a run. Any later change to the file gets another date."""
    if not path.is_file():
        return None
    changed = path.stat().st_ctime_ns
    if time.time_ns() - changed < _TICK_SECONDS * 1e9:
        time.sleep(_TICK_SECONDS)
    return changed


def printed_parts(patterns: Sequence[re.Pattern[str]], run: Run) -> dict[str, _Part]:
    parts: dict[str, _Part] = {}
    for pattern in patterns:
        words = _WORD.findall(" ".join(" ".join(groups) for groups in matches(pattern, run, "--same")))
        if not words:
            raise UnreadableError(f"--same '{pattern.pattern}' picks no text; {run.printed}")
        if bad := next(filter(_NOT_FINITE.fullmatch, words), None):
            raise UnreadableError(f"--same '{pattern.pattern}' picks {bad}, which is no answer")
        parts[f"--same '{pattern.pattern}'"] = words
    return parts


def file_part(path: Path, name: str, before: int | None) -> _Part:
    """`before` is from `last_change`: a file that an earlier run left is no answer."""
    if not path.is_file() or path.stat().st_ctime_ns == before:
        raise UnreadableError(f"it did not write {name}")
    data = path.read_bytes()
    if not data.strip():
        raise UnreadableError(f"it left {name} empty")
    if data.startswith(b"\x93NUMPY"):
        try:
            array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
        except (ValueError, EOFError, MemoryError) as error:
            raise UnreadableError(f"{name} cannot be read as a NumPy file: {error}") from None
        if array.dtype.kind not in "biufc":
            return data
        if not np.isfinite(array).any():
            raise UnreadableError(f"{name} holds no finite number")
        return array
    return _WORD.findall(data.decode()) if data.isascii() and b"\0" not in data else data


def _error(part: _Part, reference: _Part, tolerance: float | None) -> float:
    if isinstance(part, list) and isinstance(reference, list):
        return _words_error(part, reference, tolerance)
    if isinstance(part, np.ndarray) and isinstance(reference, np.ndarray):
        return _array_error(part, reference, tolerance)
    if isinstance(part, bytes) and isinstance(reference, bytes) and part == reference:
        return 0
    raise DifferenceError("has other bytes; only text and .npy files are compared within a tolerance")


def _words_error(words: list[str], reference: list[str], tolerance: float | None) -> float:
    if len(words) != len(reference):
        raise DifferenceError(f"gives {len(words)} values, not {len(reference)}")
    largest = 0.0
    for place, (word, expected) in enumerate(zip(words, reference, strict=True), 1):
        if word == expected:
            continue
        problem = f"gives {word[:40]}, not {expected[:40]}" + f", as value {place}" * (len(words) > 1)
        if not (re.fullmatch(NUMBER, word) and re.fullmatch(NUMBER, expected)):
            raise DifferenceError(problem)
        ours, theirs = decimal(word), decimal(expected)
        error = 0.0 if ours == theirs else float(abs(ours - theirs) / max(abs(ours), abs(theirs)))
        _check(error, tolerance, problem, whole=bool(_WHOLE.fullmatch(word) and _WHOLE.fullmatch(expected)))
        largest = max(largest, error)
    return largest


def _array_error(array: NDArray[Any], reference: NDArray[Any], tolerance: float | None) -> float:
    if array.shape != reference.shape:
        raise DifferenceError(f"has the shape {array.shape}, not {reference.shape}")
    ours, theirs = array.ravel(), reference.ravel()
    unequal = np.flatnonzero((ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs)))
    if not unequal.size:
        return 0
    wide = np.result_type(ours, theirs, np.float64)
    a, b = ours[unequal].astype(wide), theirs[unequal].astype(wide)
    # A value near zero is mostly the rounding of larger ones, so it is held to the typical value's scale.
    typical = np.median(np.abs(theirs[np.isfinite(theirs)]).astype(np.float64))
    with np.errstate(invalid="ignore"):
        errors = np.abs(a - b) / np.maximum(np.maximum(np.abs(a), np.abs(b)), typical)
    errors = np.nan_to_num(errors, nan=np.inf).clip(min=np.finfo(np.float64).tiny)
    worst = unequal[errors.argmax()]
    index = [int(one) for one in np.unravel_index(worst, array.shape)]
    whole = array.dtype.kind in "biu" and reference.dtype.kind in "biu"
    _check(float(errors.max()), tolerance, f"has {ours[worst]}, not {theirs[worst]}, at {index}", whole=whole)
    return float(errors.max())


def _check(error: float, tolerance: float | None, problem: str, *, whole: bool) -> None:
    limit = tolerance if tolerance is not None else 0 if whole else DEFAULT_TOLERANCE
    if error > limit:
        raise DifferenceError(f"{problem} (off by {error:.2g}, and --tolerance is {limit:g})")
