"""A CSV of the user's own times, as a spreadsheet or a script saves it; see docs/compare.md."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from fairspeed.errors import InputError
from fairspeed.importing.csv_header import Header, TimeColumn, header_of, side_of, words
from fairspeed.importing.csv_numbers import decimal_marks, parse_number
from fairspeed.importing.mapping import TIERS
from fairspeed.importing.timing import Recording, Timing
from fairspeed.model.records import CPU, RESIDENT, TRANSFER_MODES, UNSTATED_TIER, Params
from fairspeed.text.markup import one_line
from fairspeed.text.units import seconds_in
from fairspeed.text.wording import listed

_MOST_LINES_ABOVE = 50
_MOST_THREADS = 1 << 16
_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_SUMMARY = re.compile(r"(grand )?totals?|sum|(geo(metric)? ?)?mean|average|median")
_WITH_UNIT = re.compile(r"(.*?[\d.,])\s*([^\W\d]+)")
# The copies are counted, but not from which kind of memory.
_INCLUDED = "unspecified"
_COPIES = {
    **dict.fromkeys(("", "excluded", "no", "false"), RESIDENT),
    **dict.fromkeys(("included", "yes", "true"), _INCLUDED),
    **{mode: mode for mode in TRANSFER_MODES},
}
_WITH_COPIES = re.compile(r"\s*\b((with|incl\w*) (copy|copies|transfers?)|(copies|transfers?) included)\b")


@dataclass(frozen=True)
class CsvOptions:
    """What a file may leave open."""

    workload: str | None = None
    unit: str | None = None
    decimal: str | None = None


class _Line(NamedTuple):
    number: int
    cells: list[str]


def read_csv(text: str, path: Path, options: CsvOptions) -> Recording:
    found = [table for delimiter in ",;\t|" if (table := _Table.find(text, delimiter, path, options))]
    if not found:
        raise InputError(
            f"{path}: not JSON (write it with --benchmark_out=FILE, or nvbench's --json FILE), and not a CSV "
            "with a heading such as 'n,device,seconds' or 'n,cpu_ms,gpu_ms'"
        )
    return max(found, key=lambda table: len(table.header.times) + len(table.header.roles)).recording()


def _lines(text: str, delimiter: str, path: Path) -> Iterator[_Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Line(reader.line_num, [" ".join(one_line(cell).split()) for cell in cells])
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _split_unit(cell: str) -> tuple[str, str]:
    found = _WITH_UNIT.fullmatch(cell)
    return (found[1], found[2]) if found else (cell, "")


class _Table:
    def __init__(
        self, header: Header, lines: list[_Line], delimiter: str, path: Path, options: CsvOptions
    ) -> None:
        self.header = header
        self._lines = lines
        self._delimiter = delimiter
        self._path = path
        self._options = options
        self._decimal = options.decimal
        self._spellings: dict[str, str] = {}
        self._passed_over: list[int] = []
        self._names_by_workload: dict[str, set[str]] = {}

    @classmethod
    def find(cls, text: str, delimiter: str, path: Path, options: CsvOptions) -> "_Table | None":
        """Under any title. A title may look like a heading, but no number comes right after it."""
        lines, header = _lines(text, delimiter, path), None
        for _, line in zip(range(_MOST_LINES_ABOVE), lines, strict=False):
            if header and any(re.match(r"[-+]?[.,]?\d", cell) for cell in line.cells):
                return cls(header, [line, *lines], delimiter, path, options)
            header = header_of([line.cells[0].lstrip("# "), *line.cells[1:]]) or header
        return cls(header, [], delimiter, path, options) if header else None

    def recording(self) -> Recording:
        header = self.header
        if "device" in header.roles and len(header.times) > 1:
            names = listed(header.headings[place] for place in header.times)
            raise InputError(f"{self._path}: several columns could be the time ({names}); keep one")
        if len(set(header.params.values())) < len(header.params):
            raise InputError(f"{self._path}: two columns have the same heading")
        lines = [line for line in map(self._padded, self._lines) if self._is_data(line)]
        cells = (line.cells[place] for line in lines for place in (*header.times, *header.params))
        if self._decimal is None and len(marks := decimal_marks(_split_unit(cell)[0] for cell in cells)) == 1:
            self._decimal = marks.pop()

        timings: dict[object, Timing] = {}
        for line in lines:
            for place, column in header.times.items():
                if line.cells[place].lower() not in _MISSING:
                    new = self._timing(line, column)
                    key = new.name, new.side, new.threads, new.transfer
                    timings.setdefault(key, new).add(self._seconds(line, place, column))
        if not timings:
            raise InputError(f"{self._path}: there is no time under its heading")
        return Recording("CSV", list(timings.values()), notes=list(self._notes(timings.values())))

    def _notes(self, timings: Iterable[Timing]) -> Iterator[str]:
        if self._passed_over:
            yield f"In {self._path}, these lines hold no sample: {listed(map(str, self._passed_over))}."
        if self.header.params:
            yield f"In {self._path}, these columns tell cases apart: {listed(self.header.params.values())}."
        if self.header.aside:
            yield f"In {self._path}, these columns were not used: {listed(self.header.aside)}."
        if "copies" not in self.header.roles and any(
            one.side != CPU and one.transfer == RESIDENT for one in timings
        ):
            yield "The GPU's times are taken to exclude the copies; a column 'copies' can say 'included'."

    def _refuse(self, line: _Line, problem: str) -> NoReturn:
        raise InputError(f"{self._path}, line {line.number}: {problem}")

    def _padded(self, line: _Line) -> _Line:
        return _Line(line.number, line.cells + [""] * (len(self.header.headings) - len(line.cells)))

    def _is_data(self, line: _Line) -> bool:
        headings = self.header.headings
        if line.cells[: len(headings)] == headings:
            return False
        first = next(filter(None, line.cells))
        labelled = self.header.roles.get("workload") == line.cells.index(first) and all(
            line.cells[place] for place in (*self.header.params, *self.header.roles.values())
        )
        untimed = all(line.cells[place].lower() in _MISSING for place in self.header.times)
        if untimed or first.startswith("#") or (_SUMMARY.fullmatch(" ".join(words(first))) and not labelled):
            self._passed_over.append(line.number)
            return False
        if any(line.cells[max(place for place, cell in enumerate(headings) if cell) + 1 :]):
            self._refuse(line, "it has more cells than the heading; put quotes around a cell with a comma")
        return True

    def _role(self, line: _Line, role: str) -> str:
        """In the first spelling of those that differ only by case, by a full stop or by Unicode's forms."""
        cell = line.cells[self.header.roles[role]] if role in self.header.roles else ""
        return self._spellings.setdefault(unicodedata.normalize("NFKC", cell).casefold().rstrip("."), cell)

    def _number(self, line: _Line, text: str) -> float | None:
        if self._decimal:
            return parse_number(text, self._decimal)
        by_point, by_comma = parse_number(text, "."), parse_number(text, ",")
        # Where cells are parted by semicolons, a point may well group thousands.
        if by_comma is not None and by_point != by_comma and ("," in text or self._delimiter == ";"):
            self._refuse(line, f"'{text}' can be read in two ways; give --decimal point or --decimal comma")
        return by_point

    def _seconds(self, line: _Line, place: int, column: TimeColumn) -> float:
        cell, heading = line.cells[place], self.header.headings[place]
        text, unit = _split_unit(cell)
        number = self._number(line, text)
        if number is None or number <= 0 or (unit and not seconds_in(unit)):
            self._refuse(line, f"'{cell}' under '{heading}' is no time above zero")
        scale = seconds_in(unit) or column.scale or seconds_in(self._options.unit or "")
        if not scale:
            self._refuse(line, f"'{cell}' has no unit; head its column '{heading} (ms)', or give --unit")
        return number * scale

    def _params(self, line: _Line, workload: str) -> Params:
        params: Params = {}
        for place, name in self.header.params.items():
            if cell := line.cells[place]:
                number = self._number(line, cell)
                whole = number is not None and number.is_integer() and abs(number) < 2**53
                params[name] = cell if number is None else int(number) if whole else number
        if lacking := self._names_by_workload.setdefault(workload, set(params)) ^ set(params):
            self._refuse(line, f"'{min(lacking)}' is empty on some lines; fill in each, and unmerge cells")
        return params

    def _timing(self, line: _Line, column: TimeColumn) -> Timing:
        device = self._role(line, "device")
        side = column.side or side_of(device)
        if side is None:
            self._refuse(line, f"the device must be cpu or gpu, not '{device}'")
        workload = self._role(line, "workload")
        if "workload" in self.header.roles and not workload:
            self._refuse(line, "the workload is empty; fill in each line, and unmerge cells")
        workload = self._options.workload or workload or "benchmark"

        own = column.name or ("" if device.lower() == side else device)
        name, with_copies = _WITH_COPIES.subn("", own)
        contender = self._role(line, "contender").removeprefix(f"{device}/")
        name = (
            contender if contender and not column.side else " ".join(filter(None, [contender, name.strip()]))
        )
        params = self._params(line, workload)
        title = " ".join([workload, name or "mine", *(f"{key}={value}" for key, value in params.items())])
        timing = Timing(title, name or "mine", params, cache="", workload=workload)
        timing.tier = self._role(line, "tier").lower() or UNSTATED_TIER
        if timing.tier not in TIERS:
            self._refuse(line, f"the tier must be one of {', '.join(TIERS)}, not '{timing.tier}'")
        if side == CPU:
            timing.threads = self._threads(line)
            return timing
        copies = self._role(line, "copies").lower()
        if copies not in _COPIES:
            self._refuse(line, f"copies must be included or excluded, not '{copies}'")
        timing.gpu, timing.transfer = "", _INCLUDED if with_copies else _COPIES[copies]
        return timing

    def _threads(self, line: _Line) -> int:
        cell = self._role(line, "threads")
        count = 1.0 if cell.lower() in _MISSING else self._number(line, cell)
        if count is None or not count.is_integer() or not 1 <= count <= _MOST_THREADS:
            self._refuse(line, f"'{cell}' is no number of threads")
        return int(count)
