"""usage: signal_filter.py SIDE RADIUS

convolve2d of random doubles, in SciPy and in CuPy, each as %timeit times it. The GPU's calls are waited for.
"""

import sys

import cupy as cp
import numpy as np
import scipy.signal
from cupyx.scipy.signal import convolve2d
from timing import as_ipython, report, require_agreement

side, window = int(sys.argv[1]), 2 * int(sys.argv[2]) + 1
random = np.random.default_rng(1)
image, weights = random.random((side, side)), random.random((window, window))
resident = cp.asarray(image), cp.asarray(weights)


def on_gpu() -> None:
    convolve2d(*resident)
    cp.cuda.Device().synchronize()


require_agreement(scipy.signal.convolve2d(image, weights), cp.asnumpy(convolve2d(*resident)), 1e-12)
report([scipy, cp], cpu=as_ipython(lambda: scipy.signal.convolve2d(image, weights)), gpu=as_ipython(on_gpu))
