"""The files here have the tools' formats and invented times."""

import bz2
import gzip
import io
import json
import lzma
import random
import zipfile

import pytest

from fairspeed.cli import main
from fairspeed.model.results import Results


def entry(name, time, unit="ms", **fields):
    times = {"real_time": time, "cpu_time": time / 4, "time_unit": unit}
    return {"name": name, "run_name": name, "run_type": "iteration"} | times | fields


def aggregate(name, kind, time):
    return entry(f"{name}_{kind}", time, run_name=name, run_type="aggregate", aggregate_name=kind)


def gbench(*entries, host="desk"):
    context = {"date": "2026-01-02T04:04:05+01:00", "host_name": host, "num_cpus": 8}
    return {"context": context, "benchmarks": list(entries)}


def state(seconds, device=0, **axes):
    tags = {"nv/cold/time/cpu/mean": seconds, "nv/cold/time/gpu/mean": seconds * 0.9}
    return {
        "name": f"Device={device} {axes}",
        "device": device,
        "axis_values": [{"name": name, "type": "int64", "value": str(value)} for name, value in axes.items()],
        "summaries": [{"tag": tag, "data": [{"name": "value", "value": str(v)}]} for tag, v in tags.items()],
    }


def nvbench(*states, cards=("Example GPU",), version=1):
    return {
        "meta": {"version": {"json": {"major": version}}},
        "devices": [{"id": index, "name": card, "sm_version": 900} for index, card in enumerate(cards)],
        "benchmarks": [{"name": "scan", "states": list(states)}],
    }


