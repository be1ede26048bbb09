import os
from importlib.util import find_spec

import pytest


@pytest.fixture
def need_gpu(gpu):
    """Skips the test unless there is a GPU and these libraries."""

    def need(*libraries):
        if missing := [name for name in libraries if not find_spec(name)]:
            pytest.skip(f"needs {' and '.join(missing)}")

    return need


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    return pytest.importorskip("jax")
