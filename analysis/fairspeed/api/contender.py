"""Contenders written in Python."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, get_args

from fairspeed.api.arrays import LIBRARIES, libraries_for
from fairspeed.errors import InputError

Tier: TypeAlias = Literal["naive", "threaded", "step", "tuned", "library"]


@dataclass(frozen=True)
class Contender:
    """An implementation named "cpu/NAME" or "cuda/NAME".

    `code` is a function, or a class whose constructor is the set-up and whose `run` method is the function.
    If every required argument names a buffer or a parameter, it gets those; otherwise it gets the buffers
    that are read, in order. It writes into its outputs, or returns them.

    A speedup is called fair only if each side has a contender whose `tier` is "tuned" or "library".
    `arrays` is the library of its views, by default the one that the code names. `arithmetic` declares one
    that is not the case's, such as "tf32".
    """

    name: str
    code: Callable[..., Any]
    _: KW_ONLY
    tier: Tier = "step"
    arrays: Literal["numpy", "cupy", "torch", "jax"] | None = None
    arithmetic: str = ""
    single_threaded: bool = False

    def __post_init__(self) -> None:
        if self.device not in LIBRARIES or not self.name.partition("/")[2]:
            raise InputError(f"the contender name {self.name!r} is not of the form cpu/NAME or cuda/NAME")
        if not callable(self.code) or (isinstance(self.code, type) and not hasattr(self.code, "run")):
            raise InputError(f"{self.name} needs a function, or a class with a run method")
        if self.tier not in get_args(Tier):
            raise InputError(f"{self.name}: the tier must be one of: {', '.join(get_args(Tier))}")
        if self.arrays not in (None, *LIBRARIES[self.device]):
            raise InputError(f"{self.name}: arrays must be one of: {', '.join(LIBRARIES[self.device])}")

    @property
    def device(self) -> str:
        return str(self.name).partition("/")[0]


def library_of(contender: Contender) -> str:
    return contender.arrays or libraries_for(contender.code, contender.device)[0]
