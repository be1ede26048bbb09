"""Reading a file of times, whichever kind it is."""

import json
from pathlib import Path

from fairspeed.errors import InputError
from fairspeed.importing.csv_times import CsvOptions, read_csv
from fairspeed.importing.gbench import read_gbench
from fairspeed.importing.nvbench import read_nvbench
from fairspeed.importing.timing import Recording
from fairspeed.text.user_files import read_text

_LARGEST_MIB = 256


def read_recording(path: Path, options: CsvOptions) -> Recording:
    text = read_text(path, [".json", ".csv", ".tsv"], _LARGEST_MIB)
    if not text.lstrip().startswith(("{", "[")):
        return read_csv(text, path, options)
    document = _parse(text.rstrip(), path)
    if isinstance(document, dict) and "measurements" in document:
        raise InputError(f"{path}: this is a fairspeed results file already")
    if not isinstance(document, dict) or "benchmarks" not in document:
        raise InputError(f'{path}: not JSON from Google Benchmark or nvbench: it has no "benchmarks" list')
    tool, read = ("nvbench", read_nvbench) if "devices" in document else ("Google Benchmark", read_gbench)
    try:
        recording = read(document)
    except KeyError as error:
        raise InputError(f"{path}: cannot be read as {tool} JSON: an entry lacks {error}") from None
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as {tool} JSON: {error}") from None
    if not recording.timings:
        raise InputError(f"{path}: the file holds no benchmark")
    return recording


def _parse(text: str, path: Path) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if "}" not in text[error.pos :] and error.msg != "Extra data":
            raise InputError(f"{path}: the file is truncated: its JSON ends early") from None
        raise InputError(f"{path}: not valid JSON at line {error.lineno}, column {error.colno}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
