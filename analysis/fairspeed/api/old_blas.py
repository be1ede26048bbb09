"""Whether a call runs in an OpenBLAS that uses a kernel older than the CPU."""

import ctypes
import mmap
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# The kernels for each kind of SIMD, the widest first, by its flag in /proc/cpuinfo.
_AVX512 = ("skylakex", "cooperlake", "sapphirerapids")
_KERNELS = {"avx512vl": ("AVX-512", _AVX512), "avx2": ("AVX2", (*_AVX512, "haswell", "zen", "excavator"))}
_CODE = re.compile(r"^(\w+)-(\w+) r-xp \S+ \S+ \S+ +(.*)\n(?:.*\n)*?Rss: +(\d+)", re.MULTILINE)
_ATTEMPTS = 50
_PAUSE_SECONDS = 0.005


def _complaint(pool: Any) -> str | None:
    kernel = getattr(pool, "architecture", None)
    if pool.internal_api != "openblas" or not kernel:
        return None
    flags = set(Path("/proc/cpuinfo").read_text().split())
    simd, fitting = next((found for flag, found in _KERNELS.items() if flag in flags), ("", ()))
    if not simd or kernel.lower() in fitting:
        return None
    return (
        f"it calls an OpenBLAS that runs its {kernel} kernel on a CPU with {simd}; "
        "unset OPENBLAS_CORETYPE, or update OpenBLAS"
    )


class OldBlasWatch:
    """Unmaps the pages of such a library's code, which the kernel maps again only if that code runs.

    Nothing else shows a call into BLAS, which may be an operator, or lie deep in another library.
    """

    def __init__(self, pools: Iterable[Any]) -> None:
        found = {str(Path(pool.filepath).resolve()): _complaint(pool) for pool in pools}
        self._complaints = {path: complaint for path, complaint in found.items() if complaint}
        if not self._complaints:
            return
        advise = ctypes.CDLL(None).madvise
        advise.argtypes = (ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int)
        # Its threads may still be spinning after someone else's call.
        for _ in range(_ATTEMPTS):
            for start, end, _path in self._mapped():
                advise(start, end - start, mmap.MADV_DONTNEED)
            time.sleep(_PAUSE_SECONDS)
            if not self._mapped():
                return
        self._complaints = {}

    def _mapped(self) -> list[tuple[int, int, str]]:
        found = _CODE.findall(Path("/proc/self/smaps").read_text(errors="surrogateescape"))
        return [
            (int(start, 16), int(end, 16), path)
            for start, end, path, resident in found
            if path in self._complaints and int(resident)
        ]

    def complaints(self) -> list[str]:
        """One for each library whose code has run since."""
        return [self._complaints[path] for _, _, path in self._mapped()] if self._complaints else []
