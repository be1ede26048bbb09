"""Results and studies that 0.1.0 wrote open whole."""

import json
import shutil
from dataclasses import asdict

import pytest

import fairspeed

FILES = ["mock-gpu.json", "link.json", "opencl.json", "local/stopped.json", "cluster/main.node.json"]


def read(path):
    return json.loads(path.read_text())


def leaves(value, path=()):
    """Every value in a document, by its place."""
    if not (value and isinstance(value, dict | list)):
        return {path: value}
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, entry in entries for place, leaf in leaves(entry, (*path, key)).items()}


def lost(old, new):
    kept = leaves(new)
    return {place: value for place, value in leaves(old).items() if kept.get(place, ...) != value}


@pytest.mark.parametrize("name", FILES)
def test_every_field_reaches_the_dataclasses_and_is_written_again(released, name):
    original, results = read(released / name), fairspeed.load(released / name)
    results.write(released / "again.json")
    assert lost(original, read(released / "again.json")) == {}
    typed = {
        "format": 1,
        "provenance": asdict(results.provenance),
        "machine": asdict(results.machine),
        "measurements": list(map(asdict, results.measurements)),
        "speedups": list(map(asdict, results.speedups)),
        "transfers": results.transfers and asdict(results.transfers),
    }
    assert lost(original, typed) == {}


@pytest.mark.parametrize(
    ("name", "word"),
    [("mock-gpu.json", "mock/tuned"), ("link.json", "staged"), ("opencl.json", "opencl/tuned")],
)
def test_show_and_export(released, cli, name, word):
    assert word in cli("show", name).stdout
    assert word in cli("export", name, "--format=csv").stdout


def test_plot_and_report_take_files_and_studies(released, cli):
    cli("plot", "mock-gpu.json", "--out=figures")
    assert (released / "figures/ladder.pdf").read_bytes().startswith(b"%PDF")
    cli("report", "link.json", "local", "cluster", "--out=report")
    page = (released / "report/index.html").read_text()
    assert all(text in page for text in ("staged", "saxpy n=2^21", "saxpy n=3000000"))


def test_an_experiment_is_reproduced(released, cli):
    assert "has no ratio" in cli("reproduce", "local/finished.json", "--out=again.json", status=1).stdout
    before, after = (read(released / name)["provenance"] for name in ("local/finished.json", "again.json"))
    assert lost(before["experiment"], after["experiment"]) == {}


def counts(done, name):
    """Cases, done, running, queued and missing."""
    (words,) = (line.split() for line in done.stdout.splitlines() if line.startswith(f"{name} "))
    return list(map(int, words[1:6]))


def test_a_local_study_is_recognised_and_no_file_mixes_two_builds(released, cli):
    before = {path: path.read_bytes() for path in (released / "local").iterdir()}
    done = cli("submit", "local.toml", "--out=local", "--status")
    assert (counts(done, "finished"), counts(done, "stopped")) == ([2, 2, 0, 0, 0], [4, 1, 0, 0, 3])
    assert "the file is from 0.1.0 at dfe02e9" in cli("submit", "local.toml", "--out=local", status=2).stderr
    assert {path: path.read_bytes() for path in (released / "local").iterdir()} == before


def test_the_shards_of_a_study_are_merged_and_its_lost_job_is_run(released, cli, slurm):
    merged = released / "cluster/main.node.json"
    original = read(merged)
    shutil.move(merged, released / "moved.json")
    submit = "submit", "cluster.toml", "--out=cluster"
    assert counts(cli(*submit, "--status", env=slurm.env), "main.node") == [3, 2, 0, 0, 1]
    assert lost(original, read(merged)).keys() <= {("provenance", "command")}

    assert counts(cli(*submit, "--wait", env=slurm.env), "main.node") == [3, 3, 0, 0, 0]
    assert lost(original["measurements"], read(merged)["measurements"]) == {}
    (row,) = read(released / "cluster/main.node.2.json")["measurements"]
    assert (row["params"]["n"], row["status"]) == (4000000, "ok")
