"""A LaTeX file of the headline numbers, so that a paper's text follows its results."""

import re
from collections import Counter

from fairspeed.model.records import CPU, TRANSFER_MODES
from fairspeed.model.results import Case, Results
from fairspeed.report.speedups import best, devices, naive_factor
from fairspeed.text import wording
from fairspeed.text.legend import Mark
from fairspeed.text.markup import latex
from fairspeed.text.wording import MISSING, Marks

_HEAD = r"""% fairspeed's headline numbers. Write {} after a macro to keep the space that follows it.
% Speedups are geometric means; \fsValue@SUFFIX@{CASE}{FIELD} gives the figures of one case, listed below.
\newcommand{\fsValue@SUFFIX@}[2]{\ifcsname fs@SUFFIX@:#1:#2\endcsname\csname fs@SUFFIX@:#1:#2\endcsname
  \else\PackageError{fairspeed}{There is no `#2' for the case `#1'}{See macros.tex.}\fi}"""


def macros(results: Results, suffix: str = "") -> str:
    """`suffix` is letters that end every macro's name, to tell several files apart."""
    lines = [_HEAD.replace("@SUFFIX@", suffix)]
    lines += [
        rf"\newcommand{{\fs{name}{suffix}}}{{{latex(text)}}}" for name, text in _headline(results).items()
    ]
    for key, case in _keys(results.cases).items():
        lines.append("")
        lines += [
            rf"\expandafter\def\csname fs{suffix}:{key}:{_slug(field)}\endcsname{{{latex(text)}}}"
            for field, text in _fields(results, case).items()
        ]
    return "\n".join([*lines, ""])


def _headline(results: Results) -> dict[str, str]:
    device = devices(results)[0]
    means = results.means(device)
    speedups = {mode: wording.factor(mean) for mode, mean in means.by_transfer.items()}
    return {
        "Cpu": results.machine.model(CPU),
        "Gpu": results.machine.model(device) if device else MISSING,
        "Threads": str(max(wording.thread_counts(results), default=MISSING)),
        "Date": wording.date(results),
        "Workloads": str(len(means.workloads)),
        "Cases": str(means.cases),
        "Naive": Marks().rung(means.naive),
        **{mode.title(): speedups.get(mode, MISSING) for mode in TRANSFER_MODES},
        "FirstCall": Marks().rung(means.first_call),
        "Conditions": " ".join(results.headline_notes(device)) or MISSING,
    }


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9]+", text))


def _keys(cases: list[Case]) -> dict[str, Case]:
    """The workload's name where it has one case, and otherwise the case's title."""
    counts = Counter(case.workload for case in cases)
    seen: Counter[str] = Counter()
    keys = {}
    for case in cases:
        key = _slug(case.workload if counts[case.workload] == 1 else case.title)
        seen[key] += 1
        keys[key if seen[key] == 1 else f"{key}.{seen[key]}"] = case
    return keys


def _fields(results: Results, case: Case) -> dict[str, str]:
    marks = Marks()
    fields = {"cpu-time": marks.time(best(results, case))}
    for number, device in enumerate(devices(results)):
        prefix = f"{device}-" * (number > 0)
        fields[prefix + "naive"] = marks.rung(naive_factor(case, device))
        fields[prefix + "first-call"] = marks.first_call(case.ladder(device))
        for speedup in (one for one in case.speedups if one.device == device):
            name = prefix + speedup.transfer
            fields[name] = marks.speedup(speedup)
            doubt = marks.mark(Mark.UNQUALIFIED, not speedup.qualified and speedup.low is not None)
            fields[f"{name}-interval"] = wording.interval(speedup) + doubt or MISSING
            fields[f"{name}-time"] = marks.time(best(results, case, device, speedup.transfer))
    return fields
