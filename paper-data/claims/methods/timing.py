"""What the methods share: the timers that their sources used, and the lines that `fairspeed claims` reads."""

import statistics
import sys
import timeit
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

Work = Callable[[], object]


def once(work: Work) -> float:
    return timeit.timeit(work, number=1)


def warm_median(work: Work, rounds: int) -> float:
    work()
    return statistics.median(timeit.repeat(work, number=1, repeat=rounds))


def as_ipython(work: Work) -> float:
    """%timeit: the mean of seven runs, each of as many tens of calls as take a fifth of a second.

    A call of over two seconds is timed just once, so any warm-up that it needs must come first.
    """
    loops = 1
    while (seconds := timeit.timeit(work, number=loops)) < 0.2:
        loops *= 10
    if loops == 1 and seconds > 2:
        return seconds
    return statistics.mean(timeit.repeat(work, number=loops, repeat=7)) / loops


def require_agreement(on_cpu: Any, on_gpu: Any, tolerance: float) -> None:
    """Relative to the largest value, or to 1."""
    if not np.max(np.abs(on_cpu - on_gpu)) <= tolerance * max(1, np.max(np.abs(on_cpu))):
        sys.exit("the CPU's and the GPU's answers differ")


def report(libraries: list[ModuleType], **seconds: float) -> None:
    print("libraries:", ", ".join(f"{one.__name__} {one.__version__}" for one in libraries))
    for name, value in seconds.items():
        print(f"{name}: {value}")
