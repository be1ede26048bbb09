"""Steps, limits, kernels, and CUDA beside OpenCL, in figures and tables."""

import pytest

import made_up
from fairspeed.compare.conditions import differences
from fairspeed.model.results import Results
from fairspeed.plots.figures import plots, plots_across
from fairspeed.plots.options import Options
from fairspeed.plots.plot import LeftOut
from fairspeed.report.tables import TABLES
from fairspeed.text.terminal import hardware

KERNEL = {"launches": 2, "block_threads": 128, "registers": 96, "shared_bytes": 4096, "local_bytes": 0}


def stepped():
    return made_up.results(made_up.stepped())


def lines(results, name):
    (table,) = TABLES[name](results)
    return [[cell.text for cell in row.cells] for row in table.rows if row.kind != "title"]


def test_the_figure_has_each_steps_gain_and_their_product():
    (plot,) = plots(stepped(), Options(figures=("steps",)))
    columns, *rows = plot.data
    found = [dict(zip(columns, row, strict=True)) for row in rows]
    assert [one["series"] for one in found] == ["cuda/step9-early", "cuda/step10-late", "cuda/tuned"]
    assert [one["gain"] for one in found] == pytest.approx([3, 4, 2])
    assert [one["factor"] for one in found] == pytest.approx([3, 12, 24])
    assert plot.render("svg")


def test_without_steps_there_is_neither_figure_nor_table():
    results = made_up.results()
    assert [type(one) for one in plots(results, Options(figures=("steps",)))] == [LeftOut]
    assert TABLES["steps"](results) == TABLES["kernels"](results) == TABLES["apis"](results) == []


def test_the_table_of_steps_names_their_limits():
    assert [(line[2], line[3]) for line in lines(stepped(), "steps")] == [
        ("", ""),
        ("3.00×", ""),
        ("4.00×", ""),
        ("2.00×", "arithmetic"),
    ]


def test_limits_stand_beside_their_evidence():
    found = {
        line[1]: line[2:] for line in lines(made_up.results(made_up.case(cpu=0.04, resident=64)), "limits")
    }
    assert found["16 threads"][:2] == ["", "25%"]
    assert found["resident"][:2] == ["arithmetic", "80%"]
    assert (found["pinned"][0], found["pinned"][-1]) == ("link", "92%")


def test_a_contenders_kernels_are_listed_once():
    kernels = [KERNEL | {"name": "multiply", "occupancy": 0.25}]
    rows = [row | {"kernels": kernels * (row["device"] == "cuda")} for row in made_up.case()]
    assert lines(made_up.results(rows), "kernels") == [
        ["cuda/tuned", "multiply", "2", "128", "96", "4 KiB", "0", "25%"]
    ]


def test_opencl_is_set_beside_cuda_only_on_the_same_card():
    document = made_up.document([*made_up.case(), made_up.row("opencl/tuned", 0.002, build_seconds=0.3)])
    assert lines(made_up.results(document), "apis") == [
        ["resident", "1.00 ms", "2.00 ms", "0.500×", "300 ms"]
    ]
    document["machine"]["gpus"][1]["model"] = "Another GPU"
    assert TABLES["apis"](made_up.results(document)) == []


def test_a_card_with_two_interfaces_is_named_once(cli, tmp_path):
    made_up.write(tmp_path / "run.json", [*made_up.case(), made_up.row("opencl/tuned", 0.002)])
    assert hardware(Results.read(tmp_path / "run.json").machine).count("Example GPU") == 1
    cli("report", "run.json", "--out=report")
    platform = (tmp_path / "report/index.html").read_text().split("We measured with")[1].split("compiled")[0]
    assert platform.count("Example GPU") == 1


def test_a_second_interface_makes_no_second_machine():
    both = made_up.results([*made_up.case(), made_up.row("opencl/tuned", 0.002)])
    assert differences(made_up.results(made_up.case()), both) == []
    assert list(plots_across([both])) == []


def test_a_second_interface_has_only_the_cases_and_steps_that_it_ran():
    step, opencl = made_up.row("cpu/step1-simd", 0.05, tier="step"), made_up.row("opencl/tuned", 0.002)
    results = made_up.results([*made_up.case(), step, opencl, *made_up.case("lbm")])
    for name in ("speedups", "ladder"):
        table = TABLES[name](results)[1]
        assert [row.cells[0].text for row in table.rows] == ["gemm"]
        assert not [note for note in table.notes if "leaves out" in note]
    drawn = plots(results, Options(figures=("steps",)))
    assert [isinstance(one, LeftOut) for one in drawn] == [False, True]
