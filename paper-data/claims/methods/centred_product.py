"""usage: centred_product.py SIDE

A matrix of ones, transposed, times itself less its columns' means: NumPy against compiled JAX, under %timeit.
"""

import sys
from typing import Any

import jax
import numpy as np
from timing import as_ipython, report, require_agreement


def scatter(matrix: Any) -> Any:
    centred = matrix - matrix.mean(axis=0)
    return matrix.T @ centred


side = int(sys.argv[1])
ones = np.ones((side, side), np.float32)
resident, compiled = jax.device_put(ones, jax.devices("gpu")[0]), jax.jit(scatter)
require_agreement(scatter(ones), np.asarray(compiled(resident)), 1e-3)
cpu = as_ipython(lambda: scatter(ones))
report([np, jax], cpu=cpu, gpu=as_ipython(lambda: compiled(resident).block_until_ready()))
