import json
import math
import random

import pytest

import made_up
from fairspeed.compare.regressions import compare
from made_up import case, row


def simulated(draw, *, rows=8, processes=1, between=0.02, slower=1):
    """A run whose processes each shift every row, and whose samples are skewed by rare long delays."""
    found = []
    for index in range(rows):
        seconds = []
        for _ in range(processes):
            centre = (slower if index == 0 else 1) * math.exp(draw.gauss(0, between))
            delays = (1 + draw.expovariate(2) * (draw.random() < 0.1) for _ in range(20))
            seconds += [centre * math.exp(draw.gauss(0, 0.005)) * delay for delay in delays]
        found.append(row(f"cpu/row{index}", 1, seconds=seconds, process_samples=[20] * processes))
    return made_up.results(found)


def alarms(trials, *, threshold=0.0, spread=0.02, slower=1, **run):
    draw = random.Random(1)
    pairs = ((simulated(draw, **run), simulated(draw, slower=slower, **run)) for _ in range(trials))
    return sum(bool(compare(old, new, threshold, spread).regressions) for old, new in pairs) / trials


def test_a_like_run_seldom_regresses_even_with_no_threshold():
    assert alarms(60) <= 0.05


def test_an_interval_from_one_process_alone_would_raise_false_alarms():
    assert alarms(40, rows=5, spread=0) > 0.25


def test_repeats_measure_a_spread_that_is_larger_than_the_assumed_one():
    assert alarms(40, processes=4, between=0.15) <= 0.05


def test_a_real_slowdown_is_found():
    assert alarms(20, threshold=0.05, slower=1.3) >= 0.9
    assert alarms(20, threshold=0.05, slower=1.3, processes=4) >= 0.9


def verdicts(old, new, threshold=0.05):
    return [one.verdict for one in compare(made_up.results(old), made_up.results(new), threshold, 0.02).rows]


@pytest.mark.parametrize(
    ("workload", "same", "other"),
    [
        ("fft", {"dims": 1, "dtype": "c64"}, {"dims": 2, "dtype": "c64"}),
        ("gemm", {"batch": 1}, {"batch": 2}),
        ("gjk", {"query": "distance"}, {"query": "penetration"}),
        ("search", {"dtype": "u32", "dist": "uniform"}, {"dtype": "f32", "dist": "uniform"}),
        ("sort", {"dtype": "u32"}, {"dtype": "u64"}),
    ],
)
def test_a_case_still_matches_after_its_workload_gains_a_parameter(workload, same, other):
    def key(params):
        return (
            made_up.results([row("cpu/tuned", 1, workload=workload, params={"n": 8} | params)]).cases[0].key
        )

    assert key({}) == key(same) != key(other)


def test_more_comparisons_widen_each_interval():
    def width(count):
        run = made_up.results([row(f"cpu/row{i}", 1) for i in range(count)])
        change = compare(run, run, 0.05, 0.02).rows[0].change
        return math.log(change.high / change.low)

    assert width(30) > 1.4 * width(1)


def test_scatter_among_rows_counts_as_noise_but_hides_no_broad_regression():
    def after(*ratios):
        old, new = ([row(f"cpu/row{i}", t) for i, t in enumerate(times)] for times in ([1] * 8, ratios))
        return verdicts(old, new).count("slower")

    assert after(0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.4) == 0
    assert after(1, 1, 1, 1, 1.3, 1.4, 1.6, 2) == 4
    assert after(*[1.3] * 8) == 8
    assert after(3, 4, 6, 9, 14, 20, 30, 50) == 8


@pytest.mark.parametrize(
    ("time", "threshold", "verdict"),
    [
        (1.02, 0.05, "alike"),
        (1.07, 0.05, "unclear"),
        (1.2, 0.05, "slower"),
        (1.2, 0.5, "alike"),
        (0.8, 0.05, "faster"),
    ],
)
def test_the_whole_interval_must_pass_the_threshold(time, threshold, verdict):
    assert verdicts([row("cpu/tuned", 1)], [row("cpu/tuned", time)], threshold) == [verdict]


