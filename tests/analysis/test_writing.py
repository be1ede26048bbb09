"""What is written is whole or refused, and loses nothing of what was read."""

import json
import os
import resource
import subprocess
from contextlib import closing

import pytest

import made_up
from fairspeed import _core
from fairspeed.errors import InputError
from fairspeed.model.results import Results
from fairspeed.report.anonymize import anonymized


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", ["export r.json --format=csv", "compare r.json r.json", "show r.json"])
def test_output_that_is_cut_short_exits_2(build, tmp_path, command, unbuffered):
    made_up.write(tmp_path / "r.json", made_up.suite(4))
    with (tmp_path / "output").open("w") as output:
        done = subprocess.run(
            [build / "bin/fairspeed", *command.split()],
            cwd=tmp_path,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=files_up_to(100),
        )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith("fairspeed: cannot write to standard output")


@pytest.mark.parametrize("command", [["report"], ["plot", "--figure=ladder"]])
def test_a_file_that_cannot_grow_leaves_the_earlier_folder_whole(cli, tmp_path, command):
    made_up.write(tmp_path / "r.json")
    cli(*command, "r.json", "--out=paper")
    before = contents(tmp_path / "paper")
    made_up.write(tmp_path / "r.json", made_up.case("other"))
    limit = files_up_to(max(map(len, before.values())) // 2)
    assert "cannot write paper/" in cli(*command, "r.json", "--out=paper", status=2, preexec_fn=limit).stderr
    assert contents(tmp_path / "paper") == before


def test_a_project_that_cannot_be_written_whole_is_not_begun(cli, tmp_path):
    cli("new", "blur", "--dir=whole")
    limit = files_up_to(max(map(len, contents(tmp_path / "whole").values())) - 1)
    cli("new", "blur", "--dir=short", status=2, preexec_fn=limit)
    assert contents(tmp_path / "short") == {}


def test_accents_are_printed_in_an_ascii_locale(cli, tmp_path):
    (tmp_path / "zoë.toml").write_text('source = "Zoë Ångström"\nworkload = "sort"\nfactor = 12\n', "utf-8")
    made_up.write(tmp_path / "r.json")
    forced = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    assert (
        "Zoë Ångström" in cli("claims", "zoë.toml", "--results=r.json", env=forced, encoding="utf-8").stdout
    )


def test_unknown_fields_are_written_again_but_not_anonymized(tmp_path):
    def owners(document):
        row = document["measurements"][1]
        return [document, document["machine"]["cpu"], row, row["work"], document["speedups"][0]]

    document = made_up.results().to_dict()
    for number, owner in enumerate(owners(document)):
        owner["a/b~"] = {"by": ["Zoë", number, None]}
    (tmp_path / "r.json").write_text(json.dumps(document))
    results = Results.read(tmp_path / "r.json")
    results.write(tmp_path / "copy.json")
    assert json.loads((tmp_path / "copy.json").read_bytes()) == document
    analysed = owners(Results.analyse(results.to_dict()).to_dict())
    assert ["a/b~" in owner for owner in analysed] == [True] * 4 + [False]
    assert "Zoë" not in anonymized(results).to_json()


def one_case(number, started="2026-01-01T00:00:00Z"):
    document = made_up.document(made_up.case(f"job{number}"))
    document["provenance"] |= {"complete": False, "started": started}
    return Results.analyse(document)


def test_every_state_that_a_kill_can_leave_has_every_finished_case(tmp_path):
    def left_with(file, journal):
        (tmp_path / "left.json").write_bytes(file)
        (tmp_path / "left.json.fairspeed-journal").write_bytes(journal)
        return [case.workload for case in Results.read(tmp_path / "left.json").cases]

    out, names, journal, journalled = tmp_path / "r.json", [], b"", 0
    with closing(_core.Writer(out, False)) as writer:
        for number in range(14):
            one_case(number).append_to(writer)
            names.append(f"job{number}")
            earlier, journal = journal, (tmp_path / "r.json.fairspeed-journal").read_bytes()
            assert left_with(out.read_bytes(), journal) == names
            if journal:
                journalled += 1
                assert left_with(out.read_bytes(), journal[:-20]) == names[:-1]
            else:
                assert left_with(out.read_bytes(), earlier) == names
        with pytest.raises(InputError, match="another run is writing"):
            made_up.results().write(out)
    assert journalled > 4 and not (tmp_path / "r.json.fairspeed-journal").exists()
    assert len(Results.read(out).cases) == 14

    strangers = json.dumps(one_case(99, started="2026-02-02T00:00:00Z").to_dict()) + "\n"
    assert left_with(out.read_bytes(), strangers.encode()) == names
