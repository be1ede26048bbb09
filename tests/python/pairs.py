"""Quick ways to try `fairspeed.speedup` without a GPU."""

from functools import wraps
from unittest.mock import patch

import numpy as np

import fairspeed
from fairspeed import Contender, run

_NORMAL = np.random.default_rng(5).standard_normal((512, 512), dtype=np.float32)
MIXTURE_INPUTS = _NORMAL, 12 * _NORMAL


def cpu_results(function, *arguments, **options):
    """It runs once unless it has a budget."""
    options = {
        "once": "budget" not in options,
        "only": "cpu/*",
        "cache": "warm",
        "progress": False,
        **options,
    }
    return fairspeed.speedup(function, None, *arguments, **options)


def cpu_row(function, *arguments, **options):
    (found,) = cpu_results(function, *arguments, **options).measurements
    return found


def rival_row(function, rival, *arguments, arrays=None, **options):
    """The row of a second function, which meets the check that a GPU function would."""

    def with_rival(workload, contenders, **options):
        (first,) = contenders
        code = type(first.code)(rival, first.code.arguments, first.code.result)
        second = Contender("cpu/rival", code, arrays=arrays or first.arrays)
        return run(workload, contenders=[first, second], **options)

    with patch("fairspeed.api.comparing.run", wraps(run)(with_rival)):
        rows = {row.contender: row for row in cpu_results(function, *arguments, **options).measurements}
    return rows["cpu/rival"]


def codes(row):
    return {warning.code for warning in row.warnings}


def mixture(using):
    """Results that each round in their own way, by NumPy or a library that is spelt alike."""

    def function(a, wide):
        product = a @ a
        results = (
            product,
            product * (product > 0),
            (a - a.mean()).sum(),
            using.exp(wide),
            using.fft.fft(a),
        )
        return *results, a.cumsum(1), using.sin(wide), using.linalg.solve(a, a[0])

    return function