@pytest.mark.parametrize(
    ("time", "once", "verdict"), [(1.5, False, "unclear"), (3, False, "slower"), (3, True, "unclear")]
)
def test_without_an_interval_only_a_gross_change_counts(time, once, verdict):
    old, new = ([row("cpu/naive", 1, seconds=[seconds], ran_once=once)] for seconds in (1, time))
    assert verdicts(old, new) == [verdict]


def test_rows_that_fail_come_or_go_are_named():
    wrong = {"status": "wrong", "reason": "off by one", "seconds": []}
    old = [row("cpu/a", 1), row("cpu/b", 1, **wrong), row("cpu/c", 1, **wrong), row("cpu/d", 1)]
    new = [row("cpu/a", 1, **wrong), row("cpu/b", 1, **wrong), row("cpu/c", 1), row("cpu/e", 1)]
    assert verdicts(old, new) == ["now fails", "still fails", "fixed", "missing", "added"]


def test_a_thread_sweep_is_paired_by_threads():
    assert set(verdicts(made_up.thread_sweep(), made_up.thread_sweep()[::-1])) == {"alike"}


def test_the_command_exits_1_on_a_regression_and_names_it_first(cli, tmp_path):
    made_up.write(tmp_path / "old.json")
    made_up.write(tmp_path / "new.json", case(resident=10))
    assert cli("compare", "old.json", "old.json").stdout.startswith("No regression")
    lines = cli("compare", "old.json", "new.json", status=1).stdout.splitlines()
    assert lines[0].startswith("1 regression past 5%")
    assert all(
        word in lines[3] for word in ("cuda/tuned", "resident", "1.00 ms", "2.00 ms", "2.00x", "SLOWER")
    )

    answer = json.loads(cli("compare", "old.json", "new.json", "--json", "--threshold", "150%").stdout)
    speedup = answer["speedups"][0]
    assert (answer["threshold"], answer["comparisons"], answer["warnings"]) == (1.5, 9, [])
    assert speedup["low"] < speedup["ratio"] == pytest.approx(0.5) and speedup["high"] > 0.5


def test_a_faster_cpu_lowers_the_speedup_but_is_no_regression():
    rows = [
        one | {"seconds": made_up.samples_around(0.01)} if one["contender"] == "cpu/tuned" else one
        for one in case()
    ]
    comparison = compare(made_up.results(), made_up.results(rows), 0.05, 0.02)
    assert comparison.speedups[0].change.high < 1
    assert not comparison.regressions


def test_other_machines_get_a_warning(cli, tmp_path):
    other = made_up.document([one | {"threads": min(one["threads"], 8)} for one in case()])
    other["machine"]["cpu"]["model"] = "Other CPU"
    paths = made_up.write(tmp_path / "old.json"), made_up.write(tmp_path / "new.json", other)
    shown = cli("compare", *paths).stdout
    assert "Warning: the machines differ" in shown and "Example CPU -> Other CPU" in shown
    assert "threads=16 -> 8" in shown


def test_bad_input_is_never_taken_for_no_regression(cli, tmp_path):
    text = made_up.write(tmp_path / "old.json").read_text()
    unusable = {
        "truncated": text[:500],
        "update fairspeed": text.replace('"format": 1', '"format": 2'),
        "Google Benchmark": '{"context": {}, "benchmarks": []}',
        "no case and contender in common": text.replace('"gemm"', '"fft"'),
    }
    for message, content in unusable.items():
        (tmp_path / "new.json").write_text(content)
        (line,) = cli("compare", "old.json", "new.json", status=2).stderr.splitlines()
        assert message in line
    assert "percentage" in cli("compare", "old.json", "old.json", "--threshold=nan", status=2).stderr


@pytest.mark.parametrize("unfinished", ["old", "new"])
@pytest.mark.parametrize("studies", [False, True])
def test_an_unfinished_run_exits_1(cli, tmp_path, unfinished, studies):
    for side in ("old", "new"):
        (tmp_path / side).mkdir()
        for name in ("a", "b") if studies else ("a",):
            document = made_up.document()
            document["provenance"]["complete"] = (side, name) != (unfinished, "a")
            made_up.write(tmp_path / side / f"{name}.json", document)
    assert "did not finish" in " ".join(cli("compare", "old", "new", status=1).stdout.split())
