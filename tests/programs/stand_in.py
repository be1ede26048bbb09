"""usage: stand_in.py WAY. A GPU program without a GPU: it uploads, launches ten kernels and downloads.

Like the driver, it loads the library in CUDA_INJECTION64_PATH. WAY says where its timer stands.
"""

import ctypes
import os
import sys
import time

KERNELS = 10
KERNEL_NS = 20_000_000
COPY_NS = 50_000_000
BYTES = 4096
LIBC = ctypes.CDLL(None)


class Gpu:
    def __init__(self):
        self.idle_at = 0
        self.events = {}
        self.cupti = None
        if tracer := os.environ.get("CUDA_INJECTION64_PATH"):
            ctypes.CDLL(tracer).InitializeInjection()
            if os.path.exists(os.environ["FAIRSPEED_CUPTI"]):  # noqa: PTH110
                self.cupti = ctypes.CDLL(os.environ["FAIRSPEED_CUPTI"])

    def now(self):
        """By a clock that the tracer does not record, as it leaves out the real driver's readings."""
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME) - SUSPENDED_NS

    def tell(self, name, *numbers):
        if self.cupti:
            getattr(self.cupti, f"mock_{name}")(*map(ctypes.c_uint64, numbers))

    def queue(self, name, nanoseconds, *numbers):
        start = max(self.idle_at, self.now())
        self.idle_at = start + nanoseconds
        self.tell(name, start, self.idle_at, *numbers)

    def launch(self, count=KERNELS):
        for _ in range(count):
            self.queue("kernel", KERNEL_NS)

    def copy(self, up):
        self.queue("copy", COPY_NS, BYTES, up)
        self.wait()

    def wait(self):
        """time.sleep would read a recorded clock, and two such readings may be a step apart by chance."""
        LIBC.usleep(max(0, self.idle_at - self.now()) // 1000 + 1)

    def record(self, event):
        self.events[event] = max(self.idle_at, self.now())
        self.tell("record", event)

    def elapsed(self, first, last):
        self.wait()
        self.tell("elapsed", first, last, self.events[last] - self.events[first])
        return (self.events[last] - self.events[first]) / 1e9


def timed(*steps, clock=time.perf_counter):
    start = clock()
    for step in steps:
        step()
    return clock() - start


def by_events():
    gpu.record(1)
    gpu.launch()
    gpu.record(2)
    return gpu.elapsed(1, 2)


def each_kernel():
    return [timed(lambda: gpu.launch(1), gpu.wait) for _ in range(KERNELS)]


SUSPENDED_NS = max(time.clock_gettime_ns(time.CLOCK_BOOTTIME) - time.monotonic_ns() for _ in range(20))
WAYS = {
    "forgets": lambda: timed(gpu.launch),
    "waits": lambda: timed(gpu.launch, gpu.wait),
    "events": by_events,
    "least": lambda: min(each_kernel()),
    "sum": lambda: sum(each_kernel()),
    "mean": lambda: timed(gpu.launch, gpu.wait) / KERNELS,
    "hidden": lambda: timed(gpu.launch, clock=lambda: gpu.now() / 1e9),
    "no-kernels": lambda: timed(gpu.wait),
}
gpu = Gpu()
if sys.argv[1] == "with-copies":
    seconds = timed(lambda: gpu.copy(True), gpu.launch, lambda: gpu.copy(False))
else:
    gpu.copy(True)
    seconds = WAYS[sys.argv[1]]()
    gpu.copy(False)
print(f"time: {seconds:.7f} s\nsum: 42", flush=True)
if "abruptly" in sys.argv:
    os._exit(0)
