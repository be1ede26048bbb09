"""What the figures show, read back from their data and from what matplotlib was given to draw."""

import csv
import io
import itertools
import math

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import made_up
from fairspeed import InputError
from fairspeed.plots.figures import plots
from fairspeed.plots.options import Options
from fairspeed.plots.plot import LeftOut, Plot
from fairspeed.plots.style import drawing


def draw(figure, rows=None, **settings):
    (plot,) = plots(made_up.results(rows), Options.of({"figures": [figure], figure: settings}))
    return plot


def table(plot):
    return list(csv.DictReader(io.StringIO(plot.render("csv").decode())))


def factors(plot, workload):
    return {line["series"]: float(line["factor"]) for line in table(plot) if line["workload"] == workload}


def texts(plot):
    return [text.get_text() for text in plot.figure.findobj(Text) if text.get_text()]


def without(rows, contender):
    return [row for row in rows if row["contender"] != contender]


def test_the_ladder_descends_from_the_naive_factor_to_the_fair_one():
    plot = draw("ladder")
    expected = {"naive": 1600, "threaded": 160, "resident": 20, "pinned": 5}
    assert factors(plot, "gemm") == pytest.approx(expected)
    bars = plot.figure.axes[0].patches
    assert [bar.get_x() + bar.get_width() for bar in bars] == pytest.approx(list(expected.values()))
    assert {"1600×", "÷ 10.0", "160×", "÷ 8.00", "20.0×", "÷ 4.00", "5.00×"} <= set(texts(plot))
    assert "Example GPU against Example CPU (16 threads)" in texts(plot)


def test_the_ladder_of_several_workloads_starts_with_their_means():
    plot = draw("ladder", made_up.case() + made_up.case("fft", cores=2.5, resident=80, pinned=20))
    expected = {"naive": 1600, "threaded": 320, "resident": 40, "pinned": 10}
    assert factors(plot, "geometric mean") == pytest.approx(expected)


def test_a_step_that_raises_the_factor_multiplies():
    assert "× 2.00" in texts(draw("ladder", made_up.case(cores=0.5)))


def test_a_file_without_a_gpu_gets_the_cpu_figures_and_says_why_not_the_others():
    drawn = {plot.name: plot for plot in plots(made_up.results(made_up.cpu_only(made_up.thread_sweep())))}
    assert [name for name, plot in drawn.items() if isinstance(plot, Plot)] == [
        "ladder",
        "scaling",
        "roofline",
    ]
    assert drawn["speedup"] == LeftOut("speedup", "no GPU was measured")
    assert factors(drawn["ladder"], "gemm") == pytest.approx({"threaded": 10, "tuned": 80})


def test_speedups_are_the_stored_ones_with_their_intervals():
    plot = draw("speedup")
    stored = [[one.transfer, one.ratio, one.low, one.high] for one in made_up.results().speedups]
    assert [line[2:6] for line in plot.data[1:]] == stored
    (axes,) = plot.figure.axes
    assert axes.get_xscale() == "log"
    bars = [list(line.get_xdata()[:2]) for line in axes.lines if line.get_solid_capstyle() == "butt"]
    assert bars == [[low, high] for _, _, low, high in stored]


@pytest.mark.parametrize("figure", ["ladder", "speedup", "lee2010"])
def test_weak_figures_are_marked_and_stay_out_of_the_mean(figure):
    weak = without(made_up.case("sort"), "cpu/tuned") + made_up.case("gjk", verified=False, resident=30)
    plot = draw(figure, made_up.case() + made_up.case("fft", resident=80) + weak)
    marks = {line["workload"]: line["marks"] for line in table(plot) if line["series"] == "resident"}
    assert (marks["gemm"], marks["sort"], marks["gjk"]) == ("", "unqualified", "unqualified unverified")
    assert {"160×*", "30.0×*†"} <= set(texts(plot))
    assert "* unqualified" in " ".join(texts(plot))
    assert factors(plot, "geometric mean")["resident"] == pytest.approx(40)
    assert "The mean leaves out sort (unqualified), gjk (unqualified)." in plot.caption


