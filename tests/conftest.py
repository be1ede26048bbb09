"""Where the built product is, how tests call it, and what they need of the machine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import one_node

BUILD = Path(os.environ.get("FAIRSPEED_BUILD_DIR", Path(__file__).parent.parent / "build")).resolve()
sys.path.insert(0, str(BUILD / "python"))

# While its variable is set, a test that uses one of these fixtures fails for whatever would have skipped it.
REQUIRED_BY = {
    "gpu": "FAIRSPEED_REQUIRE_GPU",
    "browser": "FAIRSPEED_REQUIRE_BROWSER",
    "opencl": "FAIRSPEED_REQUIRE_OPENCL",
    "latex": "FAIRSPEED_REQUIRE_LATEX",
    "slurm": "FAIRSPEED_REQUIRE_SLURM",
}
# Under `--dist loadgroup`, the tests that use one of these take turns in one process.
ONE_AT_A_TIME = ("gpu", "slurm")


def pytest_configure(config):
    config.fairspeed_build = BUILD
    config.addinivalue_line("markers", "xdist_group(name): runs in one process with the rest of its group")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for name in set(ONE_AT_A_TIME).intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    variables = [REQUIRED_BY[name] for name in item.fixturenames if name in REQUIRED_BY]
    if report.skipped and (required := list(filter(os.environ.get, variables))):
        report.outcome = "failed"
        report.longrepr = f"{required[0]} is set, so this test may not be skipped. {report.longrepr[-1]}"


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture
def cli(tmp_path):
    """Runs `fairspeed ARGS...` in the test's own folder, and checks its exit status unless that is None."""

    def call(*args, status=0, env=None, **options):
        done = subprocess.run(
            [BUILD / "bin" / "fairspeed", *map(str, args)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            **options,
        )
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    return call


@pytest.fixture(scope="session")
def machine():
    """What `fairspeed machine --json` prints."""
    return json.loads(subprocess.check_output([BUILD / "bin/fairspeed", "machine", "--json"]))


@pytest.fixture(scope="session")
def gpu(machine):
    if not machine["gpus"]:
        pytest.skip(machine["no_gpu_reason"])


@pytest.fixture(scope="session")
def opencl():
    """An OpenCL device that is the CPU."""
    command = [BUILD / "bin/fairspeed", "machine", "--json", "--opencl=cpu"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0 or not json.loads(done.stdout)["cpu_devices"]:
        pytest.skip(done.stderr or "no OpenCL")


@pytest.fixture(scope="session")
def browser():
    """The path of Chromium or Chrome."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return next(found, None) or pytest.skip("chromium is not installed")


@pytest.fixture(scope="session")
def latex():
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed; scripts/setup --latex installs it")


@pytest.fixture(scope="module")
def slurm():
    if reason := one_node.why_not():
        pytest.skip(reason)
    with one_node.started() as cluster:
        yield cluster
