import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Outcome:
    text: str
    results: dict

    @property
    def rows(self):
        return self.results["measurements"]

    @property
    def rungs(self):
        return {rung["name"]: rung for rung in self.results["programs"]["ladders"][0]["rungs"]}

    def codes(self, row):
        return {warning["code"] for warning in self.rows[row]["warnings"]}


@pytest.fixture
def script(tmp_path):
    """Writes a shell script into the test's folder, and gives the command that runs it."""

    def write(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
        return f"./{name}"

    return write


@pytest.fixture
def programs(cli, tmp_path):
    """Runs `fairspeed programs` for the fewest rounds, into run.json. The text has its lines joined."""

    def run(*arguments, **options):
        done = cli("programs", "--budget=0.001", "--out=run.json", *arguments, **options)
        return Outcome(" ".join(done.stdout.split()), json.loads((tmp_path / "run.json").read_text()))

    return run


@pytest.fixture
def stand_in(build):
    """The command of stand_in.py, and the variables that have the tracer load a stand-in for CUPTI."""
    cupti = build / "lib/fairspeed-tests/libmock-cupti.so"
    if not cupti.exists():
        pytest.skip("this build has no tracer")
    return f"{sys.executable} -SI {Path(__file__).with_name('stand_in.py')}", {"FAIRSPEED_CUPTI": str(cupti)}


@pytest.fixture(autouse=True)
def hidden_gpu(request, monkeypatch):
    """With a GPU, every run would first measure its roofs."""
    if "machine" not in request.fixturenames:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
