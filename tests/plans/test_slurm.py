"""Plans on a real Slurm."""

import json
from collections import Counter

import pytest

from one_node import until

SMALL = 'workloads = "probe"\ncontenders = "*/tuned"\nbudget = 0.01\n'


@pytest.fixture
def submit(submit, slurm):
    yield lambda *args, **options: submit(*args, env=slurm.env | options.pop("env", {}), **options)
    slurm.cancel_all()


def sizes(*paths):
    """How often each case was measured."""
    rows = (row for path in paths for row in json.loads(path.read_text())["measurements"])
    return Counter(row["params"]["n"] for row in rows)


def test_every_case_is_measured_once_after_a_cancel_and_a_lost_node(plan, submit, table, slurm, tmp_path):
    every = list(range(1, 17))
    plan(f"""
        workloads = "probe"
        contenders = "cpu/sleeps"
        budget = 0.3
        set.n = {every}
        [target.node]
        partition = "main"
        constraint = "alpha"
        time = "10:00"
        cases_per_job = 12
        setup = ["echo ready >> set-up.txt"]
        """)
    study = tmp_path / "study"

    def shards():
        return list(study.glob("jobs/main.node/*/[0-9].json"))

    assert "with 2 jobs" in submit().stdout
    until(lambda: sizes(*shards()), "a first case")
    slurm.cancel_all()
    first = len(sizes(*shards()))
    assert 0 < first < 12
    stopped = submit("--status")
    assert table(stopped)["main.node"].items() >= {"done": first, "missing": 16 - first}.items()
    assert "ended early; see study/jobs/main.node/0001/0.log" in stopped.stdout
    assert not json.loads((study / "main.node.json").read_text())["provenance"]["complete"]

    submit()
    until(lambda: len(sizes(*shards())) > first, "another case")
    slurm("scontrol", "update", f"nodename={slurm.host}", "state=down", "reason=test")
    slurm("scontrol", "update", f"nodename={slurm.host}", "state=resume")
    until(lambda: not slurm.jobs(), "the node to come back")
    assert len(sizes(*shards())) < 16

    assert table(submit("--wait"))["main.node"]["done"] == 16
    assert sizes(*shards()) == Counter(every)
    merged = json.loads((study / "main.node.json").read_text())
    assert [row["params"]["n"] for row in merged["measurements"]] == every
    assert merged["provenance"]["complete"]
    assert (tmp_path / "set-up.txt").read_text() == "ready\n" * len(shards())
    assert "submitted" not in submit().stdout
    assert slurm.jobs() == []


def test_arrays_keep_to_the_limit_and_queued_cases_are_not_submitted_again(plan, submit, table, slurm):
    sweep = f"set.n = {list(range(1, 101))}\nset.weight = {list(range(1, 101))}\n"
    target = '[target.node]\npartition = "closed"\ncases_per_job = 1000\n'
    plan(SMALL + sweep + target)
    assert "10000 of 10000 cases in 10 jobs and 3 arrays" in submit("--dry-run").stdout
    assert slurm.jobs() == []

    assert table(submit())["main.node"]["queued"] == 10_000
    queued = slurm.jobs()
    assert sorted(Counter(job.partition("_")[0] for job in queued).values()) == [2, 4, 4]
    assert "OverSubscribe=NO" in slurm("scontrol", "show", "job", queued[0])
    assert table(submit(env={"SQUEUE_PARTITION": "main"}))["main.node"]["queued"] == 10_000
    assert slurm.jobs() == queued

    plan(SMALL + "seed = 2\n" + sweep + target)
    assert "(then nothing, now --seed=2)" in submit(status=2).stderr
    plan(SMALL + sweep + target)
    slurm("scancel", queued[1])
    assert "with 1 job\n" in submit().stdout
    assert len(slurm.jobs()) == 10


@pytest.mark.parametrize("key", ["partition", "constraint"])
def test_a_target_that_slurm_refuses_stops_the_whole_plan(plan, submit, slurm, tmp_path, key):
    plan(f'{SMALL}[target.good]\npartition = "closed"\n[target.bad]\n{key} = "other"\n')
    assert submit(status=2).stderr.startswith(f"fairspeed: plan.toml: target.bad.{key}: sbatch says: ")
    assert slurm.jobs() == []
    assert not (tmp_path / "study").exists()


def test_a_cpu_node_against_a_gpu_node_is_labelled(plan, submit, cli, slurm, tmp_path):
    targets = '[target.plain]\n[target.card]\ngpus = 1\nagainst = "plain"\n'
    parts = '[part.link]\ncommand = "transfer"\nmax_bytes = "4Ki"\ndevice = "mock"\n[part.run]\n'
    plan(SMALL + parts + targets, plugins=("probe", "mock-gpu"))
    study = "it's $(touch x) 100%a study"
    submit("--wait", out=study)
    files = {path.name: json.loads(path.read_text()) for path in (tmp_path / study).glob("*.json")}
    assert set(files) == {"link.card.json", "run.plain.json", "run.card.json"}
    assert files["link.card.json"]["transfers"]["points"]
    assert not list(tmp_path.rglob("x"))

    own, paired = files["run.plain.json"], files["run.card.json"]
    assert paired["measurements"][0]["seconds"] == own["measurements"][0]["seconds"]
    assert {row["device"]: row["machine"] for row in paired["measurements"]} == {
        "cpu": "",
        "mock": f"card ({own['machine']['host']})",
    }
    codes = [{warning["code"] for warning in speedup["warnings"]} for speedup in paired["speedups"]]
    assert ["different-machines" in found for found in codes] == [True] * 3
    assert "Some rows were recorded on card" in cli("show", study).stdout


def test_a_failing_set_up_line_ends_the_job_and_is_shown(plan, submit, table):
    plan(f'{SMALL}[target.node]\nsetup = ["no-such-module load cuda"]\n')
    done = submit("--wait", status=1)
    assert table(done)["main.node"]["missing"] == 1
    assert "no-such-module: command not found" in done.stdout
