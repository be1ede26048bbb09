"""How much faster is the GPU, really? `speedup` compares two functions, and `run` measures a workload."""

from importlib import import_module
from typing import TYPE_CHECKING

from fairspeed._core import VERSION as __version__
from fairspeed.errors import InputError

__all__ = [
    "Check", "Constant", "Contender", "InOut", "Input", "InputError", "Output", "Results", "Skipped", "Work",
    "Workload", "__version__", "load", "run", "speedup",
]  # fmt: skip

if TYPE_CHECKING:
    from fairspeed.api.buffers import Constant, InOut, Input, Output
    from fairspeed.api.comparing import speedup
    from fairspeed.api.contender import Contender
    from fairspeed.api.failure import Skipped
    from fairspeed.api.notebook import Results, load
    from fairspeed.api.running import run
    from fairspeed.api.workload import Check, Work, Workload
else:
    # These need NumPy, which most commands start faster without.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'fairspeed' has no attribute {name!r}")
        parts = ("notebook", "failure", "buffers", "workload", "contender", "running", "comparing")
        modules = (import_module(f"fairspeed.api.{part}") for part in parts)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__
