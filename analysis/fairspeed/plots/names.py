"""How cases are picked out by users, and named in figures."""

from collections.abc import Sequence
from pathlib import Path

from fairspeed.model.results import Case, Results
from fairspeed.model.sweeps import grouped, setting
from fairspeed.model.transfers import DIRECTIONS
from fairspeed.plots.options import Options, Settings, require_known

_FIXED_SERIES = ("naive", "threaded", "tuned", "upload", "kernel", "download", "2010", "CPU", "GPU", "in all")


def params_text(case: Case) -> str:
    """Every value in full, for a CSV file."""
    return " ".join(f"{name}={value}" for name, value in case.params.items())


def matches(selector: str, case: Case) -> bool:
    """A selector is a workload, then any of its settings: "sort", "sort n=2^26 payload=u32"."""
    rest = f"{selector} ".removeprefix(f"{case.workload} ")
    if len(rest) > len(selector):
        return False
    known = f"{params_text(case)} {' '.join(setting(*param) for param in case.params.items())}"
    return set(rest.split()) <= set(known.split())


def telling_params(cases: Sequence[Case], ignored: Sequence[str] = ()) -> list[str]:
    """The few parameters that tell one workload's cases apart: words before sizes, and hashes last."""
    is_text = {name: isinstance(value, str) for case in cases for name, value in case.params.items()}

    def distinct(names: list[str]) -> int:
        return len({tuple(case.params.get(name) for name in names) for case in cases})

    chosen = [name for name in is_text if name not in ignored]
    chosen.sort(key=lambda name: (name.endswith("_hash"), not is_text[name]))
    most = distinct(chosen)
    for name in reversed(chosen.copy()):
        if distinct([other for other in chosen if other != name]) == most:
            chosen.remove(name)
    return chosen


def _odd_one_out(cases: Sequence[Case], name: str) -> Case | None:
    """The case that differs in this parameter from several others, which all agree."""
    groups = sorted(grouped(cases, lambda case: case.params.get(name)).values(), key=len)
    return groups[0][0] if len(groups) == 2 and len(groups[0]) == 1 < len(groups[1]) else None


def label_params(cases: Sequence[Case]) -> dict[Case, list[str]]:
    """For each of a workload's cases, the telling parameters and any in which it alone differs.

    The dims of the one 3-D fft is such a parameter. One that repeats a telling value is left out.
    """
    telling = telling_params(cases)
    shown = {case: telling.copy() for case in cases}
    for name in {name for case in cases for name in case.params if not name.endswith("_hash")}:
        odd = _odd_one_out(cases, name)
        if odd and odd.params.get(name) not in map(odd.params.get, telling):
            shown[odd].append(name)
    return shown


def check_names(options: Options, files: Sequence[Results]) -> None:
    """Raises InputError for a case to choose, or a name to replace, that none of the files has."""
    cases = [case for results in files for case in results.cases]
    known = dict.fromkeys(case.workload for case in cases)
    names = known | dict.fromkeys(_FIXED_SERIES)
    for row in (row for results in files for row in results.measurements):
        names |= dict.fromkeys([row.contender, row.device, row.transfer, *row.params])
    names |= dict.fromkeys(Path(results.source).stem for results in files)
    for survey in (results.transfers for results in files if results.transfers):
        names |= dict.fromkeys([survey.device, *survey.methods, *DIRECTIONS, "pinning"])
    for figure in options.figures:
        settings = options.settings.get(figure, Settings())
        for selector in [*settings.cases, *(name for name in settings.rename if name not in names)]:
            if any(matches(selector, case) for case in cases):
                continue
            titles = known | dict.fromkeys(case.title for case in cases if " " in selector)
            if selector in settings.cases:
                require_known(selector, titles, "case")
            require_known(selector, titles | names, "name to rename")
