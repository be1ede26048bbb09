"""What to try when the default check rejects an answer that may be right after all."""

from dataclasses import replace

import numpy as np

from fairspeed.api.closeness import Expected, passed
from fairspeed.api.dense import Array

# The precision of each arithmetic that a contender may declare.
EPSILONS = {"f32": 2.0**-23, "tf32": 2.0**-10, "f16": 2.0**-10, "bf16": 2.0**-7}

KEPT = "the CPU function returns an array that it keeps, which has been overwritten; return a copy"
VARIES = "the CPU function's answer differs from call to call; pass verify= to say what is right"


def remedy(expected: Expected, got: Array) -> str:
    if got.dtype.kind in "fc" and np.isnan(got).all():
        return "it is all NaN, or was never written"
    if passed(replace(expected, values=np.abs(expected.values), rounded=None).check(np.abs(got))):
        return "only signs differ; if they are arbitrary, as an eigenvector's are, pass verify="
    if expected.scale is None:
        return "if ties or labels may fall either way, pass verify="
    tolerance = expected.tolerance
    if passed(Expected.within("", expected.values, tolerance).check(got)):
        return f"only small values differ; if they do not matter, pass tolerance={tolerance:.0e}"
    in_order = Expected.within("", np.sort(expected.values, axis=None), tolerance)
    if passed(in_order.check(np.sort(got, axis=None))):
        return "the values are right, in another order; if any order will do, pass verify="
    if passed(expected.coarsened(EPSILONS["tf32"]).check(got)):
        return 'it is near; for TF32 declare Contender(..., arithmetic="tf32"), and otherwise pass tolerance='
    return "if several answers are right, as with a solver or a clustering, pass verify="
