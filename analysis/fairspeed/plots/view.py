"""One figure's view of a results file: the cases and series chosen, under the names chosen."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from fairspeed import _core
from fairspeed.model.records import CPU, RESIDENT, TRANSFER_MODES
from fairspeed.model.results import Case, Means, Results
from fairspeed.model.sweeps import grouped, setting
from fairspeed.plots.names import label_params, matches
from fairspeed.plots.options import Options, Settings, require_known
from fairspeed.plots.plot import NoDataError
from fairspeed.plots.style import STYLES, Look, look
from fairspeed.text.wording import FIRST_CALL, Marks, copies

# About what a page holds.
MOST_ROWS = 40
_MOST_NAMED = 4


def listed(names: Iterable[str]) -> str:
    """Each name once, and only the first few."""
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more} more" if more > 1 else ", ".join(names)


class View:
    """`device` is the GPU's, or empty for a file without one. `notes` gathers what must be said below."""

    def __init__(self, results: Results, options: Options, kind: str, device: str) -> None:
        self.results = results
        self.kind = kind
        self.device = device
        self.settings = options.settings.get(kind, Settings())
        style = STYLES[options.style]
        self.style = dataclasses.replace(style, font_size=self.settings.font_size or style.font_size)
        self.notes: list[str] = []

    @property
    def file_name(self) -> str:
        devices = self.results.gpu_devices()
        if self.device in ("", *devices[:1]):
            return self.kind
        plain = re.fullmatch(r"[a-z][a-z0-9_]{0,30}", self.device)
        return f"{self.kind}-{self.device if plain else devices.index(self.device) + 1}"

    @cached_property
    def cases(self) -> list[Case]:
        """Those chosen, in the order chosen."""
        cases = self.results.cases
        if not cases:
            raise NoDataError("the file has no measurements")
        if self.settings.cases:
            cases = [case for selector in self.settings.cases for case in cases if matches(selector, case)]
        if not cases:
            raise NoDataError("the file has none of the chosen cases")
        return list(dict.fromkeys(cases))

    @cached_property
    def modes(self) -> list[str]:
        """The device's transfer modes that have a speedup."""
        found = {one.transfer for case in self.cases for one in case.speedups if one.device == self.device}
        if not self.device:
            raise NoDataError("no GPU was measured")
        if not found:
            raise NoDataError("no case has a time on both the CPU and the GPU")
        return [mode for mode in self.results.transfer_modes(self.device) if mode in found]

    @property
    def usual_modes(self) -> list[str]:
        """Copies excluded, and the first mode that includes them."""
        return self.modes[: 2 if RESIDENT in self.modes else 1]

    def series(self, available: Sequence[str], default: Sequence[str] | None = None) -> list[str]:
        for name in self.settings.series:
            require_known(name, available, f"{self.kind} series")
        return list(dict.fromkeys(self.settings.series or default or available))

    def name(self, key: str, default: str | None = None) -> str:
        """The user's name for a workload, series or processor."""
        return self.settings.rename.get(key, key if default is None else default)

    def mode_name(self, mode: str) -> str:
        return self.name(mode, copies(mode))

    def mode_look(self, mode: str) -> Look:
        """The same in every figure."""
        return look(list(dict.fromkeys([*TRANSFER_MODES, *self.modes])).index(mode))

    def label(self, case: Case, params: Sequence[str] | None = None) -> str:
        """The workload, with `params` or else with those that tell its cases apart."""
        for selector, name in self.settings.rename.items():
            if selector != case.workload and matches(selector, case):
                return name
        shown = self._label_params[case] if params is None else params
        settings = [setting(*param) for param in case.params.items() if param[0] in shown]
        if params is None:
            settings = sorted((one.removeprefix("dtype=") for one in settings), key=lambda one: "=" in one)
        return " ".join([self.name(case.workload), *settings])

    def title(self, case: Case) -> str:
        """With all its parameters."""
        return self.label(case, [name for name in case.params if not name.endswith("_hash")])

    def at_most(self, count: int, cases: list[Case]) -> list[Case]:
        """Where there are too many to draw, the largest of each workload."""
        if len(cases) <= count:
            return cases
        groups = grouped(cases, lambda case: case.workload).values()
        largest = [max(reversed(group), key=_size) for group in groups][:count]
        which = "each workload" if len(largest) == len(groups) else f"the first {count} workloads"
        self.notes.append(f"Of {len(cases)} cases, only the largest of {which} is drawn.")
        return largest

    def not_drawn(self, why: str, drawn: Iterable[Case]) -> None:
        kept = set(drawn)
        if missing := [self.label(case) for case in self.cases if case not in kept]:
            self.notes.append(f"{why}: {listed(missing)}.")

    def means(self, cases: list[Case]) -> Means | None:
        """None unless they cover several cases. Notes what they leave out."""
        means = self.results.means(self.device, cases)
        if means.cases < 2:
            return None
        if len(cases) > MOST_ROWS:
            self.notes.append(f"The mean is over {means.cases} cases.")
        if left_out := [f"{self.label(case)} ({reason})" for case, reason in means.left_out]:
            self.notes.append(f"The mean leaves out {listed(left_out)}.")
        return means

    def note_first_call(self, cases: list[Case]) -> None:
        """Of the one case, or else of the mean: "copies included" leaves out constant data and set-up."""
        if len(cases) == 1:
            ladder = cases[0].ladder(self.device)
            rung, which = ladder.first_call if ladder else None, "The"
        else:
            rung, which = self.results.means(self.device, cases).first_call, "The mean"
        if rung:
            self.notes.append(f"{which} {FIRST_CALL}: {Marks().rung(rung)}.")

    def processor(self, device: str) -> str:
        return self.name(device, self.results.machine.model(device))

    @property
    def cpu(self) -> str:
        """Its name and thread count."""
        threads = [row.threads for case in self.cases for row in case.side() if row.status == "ok"]
        if not threads or CPU in self.settings.rename:
            return self.processor(CPU)
        swept = len(self.results.provenance.experiment.threads) > 1
        return f"{self.processor(CPU)} ({'up to ' * swept}{_core.counted(max(threads), 'thread')})"

    @property
    def hardware(self) -> str:
        if not self.device:
            return self.cpu
        several = len(self.results.gpu_devices()) > 1 and self.device not in self.settings.rename
        return f"{self.processor(self.device)}{f' ({self.device})' * several} against {self.cpu}"

    def caveats(self) -> list[str]:
        """What holds for every figure of these cases."""
        rows = [row for case in self.cases for row in case.rows] if self.kind != "transfer" else []
        notes = []
        if failed := [f"{row.workload} {row.contender} ({row.status})" for row in rows if row.failed]:
            notes.append(f"Failed, and not drawn: {listed(failed)}.")
        if faulty := [f"{row.workload} {row.contender} {row.fault}" for row in rows if row.fault]:
            notes.append(f"No fair speedup comes from these: {listed(faulty)}.")
        if elsewhere := [row.machine for row in rows if row.machine]:
            notes.append(f"Some rows were recorded on {listed(elsewhere)}.")
        if any(warning.code == "debug-build" for warning in self.results.audit_machine()):
            notes.append("Measured with a debug build.")
        if not self.results.provenance.complete:
            notes.append("The run is incomplete.")
        return notes

    @cached_property
    def _label_params(self) -> dict[Case, list[str]]:
        groups = grouped(self.results.cases, lambda case: case.workload).values()
        return {case: names for cases in groups for case, names in label_params(cases).items()}


def _size(case: Case) -> tuple[float, float]:
    return max(((row.work.bytes, row.work.items) for row in case.rows), default=(0, 0))
