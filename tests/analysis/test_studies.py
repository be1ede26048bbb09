"""Merging shards from several nodes, and the commands that take the study."""

import csv
import json
from types import SimpleNamespace

import pytest

import made_up
from fairspeed import InputError
from fairspeed.model.results import Results
from fairspeed.plans.merge import merge
from fairspeed.plans.progress import Progress
from fairspeed.plans.work import PlannedCase, Work, case_key
from fairspeed.plots.figures import plots_across
from fairspeed.plots.options import Options
from fairspeed.plots.plot import LeftOut

SIZES = (1, 2, 3, 4)


def document(rows, host="node1", gpu="Example GPU", commit="abc"):
    made = made_up.document(rows)
    made["machine"]["host"], made["provenance"]["commit"] = host, commit
    for card in made["machine"]["gpus"]:
        card["model"] = gpu
    return made


def shard(*sizes, devices=("cpu", "cuda"), resident=20, **node):
    rows = (row for n in sizes for row in made_up.case(params={"n": n}, resident=resident))
    return made_up.results(document([row for row in rows if row["device"] in devices], **node)).to_dict()


def progress(*shards, target="gpu", cpu_side=None):
    cases = [PlannedCase(n, case_key({"workload": "gemm", "params": {"n": n}}), {}) for n in SIZES]
    work = Work(SimpleNamespace(name="sweep"), SimpleNamespace(name=target), ["run"], cases, 1, cpu_side)
    return Progress(work, list(shards), {row["params"]["n"] for one in shards for row in one["measurements"]})


def ratios(path):
    speedups = Results.read(path).speedups
    return [(one.params["n"], round(one.ratio)) for one in speedups if one.transfer == "resident"]


def test_nodes_that_are_alike_share_a_file_and_a_case_is_taken_once(tmp_path):
    merge([progress(shard(3, 4), shard(1, 2, 3, host="node2", resident=30))], tmp_path)
    (path,) = tmp_path.iterdir()
    assert ratios(path) == [(1, 30), (2, 30), (3, 20), (4, 20)]
    merged = Results.read(path)
    assert (merged.machine.host, merged.provenance.complete) == ("node1, node2", True)
    assert {len(row.seconds) for row in merged.measurements} == {11}


@pytest.mark.parametrize("other", [{"gpu": "Other GPU"}, {"commit": "def"}])
def test_other_hardware_or_another_build_stays_apart(tmp_path, other):
    merge([done := progress(shard(1), shard(2, resident=30, **other), shard(3))], tmp_path)
    assert ratios(tmp_path / "sweep.gpu.json") == [(1, 20), (3, 20)]
    assert ratios(tmp_path / "sweep.gpu.2.json") == [(2, 30)]
    assert "stay apart" in done.notes[0]


def test_a_file_whose_shards_are_gone_is_not_replaced(tmp_path):
    merge([progress(shard(1), shard(2))], tmp_path)
    for left in ([shard(1)], []):
        with pytest.raises(InputError, match="holds results that the shards"):
            merge([progress(*left)], tmp_path)
    assert ratios(tmp_path / "sweep.gpu.json") == [(1, 20), (2, 20)]


def test_two_nodes_are_paired_on_the_cases_that_both_have(tmp_path):
    cpu = progress(shard(1, 2, devices=["cpu"]), target="cpu")
    gpu = progress(shard(2, 3, devices=["cuda"], host="node2", commit="def"), cpu_side="sweep.cpu")
    merge([cpu, gpu], tmp_path)
    assert ratios(tmp_path / "sweep.gpu.json") == [(2, 20)]
    paired = Results.read(tmp_path / "sweep.gpu.json")
    said = {warning.code: warning.message for warning in paired.speedups[0].warnings}
    assert said["different-machines"].endswith("on node1 and the GPU side on gpu (node2)")
    assert "different-builds" in said
    (plot,) = plots_across(
        [paired], Options.of({"figures": ["machines"], "machines": {"series": ["pinned"]}})
    )
    assert plot.data[1][2].endswith("on separate nodes")
    assert plot.data[1][-1] == "unqualified different-machines"


@pytest.fixture
def study(tmp_path):
    def write(name, slower=1):
        first = made_up.case() + made_up.case("fft", resident=80) + made_up.case("sort")
        second = made_up.case(cpu=0.02 * slower, resident=10) + made_up.case("fft", resident=40)
        made_up.write(tmp_path / name / "all.a.json", document(first))
        made_up.write(tmp_path / name / "all.b.json", document(second, "node2", "Other GPU"))
        return name

    return write


def test_machines_are_drawn_side_by_side_with_means_over_the_same_cases(cli, study, tmp_path):
    (tmp_path / "names.toml").write_text('rename = {"all.b" = "B"}')
    cli("plot", study("study"), "--out=out", "--figure=machines", "--format=svg", "--config=names.toml")
    assert {path.stem for path in (tmp_path / "out").glob("[!.]*")} == {
        "machines-resident",
        "machines-pinned",
    }
    lines = csv.DictReader((tmp_path / "out" / "machines-resident.csv").read_text().splitlines())
    a = "Example GPU against Example CPU (16 threads)"
    assert {(line["workload"], line["series"]): float(line["factor"]) for line in lines} == pytest.approx(
        {("gemm", a): 20, ("fft", a): 80, ("sort", a): 20, ("geometric mean", a): 40}
        | {("gemm", "B"): 10, ("fft", "B"): 40, ("geometric mean", "B"): 20}
    )


def test_the_parts_of_one_machine_are_one_series_and_two_runs_of_a_case_are_two():
    gemm, fft = made_up.results(), made_up.results(made_up.case("fft"))
    assert list(plots_across([gemm, fft])) == []
    assert len({line[2] for line in next(plots_across([gemm, fft, gemm])).data[1:]}) == 2
    assert list(plots_across([gemm, made_up.results(made_up.case() + made_up.case("fft"))])) == []
    without_gpu = made_up.results(made_up.cpu_only(made_up.case()))
    (left_out,) = plots_across([without_gpu], Options(figures=("machines",)))
    assert isinstance(left_out, LeftOut)


def test_show_and_report_take_a_study(cli, study, tmp_path):
    shown = cli("show", study("study"), "--summary").stdout
    assert [line for line in shown.splitlines() if line.startswith("==>")] == [
        "==> study/all.a.json <==",
        "==> study/all.b.json <==",
    ]
    cli("report", "study", "--out=paper")
    assert "Across machines" in (tmp_path / "paper" / "index.html").read_text()
    assert (tmp_path / "paper" / "figures" / "machines-pinned.pdf").exists()


def test_compare_sets_each_file_of_a_study_against_its_namesake(cli, study, tmp_path):
    old, new = study("old"), study("new", slower=2)
    made_up.write(tmp_path / new / "extra.json")
    found = json.loads(cli("compare", old, new, "--json", status=1).stdout)
    assert {name: one["regressions"] > 0 for name, one in found["files"].items()} == {
        "all.a.json": False,
        "all.b.json": True,
    }
    assert found["unmatched"] == ["new/extra.json"]
    assert "==> all.b.json <==\nNo regression" in cli("compare", old, old).stdout
    assert "no run of the same name" in cli("compare", old, "new/extra.json", status=2).stderr
