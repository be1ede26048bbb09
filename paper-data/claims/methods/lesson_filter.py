"""usage: lesson_filter.py resident|copies|no-wait SIDE RADIUS

SciPy's convolve2d of spikes with a Gaussian, timed once, against CuPy's under one of the lesson's timers.
"""

import sys
import timeit

import cupy as cp
import numpy as np
import scipy.signal
from cupyx.profiler import benchmark
from cupyx.scipy.signal import convolve2d
from timing import once, report, require_agreement

timer, side, radius = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
image = np.zeros((side, side))
image[8::16, 8::16] = 1
bell = np.exp(-(np.linspace(-2, 2, 2 * radius + 1) ** 2) / 2)
weights = np.outer(bell, bell)
resident = cp.asarray(image), cp.asarray(weights)

require_agreement(scipy.signal.convolve2d(image, weights), cp.asnumpy(convolve2d(*resident)), 1e-12)
times = {"cpu": once(lambda: scipy.signal.convolve2d(image, weights))}
if timer == "no-wait":
    times["gpu"] = timeit.timeit(lambda: convolve2d(*resident), number=7) / 7
    cp.cuda.Device().synchronize()
    times["waited"] = benchmark(convolve2d, resident, n_repeat=10).gpu_times.mean()
elif timer == "copies":
    times["gpu"] = benchmark(
        lambda: cp.asnumpy(convolve2d(cp.asarray(image), cp.asarray(weights))), n_repeat=10
    ).gpu_times.mean()
else:
    times["gpu"] = benchmark(convolve2d, resident, n_repeat=10).gpu_times.mean()
report([scipy, cp], **times)