def test_only_the_rung_that_uses_a_sliced_time_is_marked():
    rows = made_up.case()
    rows[0]["sliced"] = True
    plot = draw("ladder", rows)
    assert {"~1600×", "160×"} <= set(texts(plot))
    assert "scaled up from a slice" in plot.caption


def test_failures_and_other_machines_are_named():
    rows = [*made_up.case(), made_up.row("cuda/fast", 1e-9, status="wrong")]
    rows[2]["machine"] = "a laptop"
    plot = draw("speedup", rows)
    assert "20.0×*‡" in texts(plot)
    assert "gemm cuda/fast (wrong)" in plot.caption
    assert "recorded on a laptop" in plot.caption


def test_phases_are_shares_of_the_best_row():
    slower = made_up.row("cuda/naive", 1, "pinned", phases={"upload": 0.1, "kernel": 0.8, "download": 0.1})
    shares = {
        line["phase"]: float(line["share"]) for line in table(draw("phases", [slower, *made_up.case()]))
    }
    assert shares == pytest.approx({"upload": 0.5, "kernel": 0.25, "download": 0.25})


def test_the_break_even_is_where_the_curve_crosses_one():
    rows = [
        row
        for n, resident in [(1000, 0.5), (10_000, 0.25), (100_000, 4), (1_000_000, 8)]
        for row in made_up.case("sort", {"n": n}, resident=resident, pinned=resident / 100, pageable=None)
    ]
    plot = draw("size", rows)
    even = {line["series"]: line["break_even"] for line in table(plot)}
    assert float(even["resident"]) == pytest.approx(math.sqrt(10_000 * 100_000))
    assert even["pinned"] == ""
    assert "≈32k" in texts(plot)


@pytest.mark.parametrize(
    ("cases", "sweeps"),
    [
        ([{"n": n, "m": n, "k": n} for n in (64, 128, 256)], 1),
        ([{"batch": batch, "n": n} for batch in (1, 8) for n in (64, 128, 256)], 2),
        ([{"n": n, "dist": dist} for dist in ("few", "zipf") for n in (64, 128)], 2),
        ([{"n": 4096, "batch": 16384}, {"n": 2**20, "batch": 64}], 0),
        ([{"file": name, "n": n} for name, n in zip("abc", (5, 6, 7), strict=True)], 0),
    ],
)
def test_a_sweep_joins_only_cases_that_differ_in_size(cases, sweeps):
    plot = draw("size", [row for params in cases for row in made_up.case(params=params)])
    assert (len(plot.figure.axes) if isinstance(plot, Plot) else 0) == sweeps
    assert not sweeps or {line["parameter"] for line in table(plot)} == {"n"}


def test_rows_from_two_machines_are_not_joined_in_a_curve():
    sizes = made_up.case(params={"n": 1}) + made_up.case(params={"n": 2}, machine="another")
    assert isinstance(draw("size", sizes), LeftOut)
    threads = [
        made_up.row("cpu/tuned", 1, threads=1),
        made_up.row("cpu/tuned", 0.5, threads=2, machine="another"),
    ]
    assert isinstance(draw("scaling", threads), LeftOut)


def test_scaling_is_each_contender_against_itself():
    lines = [
        line
        for line in table(draw("scaling", made_up.thread_sweep(serial=0.2)))
        if line["series"] == "cpu/tuned"
    ]
    amdahl = {threads: 1 / (0.2 + 0.8 / threads) for threads in (1, 2, 4, 8, 16)}
    assert {int(line["threads"]): float(line["factor"]) for line in lines} == pytest.approx(amdahl)


def test_a_panel_s_long_title_takes_two_lines_and_loses_no_word():
    rows = made_up.thread_sweep()
    title = "a title that is a good deal too long for one line of a panel in one column"
    plot = draw("scaling", rows, rename={rows[0]["workload"]: title})
    lines = [text.get_text() for text in reversed(plot.figure.axes[0].texts)]
    assert len(lines) == 2
    assert " ".join(lines).startswith(title)


