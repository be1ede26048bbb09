"""Bad usage gets one line and exit 2, and leaves nothing behind."""

import json
import os
import subprocess

import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--set=n=0", "n"),
        ("--set=n=-1", "-1"),
        ("--set=n=abc", "abc"),
        ("--set=n=2^50", "2^44"),
        ("--set=n=2^40", "TiB needed"),
        ("--set=n=4,2^21", "GPU memory"),
        ("--set=size=4", "size"),
        ("--set=n", "="),
        ("--set=n=1 --set=n=2", "twice"),
        ("--contender=cpu/tunde", "cpu/tuned"),
        ("--transfer=teleport", "pinned"),
        ("--preset=huge", "standard"),
        ("--threads=0", "--threads"),
        ("--budget=nan", "--budget"),
        ("--repeats=0", "--repeats"),
        ("--seed=-1", "--seed"),
        ("--cpus=9999", "--cpus"),
        ("--input=absent.npy", "absent.npy"),
        ("--plugin=absent.so", "absent.so"),
        ("--resume", "--out"),
        ("--frobnicate", "--frobnicate"),
        ("gemmm", "gemmm"),
    ],
)
def test_run_refuses(refused, plugin, tmp_path, arguments, cause):
    assert cause in refused("run", "probe", *plugin("probe", "mock-gpu"), *arguments.split())
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_other_commands_refuse(refused, plugin, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    assert "--help" in refused()
    assert "rnu" in refused("rnu")
    assert "results file" in refused("show")
    assert "notes.txt" in refused("show", "notes.txt")
    assert "interface 999" in refused("list", *plugin("other-version"))


def test_every_command_in_the_help_has_its_own(cli):
    for command in ("run", "list", "machine", "show"):
        assert f"  {command} " in cli("--help").stdout
        assert f"fairspeed {command}" in cli(command, "--help").stdout


def test_list_describes_a_plugins_workload(cli, plugin):
    assert "cpu/naive cpu/threaded cpu/tuned" in cli("list", *plugin("probe")).stdout
    workloads = json.loads(cli("list", "--json", *plugin("probe")).stdout)["workloads"]
    (probe,) = (workload for workload in workloads if workload["name"] == "probe")
    assert probe["params"][0] == {"name": "n", "help": "items", "default": 1000, "min": 1, "max": 2**44}


def test_machine_measures_its_roofs(cli):
    machine = json.loads(cli("machine", "--json").stdout)
    assert machine["roofs"]["cpu"].keys() >= {"f32", "f64", "bandwidth"}
    assert bool(machine["gpus"]) != bool(machine["no_gpu_reason"])


def test_bench_takes_google_benchmarks_flags_and_verifies(build, plugin):
    command = [build / "bin/fairspeed-bench", "probe", *plugin("probe", "mock-gpu"), "--set=n=64"]
    flags = ["--benchmark_filter=mock/(tuned|idle)/pinned", "--benchmark_format=json"]
    done = subprocess.run([*command, *flags], capture_output=True)
    tuned, idle = json.loads(done.stdout)["benchmarks"]
    assert tuned["name"].startswith("probe/n:64/") and tuned["real_time"] >= 6
    assert tuned["items_per_second"] == pytest.approx(64e3 / tuned["real_time"])
    assert "wrong" in idle["error_message"] and done.returncode == 1


def test_a_cpu_side_without_a_gpu_is_audited(run):
    done = run("saxpy", "--set=n=1000", f"--threads={os.cpu_count() + 1}", contenders=["cpu/tuned"])
    assert "[too-many-threads]" in done.stdout


def test_resuming_a_missing_file_starts_nothing(cli, tmp_path):
    assert "nothing to resume" in cli("run", "--resume", "--out=typo.json", status=2).stderr
    assert not (tmp_path / "typo.json").exists()


@pytest.mark.parametrize(
    ("arguments", "mark"),
    [
        ("run sort --set=n=1,024", "','"),
        ("run sort --set=n=1,000,000", "','"),
        ("run sort --set=n=1..1,024", "','"),
        ("run sort --set=n=1.000", "'.'"),
        ("run sort --set=n=1.048.576", "'.'"),
        ("run sort --set=n=1_000", "'_'"),
        ("run sort --threads=1,024", "','"),
        ("run sort --seed=1,500", "','"),
        ("run sort --repeats=1.000", "'.'"),
        ("run sort --set=n=1,2 --cases=1,002", "','"),
        ("run sort --budget=0,5", "comma"),
        ("transfer --max-bytes=65,536", "','"),
        ("programs --cpu=true --set=n=1,024", "','"),
        ("programs --cpu=true --threads=1,024", "','"),
        ("programs --cpu=true --budget=0,5", "comma"),
        ("compare a b --threshold=2,5%", "comma"),
    ],
)
def test_a_separator_in_a_number_is_named(refused, arguments, mark):
    assert mark in refused(*arguments.split()).replace(arguments.rpartition("=")[2], "")


def test_a_sweep_that_reads_as_one_number_gets_a_note(cli, plugin):
    done = cli("run", "probe", *plugin("probe"), "--contender=cpu/naive", "--once", "--set=n=65,536")
    assert "the comma makes n=65,536 a sweep; for one value, write 65536" in done.stderr


def test_points_and_commas_that_separate_no_thousands_are_taken(cli):
    listed = json.loads(cli("run", "sort", "--list", "--set=n=1.024k,1000.0,1,128,1.5e3").stdout)["cases"]
    assert {case["params"]["n"] for case in listed} == {1024, 1000, 1, 128, 1500}
