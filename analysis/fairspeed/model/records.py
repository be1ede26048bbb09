"""What a machine and a row can tell beyond their fields, and the names that those fields hold."""

from typing import Any, TypeAlias

from fairspeed.model import fields

Params: TypeAlias = dict[str, int | float | str]
Json: TypeAlias = dict[str, Any]

CPU = "cpu"
RESIDENT = "resident"
PINNED = "pinned"
PAGEABLE = "pageable"
STAGED = "staged"
OVERLAPPED = "overlapped"
TRANSFER_MODES = (RESIDENT, PINNED, PAGEABLE, STAGED, OVERLAPPED)
# In place of a transfer mode, for a GPU program that was timed from its start to its end.
WHOLE_PROCESS = "process"
# Says neither that the code is tuned nor that it is the textbook's.
UNSTATED_TIER = "step"


class Machine(fields.Machine):
    def model(self, device: str) -> str:
        """The name of the CPU or of a GPU device, for a headline."""
        if device == CPU:
            return self.cpu.model or "an unnamed CPU"
        named = (gpu.model for gpu in self.gpus + self.cpu_devices if gpu.device == device and gpu.model)
        return next(named, f"an unnamed {device} device")


class Measurement(fields.Measurement):
    """One row. Rows compare and hash by identity.

    `fault` says why its time is not that of the job, as "remembers its inputs". It is usually empty.
    """

    fault = ""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    @property
    def on_gpu(self) -> bool:
        return self.device != CPU and not self.cpu_device

    @property
    def joules(self) -> float | None:
        """For one call, on all the devices that it uses; None unless each one's is known."""
        if not self.energy or self.energy.cpu_joules is None:
            return None
        card = self.energy.gpu_joules if self.on_gpu else 0
        return None if card is None else self.energy.cpu_joules + card

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "skipped")

    @property
    def rough(self) -> bool:
        """Its time was scaled up from a slice, or taken only once."""
        return self.sliced or self.ran_once
