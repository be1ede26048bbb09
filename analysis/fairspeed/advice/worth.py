"""What one case's speedups are worth: with reuse, in a whole application, and for the money."""

import math
from dataclasses import dataclass, replace
from typing import Self

from fairspeed.advice.model import Prediction, copied_bytes, same_contender, seconds_of
from fairspeed.advice.other_link import OtherLink
from fairspeed.model.fields import Speedup
from fairspeed.model.records import PINNED, RESIDENT, Measurement
from fairspeed.model.results import Case, Results
from fairspeed.model.transfers import Transfers

_HOUR = 3600


@dataclass(frozen=True)
class Questions:
    """`prices` are dollars an hour, for the CPU's machine and for the GPU's."""

    fraction: float | None = None
    links: tuple[OtherLink, ...] = ()
    prices: tuple[float, float] | None = None


@dataclass(frozen=True)
class Reuse:
    """The fewest uses, between one upload and one download, with which the GPU leads; None for never."""

    uses: int | None
    uses_with_setup: int | None
    modelled: bool = True


@dataclass(frozen=True)
class Application:
    gain: float
    low: float | None
    high: float | None
    modelled: bool = True

    @classmethod
    def of(cls, fraction: float, ratio: float, low: float | None, high: float | None) -> Self:
        def amdahl(speedup: float) -> float:
            return 1 / (1 - fraction + fraction / speedup)

        return cls(amdahl(ratio), low and amdahl(low), high and amdahl(high))


@dataclass(frozen=True)
class Cost:
    """`ratio` is the GPU's work per dollar over the CPU's, and is 1 at the price `even_gpu_price`."""

    cpu_runs_per_dollar: float
    gpu_runs_per_dollar: float
    ratio: float
    application_ratio: float | None
    even_gpu_price: float
    modelled: bool = True


@dataclass(frozen=True)
class Joules:
    """For one call. `gpu` is the card's with its host's, and `ratio` is `cpu` over it; None where unknown."""

    cpu: float | None
    card: float | None
    gpu: float | None
    ratio: float | None
    estimated: bool
    note: str

    @classmethod
    def of(cls, cpu: Measurement, gpu: Measurement) -> Self | None:
        if not (cpu.energy and gpu.energy):
            return None
        ratio = cpu.joules / gpu.joules if cpu.joules and gpu.joules else None
        estimated, note = cpu.energy.estimated or gpu.energy.estimated, gpu.energy.note or cpu.energy.note
        return cls(cpu.joules, gpu.energy.gpu_joules, gpu.joules, ratio, estimated, note)


@dataclass(frozen=True)
class Outcome:
    """The GPU in one transfer mode. A `modelled` time was not measured, and has no interval or verdict."""

    transfer: str
    contender: str
    seconds: float
    ratio: float
    qualified: bool
    modelled: bool
    low: float | None = None
    high: float | None = None
    verdict: str | None = None
    link: OtherLink | None = None
    reuse: Reuse | None = None
    application: Application | None = None
    cost: Cost | None = None
    joules: Joules | None = None


@dataclass(frozen=True)
class Worth:
    """`links` has an outcome for each other link, or none where the file cannot tell the bytes copied."""

    case: Case
    cpu: Measurement
    modes: list[Outcome]
    links: list[Outcome]
    bytes_known: bool
    warnings: list[str]


@dataclass(frozen=True)
class Assessor:
    results: Results
    device: str
    survey: Transfers | None
    questions: Questions

    def worth(self, case: Case, predictions: list[Prediction]) -> Worth:
        """The case must have a CPU time."""
        cpu, resident = self.results.best_row(case.side()), self.results.best_row(case.side(self.device))
        assert cpu
        speedups = [one for one in case.speedups if one.device == self.device]
        modes = [found for one in speedups if (found := self._measured(case, cpu, resident, one))]
        links = []
        if resident and (basis := case.speedup(self.device)):

            def modelled(transfer: str, seconds: float, link: OtherLink | None = None) -> Outcome:
                ratio = seconds_of(cpu) / seconds
                outcome = Outcome(
                    transfer, resident.contender, seconds, ratio, basis.qualified, True, link=link
                )
                return self._answered(outcome, cpu, [(resident, seconds)])

            # A mode that ran and failed gets no figure in its place.
            unmeasured = [one for one in predictions if not case.side(self.device, one.transfer)]
            modes += [modelled(one.transfer, one.seconds) for one in unmeasured]
            links = [
                modelled(PINNED, seconds, link)
                for link in self.questions.links
                if (seconds := link.seconds(case, resident, self.survey, self.results.machine.link))
            ]
        codes = dict.fromkeys(warning.code for one in speedups for warning in one.warnings)
        return Worth(case, cpu, modes, links, bool(copied_bytes((resident or cpu).work)), list(codes))

    def _measured(
        self, case: Case, cpu: Measurement, resident: Measurement | None, speedup: Speedup
    ) -> Outcome | None:
        row = self.results.best_row(case.side(self.device, speedup.transfer))
        if row is None:
            return None
        outcome = Outcome(
            speedup.transfer,
            speedup.gpu,
            seconds_of(row),
            speedup.ratio,
            speedup.qualified,
            modelled=False,
            low=speedup.low,
            high=speedup.high,
            verdict=speedup.verdict,
            joules=Joules.of(cpu, row),
        )
        # The first use and the later ones must be one contender's, and either mode's best may do better.
        pairs = [
            (same_contender(case, best, RESIDENT), same_contender(case, best, speedup.transfer))
            for best in (row, resident)
            if best and speedup.transfer != RESIDENT
        ]
        return self._answered(
            outcome, cpu, [(later, seconds_of(first)) for later, first in pairs if later and first]
        )

    def _answered(
        self, outcome: Outcome, cpu: Measurement, calls: list[tuple[Measurement, float]]
    ) -> Outcome:
        """Each of `calls` is a contender's resident row and its time with copies."""
        fraction, prices = self.questions.fraction, self.questions.prices
        application = Application.of(fraction, outcome.ratio, outcome.low, outcome.high) if fraction else None
        cost = None
        if prices:
            cpu_price, gpu_price = prices
            cost = Cost(
                cpu_runs_per_dollar=_HOUR / (cpu_price * seconds_of(cpu)),
                gpu_runs_per_dollar=_HOUR / (gpu_price * outcome.seconds),
                ratio=outcome.ratio * cpu_price / gpu_price,
                application_ratio=application.gain * cpu_price / gpu_price if application else None,
                even_gpu_price=outcome.ratio * cpu_price,
            )
        return replace(
            outcome, reuse=_reuse(cpu, calls) if calls else None, application=application, cost=cost
        )


def _setup(row: Measurement) -> float:
    return (row.setup_seconds or 0) + (row.constant_upload_seconds or 0)


def _reuse(cpu: Measurement, calls: list[tuple[Measurement, float]]) -> Reuse:
    def fewest(with_setup: bool) -> int | None:
        uses = []
        for resident, included in calls:
            saved = seconds_of(cpu) - seconds_of(resident)
            owed = included - seconds_of(resident) + with_setup * (_setup(resident) - _setup(cpu))
            if saved > 0 and math.isfinite(owed / saved):
                uses.append(max(1, math.floor(owed / saved) + 1))
        return min(uses, default=None)

    return Reuse(fewest(with_setup=False), fewest(with_setup=True))
