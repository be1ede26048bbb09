"""No run loses results: its own, or another's."""

import json
import os
import resource
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture
def options(plugin):
    return ["probe", *plugin("probe"), "--contender=cpu/sleeps", "--budget=0.2"]


def cases(path):
    return json.loads(path.read_text())["measurements"] if path.exists() else []


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@contextmanager
def running(build, folder, *arguments, until):
    """A run that is held still once `until()` is true, and is killed at the end if it lives."""
    command = [build / "bin/fairspeed", "run", *arguments]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as run,
    ):
        try:
            while not until():
                assert run.poll() is None
                time.sleep(0.002)
            run.send_signal(signal.SIGSTOP)
            yield run
        finally:
            run.kill()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_a_file_that_resume_finishes(build, cli, refused, options, tmp_path, stop):
    out = tmp_path / "r.json"
    command = ["run", *options, "--set=n=1..32", "--out", out]
    with subprocess.Popen(
        [build / "bin/fairspeed", *command], stderr=subprocess.PIPE, process_group=0
    ) as run:
        while not cases(out):
            assert run.poll() is None
            time.sleep(0.01)
        # Ctrl-C reaches the worker too, and SIGKILL does not. Standard error closes once both have gone.
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        errors = run.communicate(timeout=60)[1]
    assert stop == signal.SIGKILL or (run.returncode == 130 and b"--resume" in errors)
    before = cases(out)
    assert len(before) < 6 and "--resume" in cli("show", out).stdout

    assert "other seed" in refused(*command, "--resume", "--seed=2")
    cli(*(command if stop == signal.SIGINT else ["run", "--out", out]), "--resume")
    after = cases(out)
    assert after[: len(before)] == before
    assert [(row["params"]["n"], row["status"]) for row in after] == [(2**i, "ok") for i in range(6)]
    assert json.loads(out.read_text())["provenance"]["complete"]


def test_a_file_is_not_finished_on_another_machine(cli, refused, options, tmp_path):
    cli("run", *options, "--once", "--out=r.json")
    results = json.loads((tmp_path / "r.json").read_text())
    results["provenance"]["complete"] = False
    results["machine"]["cpu"]["model"] = "Another CPU"
    (tmp_path / "r.json").write_text(json.dumps(results))
    assert "Another CPU" in refused("run", "--resume", "--out=r.json")


def test_no_file_is_overwritten_unasked(cli, refused, options, tmp_path):
    cli("run", *options, "--once")
    cli("run", *options, "--once")
    first, _ = (tmp_path / "results").iterdir()
    kept = first.read_bytes()
    assert "exists" in refused("run", *options, "--out", first)
    refused("run", *options, "--set=n=0", "--out", first, "--overwrite")
    assert first.read_bytes() == kept


@pytest.mark.parametrize("option", ["--out=file/r.json", "--out=.", "--save=file/data", "--report=file/page"])
def test_an_unwritable_place_is_refused_before_measuring(cli, options, tmp_path, option):
    (tmp_path / "file").write_text("mine")
    assert len(cli("run", *options, option, status=2).stderr.splitlines()) == 1
    assert (tmp_path / "file").read_text() == "mine"


def test_a_full_disk_leaves_the_cases_so_far(cli, refused, options, tmp_path):
    command = ["run", *options, "--once", "--set=n=1..2^15", "--out=r.json"]
    assert "r.json" in refused(*command, preexec_fn=files_up_to(8000))
    assert 0 < len(cases(tmp_path / "r.json")) < 16
    cli(*command, "--resume")
    assert len(cases(tmp_path / "r.json")) == 16
    assert [file.name for file in tmp_path.iterdir()] == ["r.json"]


def test_show_prints_what_run_printed_and_the_file_obeys_the_schema(cli, probe, build):
    done = probe(contenders=["*/tuned", "cpu/naive", "cpu/throws", "cpu/missing"], status=1)
    assert done.stdout.startswith(cli("show", "r.json").stdout)
    jsonschema = pytest.importorskip("jsonschema")
    jsonschema.validate(
        done.results, json.loads((build / "share/fairspeed/tests/results.schema.json").read_text())
    )


def test_a_second_writer_is_refused_at_its_start(build, refused, options, plugin, tmp_path):
    (tmp_path / "times.csv").write_text("device,seconds\ncpu,2\ngpu,1\n")
    (tmp_path / "link.json").symlink_to("r.json")
    with running(
        build, tmp_path, *options, "--set=n=1..32", "--out=r.json", until=(tmp_path / "r.json").exists
    ):
        for command in (
            ["run", *options, "--overwrite"],
            ["run", "--resume"],
            ["transfer", *plugin("probe", "mock-gpu"), "--device=mock", "--overwrite"],
            ["programs", "--cpu=true", "--overwrite"],
            ["import", "times.csv", "--workload=job", "--overwrite"],
        ):
            assert "another run is writing" in refused(*command, "--out=link.json")


