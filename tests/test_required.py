"""A test that is required cannot be skipped."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest

@pytest.fixture
def gpu(): pass

def test_lacks_a_library(gpu): pytest.importorskip("no_such_library")
def test_lacks_the_browser(browser): pass
def test_needs_nothing(): pytest.skip()
"""


@pytest.mark.parametrize(
    ("required", "summary"),
    [((), "3 skipped"), (("GPU",), "1 failed, 2 skipped"), (("BROWSER",), "2 skipped, 1 error")],
)
def test_a_skip_becomes_a_failure(tmp_path, required, summary):
    for name in ("conftest.py", "one_node.py"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)
    (tmp_path / "test_some.py").write_text(TESTS)
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("FAIRSPEED_", "PYTEST_"))
    }
    env |= {"PATH": str(tmp_path)} | {f"FAIRSPEED_REQUIRE_{name}": "1" for name in required}
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, env=env, capture_output=True)
    assert done.stdout.decode().splitlines()[-1].startswith(f"{summary} in ")
    assert done.returncode == len(required)
