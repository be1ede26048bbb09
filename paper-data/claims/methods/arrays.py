"""usage: arrays.py fft|product SIDE, or arrays.py sum ELEMENTS

One call on a square of doubles, in NumPy and in CuPy: the median of five after a warm-up, with waiting.
"""

import math
import sys

import cupy as cp
import numpy as np
from timing import report, require_agreement, warm_median

operation, size = sys.argv[1], int(sys.argv[2])
side = math.isqrt(size) if operation == "sum" else size
host = np.random.default_rng(1).random((side, side))
data = np.exp(2j * np.pi * host) if operation == "fft" else host
resident = cp.asarray(data)
call = {
    "fft": lambda xp, x: xp.fft.fft(x),
    "product": lambda xp, x: x.dot(x),
    "sum": lambda xp, x: xp.sum(x),
}[operation]


def on_gpu() -> None:
    call(cp, resident)
    cp.cuda.Device().synchronize()


cpu, gpu = warm_median(lambda: call(np, data), 5), warm_median(on_gpu, 5)
require_agreement(call(np, data), cp.asnumpy(call(cp, resident)), 1e-9)
report([np, cp], cpu=cpu, gpu=gpu)