def test_the_printed_command_resumes_the_same_run(build, cli, options, tmp_path):
    others = ["--cases=2-5", "--save=my data", "--timeout=30", "--detail"]
    arguments = *options, "--set=n=1..32", "--out=r.json", "--overwrite", *others
    out = tmp_path / "r.json"
    with running(build, tmp_path, *arguments, "--report=page", until=lambda: cases(out)) as run:
        run.send_signal(signal.SIGINT)
        run.send_signal(signal.SIGCONT)
        assert run.wait() == 130
    words = shlex.split((tmp_path / "log").read_text().rpartition("use: ")[2])
    assert set(words) == {"fairspeed", "run", "--resume", "--out=r.json", "--report=page", *others}
    cli(*words[1:])
    assert [row["params"]["n"] for row in cases(out)] == [2, 4, 8, 16]
    assert len(list((tmp_path / "my data").iterdir())) == 4 and (tmp_path / "page/index.html").exists()


def test_out_never_replaces_what_a_command_reads(refused, tmp_path):
    text = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n"
    (tmp_path / "m.mtx").write_text(text)
    (tmp_path / "link").symlink_to("m.mtx")
    (tmp_path / "times.csv").write_text("device,seconds\ncpu,2\n")
    for command in (
        ["run", "spmv", "--input=m.mtx"],
        ["run", "--plugin=m.mtx"],
        ["transfer", "--plugin=m.mtx"],
        ["programs", "--cpu=cat m.mtx"],
        ["programs", "--cpu=dd if={name}.mtx", "--set=name=a,m"],
        ["import", "times.csv", "--map=m.mtx"],
    ):
        assert "--out would replace m.mtx" in refused(*command, "--out=link", "--overwrite")
    assert (tmp_path / "m.mtx").read_text() == text


def sweep(options, count):
    return (
        *options[:2],
        "--contender=cpu/naive",
        "--once",
        "--set=n=" + ",".join(map(str, range(1, count + 1))),
    )


def test_ten_times_the_cases_write_about_ten_times_the_bytes(cli, options):
    def bytes_written():
        """Those of a child count once it has ended."""
        return int(Path("/proc/self/io").read_text().split()[3])

    def cost(count):
        before = bytes_written()
        cli("run", *sweep(options, count), f"--out={count}.json")
        return bytes_written() - before

    assert 0 < cost(300) < 13 * cost(30)


def test_a_kill_loses_none_of_the_cases_in_the_journal(build, cli, options, tmp_path):
    out, journal = tmp_path / "r.json", tmp_path / "r.json.fairspeed-journal"

    def journalled():
        lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
        return [row for line in lines for row in json.loads(line)["measurements"]]

    with running(build, tmp_path, *sweep(options, 200), "--out=r.json", until=lambda: len(journalled()) > 4):
        pass
    assert "1,2,3,4,5,6" not in journal.read_text()
    finished = {row["params"]["n"]: row for row in cases(out) + journalled()}
    # The last line of the progress names the case that had begun.
    begun = int((tmp_path / "log").read_text().rpartition("[")[2].partition("/")[0])
    assert len(finished) >= begun - 1
    cli("run", "--resume", "--out=r.json")
    assert cases(out)[: len(finished)] == list(finished.values())
    assert [row["params"]["n"] for row in cases(out)] == list(range(1, 201)) and not journal.exists()


def test_resume_keeps_fields_that_it_does_not_know(cli, options, tmp_path):
    out = tmp_path / "r.json"
    cli("run", *sweep(options, 3), "--cases=1", "--out", out)
    results = json.loads(out.read_text())
    results["provenance"]["complete"] = False
    results["measurements"][0]["note"] = results["machine"]["note"] = {"by": ["me"]}
    out.write_text(json.dumps(results))
    cli("run", "--resume", "--out", out)
    assert [row.get("note") for row in cases(out)] == [{"by": ["me"]}, None, None]
    assert json.loads(out.read_text())["machine"]["note"] == {"by": ["me"]}


def test_a_saved_file_that_cannot_grow_is_no_contenders_fault(cli, refused, options, tmp_path):
    command = "run", *options, "--once", "--set=n=2^16", "--save=data"
    cli(*command)
    largest = max((tmp_path / "data").glob("*/*"), key=lambda file: file.stat().st_size)
    inputs = {file: file.read_bytes() for file in largest.parent.iterdir()}
    assert "cannot write data/" in refused(*command, preexec_fn=files_up_to(20_000))
    left = {file: file.read_bytes() for file in largest.parent.iterdir()}
    assert left and left.items() <= inputs.items()