@pytest.fixture
def imported(tmp_path, monkeypatch, capsys):
    """Takes documents, file contents and flags. Gives the results, or with `refused` the message."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, refused=False):
        words = []
        for index, argument in enumerate(arguments):
            if not isinstance(argument, str):
                content = argument if isinstance(argument, bytes) else json.dumps(argument).encode()
                (tmp_path / f"{index}.json").write_bytes(content)
            words.append(argument if isinstance(argument, str) else f"{index}.json")
        assert main(["import", *words, "--out", "out.json"]) == (2 if refused else 0)
        return capsys.readouterr().err if refused else Results.read("out.json")

    return call


def test_stars_pair_the_sides_and_nothing_counts_as_verified(imported):
    cpu = [entry("BM_sort_cpu/1024/real_time", 8 + i / 100) for i in range(-4, 5)]
    gpu = [entry("BM_sort_gpu/1024/manual_time", 2000 + i, "us") for i in range(-4, 5)]
    others = [aggregate("BM_sort_cpu/1024/real_time", "stddev", 0.1), entry("BM_other", 1)]
    results = imported(gbench(*cpu, *gpu, *others), "--cpu", "BM_*_cpu", "--gpu", "*_gpu")
    (speedup,) = results.speedups
    assert (speedup.workload, speedup.params, speedup.ratio) == ("sort", {"arg1": 1024}, pytest.approx(4))
    assert speedup.low < 4 < speedup.high and not speedup.qualified
    assert "unverified" in {warning.code for warning in speedup.warnings}
    assert [(row.verified, len(row.seconds)) for row in results.measurements] == [(False, 9)] * 2
    assert results.provenance.started == "2026-01-02T03:04:05Z"


def test_a_mapping_pairs_the_two_tools_and_the_best_variant_wins(imported, tmp_path):
    (tmp_path / "map.toml").write_text("""
        cpu_model = "Example CPU"
        params.n = ["arg1", "Elements"]
        cpu = [{match = "BM_Scan", workload = "scan", tier = "library", name = "tbb", threads = 8}]
        gpu = [{match = "scan", workload = "scan", transfer = "pinned"}]
    """)
    gpu = nvbench(state(0.002, Elements=4096, Block=64), state(0.001, Elements=4096, Block=256))
    results = imported(gbench(entry("BM_Scan/4096", 10)), gpu, "--map", "map.toml")
    (speedup,) = results.speedups
    assert (speedup.cpu, speedup.gpu, speedup.transfer) == ("cpu/tbb", "gpu/scan Block=256", "pinned")
    assert (speedup.params, speedup.ratio, speedup.low) == ({"n": 4096}, pytest.approx(10), None)
    assert (results.machine.model("cpu"), results.machine.model("gpu")) == ("Example CPU", "Example GPU")


def test_each_card_is_a_device_and_skipped_states_are_kept(imported):
    skipped = state(1, 1, N=2) | {"is_skipped": True, "skip_reason": "too small", "summaries": None}
    results = imported(nvbench(state(0.5, 0, N=1), state(0.25, 1, N=1), skipped, cards=("Twin", "Twin")))
    assert [(row.device, row.median_seconds, row.reason) for row in results.measurements] == [
        ("gpu0", 0.5, ""),
        ("gpu1", 0.25, ""),
        ("gpu1", None, "too small"),
    ]
    assert results.measurements[0].phases.kernel == 0.45


def test_google_benchmarks_other_kinds_of_entry(imported):
    document = gbench(
        aggregate("BM_a", "mean", 5),
        aggregate("BM_a", "median", 4),
        {"name": "BM_a_BigO", "big_o": "N"},
        entry("BM_b/text/n:8/min_time:0.100/threads:2", 2, items_per_second=2e6),
        entry("BM_c", 0, error_occurred=True, error_message="no memory"),
        entry("BM_d", 0),
    )
    a, b, c, d = imported(b"\xef\xbb\xbf" + json.dumps(document).encode()).measurements
    assert a.seconds == [0.004]
    assert (b.workload, b.params, b.threads, b.work.items) == ("BM_b/text", {"n": 8}, 2, 1000)
    assert (c.status, c.reason, d.status) == ("crashed", "no memory", "skipped")


def medians(results):
    return [(row.contender, row.params, round(row.median_seconds * 1e3, 9)) for row in results.measurements]


@pytest.mark.parametrize("numbered", [True, False])
def test_two_benchmarks_of_one_name_stay_two(imported, numbered):
    entries = [
        entry("fill/4", time, repetition_index=repetition, **({"family_index": family} if numbered else {}))
        for family, times in enumerate([(2, 3, 4), (20, 30, 40)])
        for repetition, time in enumerate(times)
    ]
    results = imported(gbench(*entries[:3], aggregate("fill/4", "mean", 3), *entries[3:]))
    assert medians(results) == [("cpu/fill #1", {"arg1": 4}, 3), ("cpu/fill #2", {"arg1": 4}, 30)]


def test_two_nvbench_benchmarks_of_one_name_stay_two(imported):
    document = nvbench(state(0.003, N=1))
    document["benchmarks"] += nvbench(state(0.007, N=1))["benchmarks"]
    assert medians(imported(document)) == [("gpu/scan #1", {"N": 1}, 3), ("gpu/scan #2", {"N": 1}, 7)]


def test_settings_name_a_benchmark_only_where_two_would_share_a_row(imported):
    names = ["fill/4", "fill/4/real_time", "fill/5/real_time", "sum/4", "sum/5/real_time"]
    results = imported(gbench(*(entry(name, time) for time, name in enumerate(names, 1))))
    assert sorted(medians(results), key=lambda row: row[2]) == [
        ("cpu/fill default", {"arg1": 4}, 1),
        ("cpu/fill real_time", {"arg1": 4}, 2),
        ("cpu/fill real_time", {"arg1": 5}, 3),
        ("cpu/sum", {"arg1": 4}, 4),
        ("cpu/sum", {"arg1": 5}, 5),
    ]


def test_arguments_of_one_name_are_all_kept(imported):
    results = imported(gbench(entry("pad/n:2/n:3", 5), entry("pad/n:7/n:3", 6), entry("cut/arg2:1/9", 7)))
    assert [row.params for row in results.measurements] == [
        {"n": 2, "n_2": 3},
        {"n": 7, "n_2": 3},
        {"arg2": 1, "arg2_2": 9},
    ]


def test_an_aggregate_that_only_its_name_describes(imported):
    def bare(name, time):
        return {"name": name, "run_type": "aggregate", "real_time": time, "time_unit": "ms"}

    document = gbench(entry("a", 3), bare("a_mean", 8), bare("b_c_median", 5), bare("b_c_cv", 0.1))
    assert medians(imported(document)) == [("cpu/a", {}, 3), ("cpu/b_c", {}, 5)]


def test_every_registered_benchmark_keeps_its_own_times(imported):
    draw = random.Random(19)
    entries, expected = [], []
    for family in range(60):
        name = draw.choice(["a", "b", "a/text"]) + "/{}" + draw.choice(["", "/n:1/n:2"])
        name += draw.choice(["", "/real_time", "/min_time:0.1/manual_time", "/threads:2"])
        for size in draw.sample(range(4), draw.randint(1, 3)):
            expected.append([draw.randint(1, 10**6) for _ in range(draw.randint(1, 3))])
            entries += [entry(name.format(size), time, "s", family_index=family) for time in expected[-1]]
    draw.shuffle(entries)
    rows = imported(gbench(*entries)).measurements
    assert sorted(sorted(row.seconds) for row in rows) == sorted(map(sorted, expected))


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes.txt", "a quiet machine")
        archive.writestr("Läufe/times.json", data)
    return file.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_packed_times_and_packed_results_are_read(imported, tmp_path, pack):
    results = imported(pack(json.dumps(gbench(entry("a", 3))).encode()))
    assert medians(results) == [("cpu/a", {}, 3)]
    (tmp_path / "packed").write_bytes(pack((tmp_path / "out.json").read_bytes()))
    assert Results.read("packed").to_dict() == results.to_dict()


def test_a_benchmark_in_several_files_has_several_processes(imported):
    (row,) = imported(gbench(entry("BM_a", 1), entry("BM_a", 2)), gbench(entry("BM_a", 3))).measurements
    assert row.process_samples == [2, 1]


def test_sides_from_two_hosts_are_audited(imported):
    files = gbench(entry("a", 2)), gbench(entry("b", 1), host="rack")
    (speedup,) = imported(*files, "--cpu", "a", "--gpu", "b").speedups
    assert "different-machines" in {warning.code for warning in speedup.warnings}


ONE = gbench(entry("BM_a/8", 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([json.dumps(ONE, indent=2).encode()[:-40]], "truncated"),
        ([gzip.compress(json.dumps(ONE).encode(), mtime=0)[:-9]], "0.json: is truncated"),
        ([b"name,iterations\nBM_a,1\n"], "not JSON"),
        ([b'{"benchmarks": [}\n}'], "line 1, column 17"),
        ([b'{"benchmarks": [],\n}'], "not valid JSON"),
        ([{"results": []}], "not JSON from Google Benchmark or nvbench"),
        ([{"format": 1, "measurements": []}], "results file already"),
        ([gbench()], "no benchmark"),
        ([gbench({"name": "BM_a"})], "BM_a has no number as its real_time"),
        ([gbench(entry("BM_a", 1, "min"))], "time unit 'min'"),
        ([nvbench(version=2)], "format 2"),
        ([ONE, "--cpu", "BM_b*"], "matches none of: BM_a"),
        ([ONE, "--cpu", "BM_*", "--gpu", "*a"], "both a CPU and a GPU pattern"),
        ([ONE, "--param", "n=arg"], "did you mean 'arg1'"),
        ([ONE, gbench(entry("BM_a/8", 1), host="rack")], "ran on desk and rack"),
        ([ONE, "--map", b"[[cpu]]\nmach = 'a'"], "cpu[1].mach is not a known key; did you mean 'match'"),
        ([ONE, "0.json"], "named twice"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(imported, tmp_path, arguments, message):
    (line,) = imported(*arguments, refused=True).splitlines()
    assert message in line
    assert not (tmp_path / "out.json").exists()


def test_names_stay_text_and_an_earlier_file_is_kept(cli, tmp_path):
    name = "=BM_<b>(a+)[x]$(y)"
    (tmp_path / "in.json").write_text(json.dumps(gbench(entry(name, 2), entry("g", 1))))
    command = "import", "in.json", "--cpu", name, "--gpu", "g", "--out", "out.json"
    cli(*command)
    assert f"cpu/{name}" in cli("show", "out.json").stdout
    assert "--overwrite" in cli(*command, status=2).stderr
    cli(*command, "--overwrite")
