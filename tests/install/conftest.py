import json
import os
import shutil
import subprocess

import pytest


@pytest.fixture
def shell(tmp_path):
    """Runs a command in the test's own folder, expects it to succeed, and returns its output."""

    def call(*command, **options):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return call


@pytest.fixture
def compile_plugin(shell):
    """Builds a plugin's project as the documentation says to."""
    if not shutil.which("cmake"):
        # The plugins have CUDA contenders.
        (pytest.fail if os.environ.get("FAIRSPEED_REQUIRE_GPU") else pytest.skip)("cmake is not on PATH")

    def call(source, build, *options):
        shell("cmake", "-S", source, "-B", build, *options)
        shell("cmake", "--build", build, "--parallel", "3")

    return call


@pytest.fixture
def statuses(tmp_path):
    """The statuses of each contender's rows in a results file."""

    def call(name):
        found = {}
        for row in json.loads((tmp_path / name).read_text())["measurements"]:
            found.setdefault(row["contender"], set()).add(row["status"])
        return found

    return call
