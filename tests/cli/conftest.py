import json
from dataclasses import dataclass

import pytest


@dataclass
class Run:
    results: dict
    stdout: str
    stderr: str

    @property
    def rows(self):
        return self.results["measurements"]

    def row(self, contender, transfer="resident"):
        (row,) = (r for r in self.rows if (r["contender"], r["transfer"]) == (contender, transfer))
        return row

    def speedups(self):
        return {speedup["transfer"]: speedup for speedup in self.results["speedups"]}


@pytest.fixture(scope="session")
def plugin(build):
    """The --plugin options for test plugins."""
    return lambda *names: [f"--plugin={build}/lib/fairspeed-tests/lib{name}.so" for name in names]


@pytest.fixture
def run(cli, tmp_path):
    """`fairspeed run` on a small budget, and its results."""

    def call(*args, contenders=(), budget=0.05, **options):
        chosen = [f"--contender={name}" for name in contenders]
        done = cli("run", *args, *chosen, "--budget", budget, "--out=r.json", "--overwrite", **options)
        return Run(json.loads((tmp_path / "r.json").read_text()), done.stdout, done.stderr)

    return call


@pytest.fixture
def probe(run, plugin):
    """The same on the probe workload, with the mock GPU beside the CPU."""
    return lambda *args, **options: run("probe", *plugin("probe", "mock-gpu"), *args, **options)


@pytest.fixture
def refused(cli):
    """Expects exit 2 and one line of error, and returns that line."""

    def call(*args, **options):
        done = cli(*args, status=2, **options)
        errors = [line for line in done.stderr.splitlines() if line.startswith("fairspeed: ")]
        assert (done.stdout, errors) == ("", done.stderr.splitlines()[-1:])
        return errors[0]

    return call