def test_a_curve_without_intervals_says_so():
    rows = made_up.thread_sweep()
    assert "too few samples" not in draw("scaling", rows).caption
    assert (
        "too few samples" in draw("scaling", [row | {"seconds": row["seconds"][:3]} for row in rows]).caption
    )


def test_the_roofline_has_both_devices_and_names_what_it_cannot_show():
    plot = draw("roofline", made_up.case() + made_up.case("sort", work={"items": 1, "flops": 0, "bytes": 8}))
    lines = {line["series"]: line for line in table(plot)}
    rates = {device: float(line["flops_per_second"]) for device, line in lines.items()}
    assert rates == pytest.approx({"cpu": 5e11, "cuda": 1e13})
    assert float(lines["cpu"]["low"]) < rates["cpu"] < float(lines["cpu"]["high"])
    assert float(lines["cuda"]["flops_per_byte"]) == 1000
    assert "against a roof: sort." in plot.caption


def test_a_user_s_kernel_is_set_against_each_library_and_the_tuned_kernel():
    libraries = [made_up.row("cpu/mkl", 0.04), made_up.row("cuda/cublas", 0.0005)]
    lines = table(draw("peers", made_up.case() + libraries))
    assert [(line["series"], line["against"], float(line["factor"])) for line in lines] == [
        ("cpu/tuned", "cpu/mkl", pytest.approx(2)),
        ("cuda/tuned", "cuda/cublas", pytest.approx(0.5)),
    ]
    plot = draw("peers", [*made_up.case(), *libraries, made_up.row("cpu/mine", 0.01, tier="tuned")])
    assert {"mine against tuned", "mine against mkl", "tuned against cublas", "4.00×"} <= set(texts(plot))
    assert isinstance(draw("peers"), LeftOut)


def test_energy_shows_each_part_that_was_metered():
    def energy(cpu, gpu):
        return {"cpu_joules": cpu, "gpu_joules": gpu, "estimated": False}

    rows = [
        made_up.row("cpu/tuned", 0.02, energy=energy(4, None)),
        made_up.row("cuda/tuned", 0.001, energy=energy(0.1, 0.5)),
        made_up.row("cuda/tuned", 0.004, "pinned", energy=energy(None, 0.8)),
    ]
    plot = draw("energy", rows)
    assert [line["joules"] and float(line["joules"]) for line in table(plot)] == [4, pytest.approx(0.6), ""]
    assert {"cuda/tuned, pinned", "800 mJ", "600 mJ", "4.00 J"} <= set(texts(plot))
    assert isinstance(draw("energy"), LeftOut)


def test_powers_of_two_are_typeset_but_never_beside_a_user_s_signs():
    rows = made_up.case(params={"n": 2**20}) + made_up.case(params={"n": 2**21})
    assert r"gemm n=$\mathregular{2^{20}}$" in texts(draw("speedup", rows))
    assert "$a$ n=2^20" in texts(draw("speedup", rows, rename={"gemm": "$a$"}))


def test_the_means_of_2010_and_today_cover_the_same_workloads():
    assert factors(draw("lee2010", made_up.suite()), "geometric mean")["2010"] == pytest.approx(
        2.55, abs=0.01
    )
    two = factors(
        draw("lee2010", made_up.case() + made_up.case("fft") + made_up.case("mriq", resident=99)),
        "geometric mean",
    )
    assert (two["2010"], two["resident"]) == pytest.approx((math.sqrt(364 / 94 * 213 / 71.4), 20))


def test_each_gpu_device_has_its_own_figure():
    rows = [*made_up.case(), made_up.row("opencl/tuned", 0.002), made_up.row("../tuned", 0.004)]
    drawn = list(plots(made_up.results(rows), Options(figures=("speedup",))))
    assert [plot.name for plot in drawn] == ["speedup", "speedup-opencl", "speedup-3"]
    assert [factors(plot, "gemm")["resident"] for plot in drawn] == pytest.approx([20, 10, 5])


