"""The fair speedups of several machines side by side, with a figure for each transfer mode."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fairspeed import _core
from fairspeed.model.records import RESIDENT, TRANSFER_MODES
from fairspeed.model.results import Case, Results
from fairspeed.model.sweeps import grouped
from fairspeed.plots.dots import dot_chart
from fairspeed.plots.factor import MEAN, Entry, Factor, factor_table, speedups_of, union
from fairspeed.plots.names import matches, telling_params
from fairspeed.plots.options import Options
from fairspeed.plots.plot import NoDataError, Plot
from fairspeed.plots.sheet import Sheet, marker_key
from fairspeed.plots.style import look
from fairspeed.plots.view import MOST_ROWS, View, listed
from fairspeed.text.legend import Mark

KIND = "machines"

# A legend has one line for two processors, so their names lose the words that tell none apart.
_FILLER = re.compile(r"\((R|TM)\)|\b(NVIDIA|Intel|AMD)\b| (\d+-Core )?Processor\b| CPU @ [\d.]+GHz")


@dataclass
class Machine:
    """A GPU against a CPU. Its cases may come from several files, and each from only one."""

    hardware: str
    device: str
    files: list[Results] = field(default_factory=list)
    cases: dict[str, Case] = field(default_factory=dict)

    def factor(self, key: str, mode: str) -> Factor | None:
        return speedups_of(self.cases[key], self.device).get(mode) if key in self.cases else None


def machines_of(files: list[Results]) -> list[Machine]:
    """Files of the same hardware are one machine, unless they share a case."""
    machines: list[Machine] = []
    for results in files:
        for device in results.gpu_devices():
            cases = {case.key: case for case in results.cases if speedups_of(case, device)}
            if not cases:
                continue
            apart = any(row.machine for row in results.measurements)
            hardware = View(results, Options(), KIND, device).hardware + ", on separate nodes" * apart
            same = (one for one in machines if one.hardware == hardware and not one.cases.keys() & cases)
            if (machine := next(same, None)) is None:
                machines.append(machine := Machine(hardware, device))
            machine.files.append(results)
            machine.cases |= cases
    return machines


class MachinesView(View):
    """One transfer mode of every machine. `cases` has each case once, from the first machine that has it."""

    def __init__(self, machines: list[Machine], options: Options, mode: str) -> None:
        super().__init__(machines[0].files[0], options, KIND, machines[0].device)
        self.machines = machines
        self.mode = mode

    @property
    def file_name(self) -> str:
        return f"{KIND}-{self.mode}"

    @cached_property
    def cases(self) -> list[Case]:
        every = (case for machine in self.machines for case in machine.cases.values())
        cases = [same[0] for same in grouped(every, lambda case: case.key).values()]
        cases = [case for case in cases if any(one.factor(case.key, self.mode) for one in self.machines)]
        if self.settings.cases:
            cases = [case for selector in self.settings.cases for case in cases if matches(selector, case)]
        return list(dict.fromkeys(cases))

    @cached_property
    def _telling(self) -> dict[str, list[str]]:
        groups = grouped(self.cases, lambda case: case.workload)
        return {workload: telling_params(cases) for workload, cases in groups.items()}

    def named_machines(self) -> dict[str, Machine]:
        """By their hardware, and by their file where that is not enough. A file's name can be renamed."""
        counts = Counter(machine.hardware for machine in self.machines)
        named = {}
        for number, machine in enumerate(self.machines, start=1):
            stems = [Path(results.source).stem for results in machine.files]
            name = f"{stems[0]}: " * (counts[machine.hardware] > 1) + machine.hardware
            name = next((self.name(stem) for stem in stems if stem in self.settings.rename), name)
            named[f"{name} ({number})" if name in named else name] = machine
        return named

    def caveats(self) -> list[str]:
        views = (View(file, Options(), KIND, one.device) for one in self.machines for file in one.files)
        return list(dict.fromkeys(note for view in views for note in view.caveats()))


def views(machines: list[Machine], options: Options) -> Iterator[MachinesView]:
    if not machines:
        raise NoDataError("no case has a time on both a CPU and a GPU")
    every = {mode: MachinesView(machines, options, mode) for mode in TRANSFER_MODES}
    modes = [mode for mode, view in every.items() if view.cases]
    if not modes:
        raise NoDataError("the files have none of the chosen cases")
    usual = modes[: 2 if RESIDENT in modes else 1]
    yield from (every[mode] for mode in every[RESIDENT].series(modes, usual))


def draw(view: MachinesView) -> Plot:
    machines = view.named_machines()
    entries = []
    for case in view.cases:
        factors = {name: machine.factor(case.key, view.mode) for name, machine in machines.items()}
        entries.append(Entry(view.label(case), case, {name: one for name, one in factors.items() if one}))
    entries += _mean(view, entries, list(machines))
    shown = {None, *view.at_most(MOST_ROWS, view.cases)}

    sheet = Sheet(view)
    looks = {name: look(index) for index, name in enumerate(machines)}
    dot_chart(sheet, [entry for entry in entries if entry.case in shown], looks)
    title = f"Fair speedup by machine, {view.mode_name(view.mode)}"
    return sheet.finish(
        title,
        [marker_key(one, _short(name, machines[name])) for name, one in looks.items()],
        f"{title}: each GPU's best contender over the best of its own CPU. Error bars are 95% intervals.",
        factor_table(entries, list(machines)),
    )


def _short(name: str, machine: Machine) -> str:
    return name.replace(machine.hardware, " ".join(_FILLER.sub("", machine.hardware).split()))


def _mean(view: MachinesView, entries: list[Entry], names: list[str]) -> list[Entry]:
    """Over the same cases on every machine, with workloads weighted equally."""
    shared, left_out = [], []
    for entry in entries:
        qualified = [one for one in entry.factors.values() if Mark.UNQUALIFIED not in one.marks]
        if len(qualified) == len(names):
            shared.append(entry)
        else:
            left_out.append(entry.label)
    if len(shared) < 2:
        return []
    if left_out:
        view.notes.append(f"The mean leaves out {listed(left_out)} (no qualified speedup on some machine).")
    workloads = grouped(shared, lambda entry: entry.case and entry.case.workload).values()
    factors = {}
    for name in names:
        means = [_core.geometric_mean([entry.factors[name].value for entry in group]) for group in workloads]
        marks = union(entry.factors[name].marks for entry in shared) - {Mark.UNDECIDED}
        factors[name] = Factor(_core.geometric_mean(means), marks=marks)
    return [Entry(MEAN, None, factors)]
