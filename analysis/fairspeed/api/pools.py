"""The thread pools behind Python's libraries: BLAS, OpenMP and PyTorch's."""

import sys
from typing import Any


class Pools:
    """Holds them all to a row's thread count.

    A limit stays until another is wanted, since changing it can start threads just before the clock does.
    """

    def __init__(self) -> None:
        self._controllers: list[Any] = []
        self._modules = 0
        # By name: the pool, and its threads before the run.
        self._originals: dict[str, tuple[Any, int]] = {}

    def controllers(self) -> list[Any]:
        # GPU contenders and built-in ones need no threadpoolctl.
        from threadpoolctl import ThreadpoolController

        # Finding the pools is slow, and a new one comes only with an import.
        if self._modules != len(sys.modules):
            self._controllers = ThreadpoolController().lib_controllers
            self._modules = len(sys.modules)
        return self._controllers

    def limit(self, threads: int) -> None:
        pools = {"torch": sys.modules["torch"]} if "torch" in sys.modules else {}
        pools |= {pool.filepath: pool for pool in self.controllers()}
        for name, pool in pools.items():
            self._originals.setdefault(name, (pool, pool.get_num_threads()))
        for pool in pools.values():
            if pool.get_num_threads() != threads:
                pool.set_num_threads(threads)

    def lift(self) -> None:
        """Leaves no pool with fewer threads than it had before the run."""
        for pool, threads in self._originals.values():
            if pool.get_num_threads() < threads:
                pool.set_num_threads(threads)

    def restore(self) -> None:
        for pool, threads in self._originals.values():
            pool.set_num_threads(threads)
        self._originals.clear()
