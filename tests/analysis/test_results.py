"""The Python view of a results file agrees with the C++ library's."""

import dataclasses
import json
import os
from pathlib import Path

import pytest

import made_up
from fairspeed import InputError, cli
from fairspeed.model.ratios import ratio_of
from fairspeed.model.results import Results

EXAMPLE = Path(__file__).parent.parent / "data" / "results-format-1.json"


def test_the_records_hold_every_field_of_the_file():
    results = Results.read(EXAMPLE)
    document = results.to_dict()
    assert dataclasses.asdict(results.provenance) == document["provenance"]
    assert dataclasses.asdict(results.machine) == document["machine"]
    assert [dataclasses.asdict(row) for row in results.measurements] == document["measurements"]
    assert [dataclasses.asdict(speedup) for speedup in results.speedups] == document["speedups"]


def test_written_results_read_back(tmp_path):
    path = made_up.write(tmp_path / "new" / "run.json")
    assert Results.read(path).to_dict() == json.loads(path.read_text()) == made_up.results().to_dict()


def test_the_ladder_multiplies_out():
    results = made_up.results()
    ladder = results.cases[0].ladder("cuda")
    rungs = [ladder.naive, ladder.cores, ladder.tuning, ladder.copies]
    assert [rung.factor for rung in rungs] == pytest.approx([1600, 10, 8, 4])
    assert [speedup.ratio for speedup in (ladder.resident, *ladder.included)] == pytest.approx([20, 5, 2])
    assert "1600x" in results.render_summary()


def test_means_weigh_workloads_equally_and_name_what_they_leave_out():
    untuned = [row for row in made_up.case("fft") if row["contender"] != "cpu/tuned"]
    sorts = made_up.case("sort", {"n": 1}, resident=40, cores=5) + made_up.case(
        "sort", {"n": 2}, resident=160
    )
    results = made_up.results(made_up.case() + sorts + untuned)
    means = results.means("cuda")
    assert means.by_transfer["resident"] == pytest.approx(40)
    assert means.cores.factor == pytest.approx((10 * 50**0.5) ** 0.5)
    assert [(case.workload, reason) for case, reason in means.left_out] == [("fft", "unqualified")]
    assert results.means("cuda", results.cases[:1], ["pinned"]).by_transfer == pytest.approx({"pinned": 5})


def test_best_rows_and_their_ratios():
    results = made_up.results([*made_up.case(), made_up.row("cpu/fast-math", 1e-3, arithmetic="tf32")])
    case = results.cases[0]
    cpu, gpu = results.best_row(case.side()), results.best_row(case.side("cuda"))
    assert cpu.contender == "cpu/tuned"
    assert results.best_row([]) is None
    ratio, stored = ratio_of(cpu, gpu), case.speedup("cuda")
    assert stored.low < ratio.low < ratio.value == stored.ratio < ratio.high < stored.high


def test_the_audit_reaches_python():
    document = made_up.document([*made_up.case(), made_up.row("cpu/too-fast", 1e-3)])
    document["provenance"]["build_type"] = "Debug"
    results = made_up.results(document)
    assert [warning.code for warning in results.audit_machine()] == ["debug-build"]
    assert [warning.code for warning in results.audit_row(results.measurements[-1])] == ["above-roof"]


@pytest.mark.parametrize("name", ["run.json", os.fsdecode(b"caf\xe9.json")])
def test_a_bad_file_raises_input_error(tmp_path, name):
    (tmp_path / name).write_text('{"format": 1, "prov')
    with pytest.raises(InputError, match="truncated"):
        Results.read(tmp_path / name)


def test_an_unknown_subcommand_gets_one_line(capsys):
    assert cli.main(["draw"]) == 2
    assert capsys.readouterr().err.startswith("fairspeed: name one of the subcommands programs, plot, ")
