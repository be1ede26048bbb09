"""One program on one case with one thread count, and all that is learnt about it."""

from dataclasses import dataclass, field

from fairspeed import _core
from fairspeed.model.fields import TimedWork, Trace
from fairspeed.model.records import CPU
from fairspeed.programs.command import Command
from fairspeed.programs.printed import OwnTime

# A process's own timer may start a little before the clock that times the process.
_TIMER_MARGIN = 1.05
_LEAST_TIMER_STEPS = 9.5


@dataclass(frozen=True)
class Traced:
    """`timed` is None where the program's timer was not found."""

    totals: Trace
    copy_seconds: float
    busy_seconds: float
    startup_seconds: float | None
    timed: TimedWork | None


@dataclass(eq=False)
class Entrant:
    """`values` fills in its command. `no_timer` says why its timer could not be read."""

    device: str
    name: str
    command: Command
    threads: int
    values: dict[str, str]

    status: str = "ok"
    reason: str = ""
    differs: bool = False
    verified: bool = False
    error: float | None = None
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0
    other_cores: float | None = None
    own: list[OwnTime] = field(default_factory=list)
    no_timer: str = ""
    traced: Traced | None = None
    no_trace: str = ""
    without_cuda: bool = False

    @property
    def contender(self) -> str:
        return f"{self.device}/{self.name}"

    @property
    def on_gpu(self) -> bool:
        return self.device != CPU

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def median(self) -> float:
        return _core.median(self.seconds)

    @property
    def busy_cores(self) -> float:
        return self.cpu_seconds / sum(self.seconds)

    @property
    def own_samples(self) -> list[float]:
        """Empty unless every round has one."""
        return [] if self.no_timer else [one.seconds for one in self.own]

    @property
    def own_seconds(self) -> float | None:
        return _core.median(self.own_samples) if self.own_samples else None

    @property
    def resolution(self) -> float:
        return min(one.resolution for one in self.own)

    @property
    def timer_outlasts_process(self) -> bool:
        own = self.own_seconds
        return own is not None and own > _TIMER_MARGIN * self.median + min(self.resolution, own / 2)

    @property
    def timer_is_coarse(self) -> bool:
        own = self.own_seconds
        return own is not None and own < _LEAST_TIMER_STEPS * self.resolution

    def fail(self, status: str, reason: str) -> None:
        self.status, self.reason = status, reason
        self.seconds, self.own, self.verified = [], [], False
