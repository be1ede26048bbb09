"""What does fairspeed add to the time of a short call?

A 64 x 64 product is timed by the harness, and in a plain loop that waits for the device after each call.
"""

import statistics
import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np

import fairspeed
from fairspeed import Contender

a = np.random.default_rng(1).random((64, 64), dtype=np.float32)


def product(a, b):
    return a @ b


def in_a_loop(device, name):
    library = import_module(name)
    x = library.asarray(a, device=device) if name == "torch" else library.asarray(a)
    wait = {"cupy": lambda: library.cuda.runtime.deviceSynchronize, "torch": lambda: library.cuda.synchronize}
    finish = wait[name]() if device == "cuda" else lambda: None
    seconds = []
    for _ in range(2000):
        start = time.perf_counter()
        product(x, x)
        finish()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


for name, devices in {"numpy": ["cpu"], "cupy": ["cuda"], "torch": ["cpu", "cuda"]}.items():
    if not find_spec(name):
        continue
    sides = {device: Contender(f"{device}/{name}", product, arrays=name) for device in devices}
    for cache in ("warm", "cold"):
        cpu, gpu = sides.get("cpu", product), sides.get("cuda")
        results = fairspeed.speedup(
            cpu, gpu, a, a, transfer="resident", cache=cache, budget=0.5, progress=False
        )
        for row in results.measurements:
            if row.contender.endswith(name):
                harness, loop = 1e6 * row.median_seconds, 1e6 * in_a_loop(row.device, name)
                print(f"{row.contender:10} {cache} caches: {harness:5.1f} us; {loop:5.1f} us in a plain loop")
