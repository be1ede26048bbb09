"""usage: lesson_sort.py N

NumPy's sort timed once, against the mean of ten of CuPy's by its own benchmark function.
"""

import sys

import cupy as cp
import numpy as np
from cupyx.profiler import benchmark
from timing import once, report, require_agreement

keys = np.random.default_rng(1).random(int(sys.argv[1])).astype(np.float32)
cpu = once(lambda: np.sort(keys))
resident = cp.asarray(keys)
gpu = benchmark(lambda: cp.sort(resident), n_repeat=10).gpu_times.mean()
require_agreement(np.sort(keys), cp.asnumpy(cp.sort(resident)), 0)
report([np, cp], cpu=cpu, gpu=gpu)
