import os
from importlib.util import find_spec

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture
def need_gpu(gpu, own_cpus):
    """Skips the test unless there is a GPU and these libraries."""

    def need(*libraries):
        if missing := [name for name in libraries if not find_spec(name)]:
            pytest.skip(f"needs {' and '.join(missing)}")

    return need


@pytest.fixture
def own_cpus():
    """Under xdist, two CPUs for this process alone. Pools that spin on shared CPUs are very slow."""
    cpus = sorted(os.sched_getaffinity(0))
    if "PYTEST_XDIST_WORKER" in os.environ:
        first = 2 * int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw"))
        os.sched_setaffinity(0, {cpus[place % len(cpus)] for place in (first, first + 1)})
    with threadpool_limits(len(os.sched_getaffinity(0))):
        yield
    os.sched_setaffinity(0, cpus)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    return pytest.importorskip("jax")
