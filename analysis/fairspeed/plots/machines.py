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
from fairspeed.text.terminal import cards

KIND = "machines"

# A legend has one line for two processors, so their names lose the words that tell none apart.
_FILLER = re.compile(r"\((R|TM)\)|\b(NVIDIA|Intel|AMD)\b| (\d+-Core )?Processor\b| CPU @ [\d.]+GHz")


@dataclass
class Machine:
    """A GPU against a CPU. Its cases may come from several files, and each from only one."""

    hardware: str
    device: str
    files: list[Results] = field(default_factory=list)

    @property
    def largest_first(self) -> list[Results]:
        return sorted(self.files, key=lambda results: -len(results.cases))

    @cached_property
    def cases(self) -> dict[str, Case]:
        cases: dict[str, Case] = {}
        for results in self.largest_first:
            cases |= {key: case for key, case in _cases(results, self.device).items() if key not in cases}
        return cases

    def has_run(self, results: Results, device: str) -> bool:
        """One of its files has just these cases and transfer modes, or all are of another device."""

        def measured(file: Results) -> set[tuple[str, str]]:
            return {
                (key, mode)
                for key, case in _cases(file, device).items()
                for mode in speedups_of(case, device)
            }

        return device != self.device or any(measured(file) == measured(results) for file in self.files)

    def factor(self, key: str, mode: str) -> Factor | None:
        return speedups_of(self.cases[key], self.device).get(mode) if key in self.cases else None


def machines_of(files: list[Results]) -> list[Machine]:
    """Files of the same hardware are one machine, unless they are two runs of the same cases.

    A card counts once, by its first device. A case that several files have comes from the one with the most.
    """
    machines: list[Machine] = []
    for results in files:
        for gpus in cards(results.machine).values():
            devices = [device for device in results.gpu_devices() if device in {gpu.device for gpu in gpus}]
            device = next((one for one in devices if _cases(results, one)), None)
            if device is None:
                continue
            view = View(results, Options(), KIND, device)
            apart = any(row.machine for row in results.measurements)
            hardware = f"{view.processor(device)} against {view.cpu}" + ", on separate nodes" * apart
            same = (one for one in machines if one.hardware == hardware and not one.has_run(results, device))
            if (machine := next(same, None)) is None:
                machines.append(machine := Machine(hardware, device))
            machine.files.append(results)
    return machines


def _cases(results: Results, device: str) -> dict[str, Case]:
    return {case.key: case for case in results.cases if speedups_of(case, device)}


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

    def named_machines(self) -> dict[str, Machine]:
        """By their hardware, and by their file where that is not enough. A file's name can be renamed."""
        counts = Counter(machine.hardware for machine in self.machines)
        named = {}
        for number, machine in enumerate(self.machines, start=1):
            stems = [Path(results.source).stem for results in machine.largest_first]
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
    cases = view.cases
    shared = [case for case in cases if sum(case.key in one.cases for one in view.machines) > 1]
    if len(cases) > MOST_ROWS and shared:
        view.notes.append(f"Of {len(cases)} cases, only those that several machines ran are drawn.")
        cases = shared
    shown = view.at_most(MOST_ROWS, cases)
    groups = grouped(shown, lambda case: case.workload)
    entries = []
    for case in view.cases:
        factors = {name: machine.factor(case.key, view.mode) for name, machine in machines.items()}
        label = view.label(
            case, telling_params(groups[case.workload]) if case in shown else list(case.params)
        )
        entries.append(Entry(label, case, {name: one for name, one in factors.items() if one}))
    entries += _mean(view, entries, list(machines))

    sheet = Sheet(view)
    looks = {name: look(index) for index, name in enumerate(machines)}
    dot_chart(sheet, [entry for entry in entries if entry.case in (None, *shown)], looks)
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