def test_users_text_stays_text():
    names = ["_a%b", "$x^$", "<script>", "=1+1", "中"]
    plot = draw("speedup", [row for name in names for row in made_up.case(name)], rename={"resident": "_own"})
    assert {*names[:4], "[U+4E2D]"} <= set(texts(plot))
    assert plot.figure.legends[0].get_texts()[0].get_text().endswith("_own")
    assert b"<script>" not in plot.render("svg")
    assert {"'=1+1", "中"} <= {line["workload"] for line in table(plot)}


def test_settings_select_order_rename_and_size():
    sorts = [row for n in (2**20, 2**22) for row in made_up.case("sort", {"n": n})]
    plot = draw(
        "speedup",
        made_up.suite(2) + sorts,
        cases=["sort n=2^22", "gemm"],
        series=["pinned", "resident"],
        rename={"gemm": "SGEMM", "sort n=4194304": "Big sort", "pinned": "PCIe", "cuda": "The card"},
        width=5,
        height=2.5,
        xlim=[0.5, 200],
    )
    order = [(line["workload"], line["series"]) for line in table(plot)]
    assert order == list(itertools.product(["sort", "gemm", "geometric mean"], ["pinned", "resident"]))
    assert {"SGEMM", "Big sort", "PCIe", "The card against Example CPU (16 threads)"} <= set(texts(plot))
    assert list(plot.figure.get_size_inches()) == pytest.approx([5, 2.5])
    assert plot.figure.axes[0].get_xlim() == (0.5, 200)


def test_a_height_that_cannot_hold_the_cases_is_refused():
    with pytest.raises(InputError, match=r"needs a height of \d\.\d inches"):
        draw("ladder", made_up.suite(), height=1.5)


def test_of_very_many_cases_the_largest_are_drawn_and_all_are_in_the_data():
    plot = draw("speedup", made_up.size_sweep("sort", range(1, 31)) + made_up.size_sweep("fft", range(1, 21)))
    assert [text[-5:-3] for text in texts(plot) if " n=" in text] == ["30", "20"]
    assert "Of 50 cases, only the largest of each workload is drawn." in plot.caption
    assert len(table(plot)) == (50 + 1) * 3


def test_many_transfer_modes_and_long_names_still_fit_a_column():
    rows = made_up.case("w" * 500) + [
        made_up.row("cuda/tuned", 0.003, f"mode{n}", workload="w" * 500) for n in range(5)
    ]
    (axes,) = draw("speedup", rows).figure.axes
    assert axes.get_position().width > 0.3


@pytest.mark.parametrize(("style", "count"), [("ieee", 16), ("acm", 1), ("slides", 5)])
def test_no_text_overlaps_other_text_or_leaves_the_page(style, count):
    rows = made_up.suite(count) + made_up.size_sweep("keys", (12, 16, 20)) + made_up.thread_sweep("cores")
    rows += [made_up.row("cpu/mkl", 0.04, workload="cores", params=rows[-1]["params"])]
    for plot in plots(made_up.results(rows + made_up.stepped()), Options(style)):
        with drawing(plot.style):
            FigureCanvasAgg(plot.figure)
            plot.figure.set_dpi(400)
            plot.figure.draw_without_rendering()
            renderer = plot.figure.canvas.get_renderer()
            shown = [text for text in plot.figure.findobj(Text) if text.get_text() and text.get_visible()]
            boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-6)) for text in shown]
        for text, box in boxes:
            assert plot.figure.bbox.count_contains(box.corners()) == 4, (plot.name, text)
        for (first, a), (second, b) in itertools.combinations(boxes, 2):
            assert not a.overlaps(b), (plot.name, first, second)


def test_a_label_names_its_type_and_what_sets_it_apart_from_all_other_cases():
    cases = [(4096, 1, "c64"), (8192, 1, "f32"), (512, 3, "c64")]
    rows = [
        row for n, dims, dtype in cases for row in made_up.case("fft", {"n": n, "dims": dims, "dtype": dtype})
    ]
    assert {"fft n=4096", "fft f32 n=8192", "fft n=512 dims=3"} <= set(texts(draw("speedup", rows)))
