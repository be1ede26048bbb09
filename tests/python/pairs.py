"""Quick ways to try `fairspeed.speedup` without a GPU."""

from functools import wraps
from unittest.mock import patch

import fairspeed
from fairspeed import Contender, run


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
