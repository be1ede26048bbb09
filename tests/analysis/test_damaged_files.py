"""Seeded properties of the readers of times and results: any layout reads alike, and damage never crashes."""

import json
import random
from pathlib import Path

import pytest

from fairspeed.cli import main
from fairspeed.errors import InputError
from fairspeed.importing.csv_times import CsvOptions
from fairspeed.importing.recordings import read_recording
from fairspeed.model.results import Results

EXAMPLE = Path(__file__).parent.parent / "data" / "results-format-1.json"
TRIALS = 150
ODD_VALUES = [None, True, -1, 0, 0.5, 1e300, 2**64, "", "x\ny", [], [1], {}, {"a": 1}]
TIMES = {"real_time": 2, "cpu_time": 1, "time_unit": "ms", "items_per_second": 5}
GBENCH = {
    "context": {"num_cpus": 2, "date": "2026-01-02", "caches": [{"type": "Data", "level": 1, "size": 64}]},
    "benchmarks": [
        {"name": "a/n:4/threads:2", "family_index": 0, "run_type": "iteration", "repetition_index": 0}
        | TIMES,
        {"name": "b_mean", "run_name": "b", "run_type": "aggregate", "aggregate_name": "mean"} | TIMES,
    ],
}
STATE = {
    "name": "N=4",
    "device": 0,
    "axis_values": [{"name": "N", "type": "int64", "value": "4"}],
    "summaries": [
        {"tag": f"nv/cold/time/{clock}/mean", "data": [{"name": "value", "value": "0.5"}]}
        for clock in ("cpu", "gpu")
    ],
}
NVBENCH = {
    "meta": {"version": {"json": {"major": 1}}},
    "devices": [{"id": 0, "name": "Example GPU", "sm_version": 900, "l2_cache_size": 64}],
    "benchmarks": [{"name": "scan", "states": [STATE]}],
}


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def with_one_odd_value(text, draw):
    document = json.loads(text)
    parent, key = draw.choice(list(places(document)))
    if draw.random() < 0.2:
        del parent[key]
    else:
        parent[key] = draw.choice(ODD_VALUES)
    return json.dumps(document)


def with_odd_characters(text, draw):
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(text))
        text = (
            text[:at] + draw.choice(["", *'019,.;"\t\n\r\0 -e%µ²', "e999"]) + text[at + draw.randint(0, 2) :]
        )
    return text


def test_a_csv_reads_alike_in_any_layout(tmp_path):
    draw = random.Random(1)
    for _ in range(TRIALS):
        separator, mark = draw.choice([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", ".")])
        unit, scale = draw.choice([("s", 1), ("ms", 1e-3), ("us", 1e-6)])
        times = {side: [draw.randint(1, 10**6) / 100 for _ in range(3)] for side in ("cpu", "gpu")}
        rows = [["n", "device", f"time ({unit})"]]
        rows += [["64", side, f"{time:.2f}".replace(".", mark)] for side in times for time in times[side]]
        order, cell = draw.sample(range(3), 3), draw.choice(["{}", '"{}"', " {} "])
        lines = [separator.join(cell.format(row[column]) for column in order) for row in rows]
        text = draw.choice(["", "\ufeff"]) + draw.choice(["\n", "\r\n", "\r", "\n\n"]).join(lines)
        (tmp_path / "times.csv").write_bytes(text.encode())
        found = {
            one.side: one.seconds for one in read_recording(tmp_path / "times.csv", CsvOptions()).timings
        }
        assert found == {side: pytest.approx([time * scale for time in times[side]]) for side in times}, text


@pytest.mark.parametrize(
    ("text", "damage"),
    [
        ('n,device,threads,time_ms\n"1,024",cpu,2,1.5\n1024,gpu,,2.5e-1\n', with_odd_characters),
        (json.dumps(GBENCH), with_one_odd_value),
        (json.dumps(NVBENCH), with_one_odd_value),
    ],
    ids=["csv", "gbench", "nvbench"],
)
def test_damaged_times_are_imported_or_refused_in_one_line(tmp_path, capsys, text, damage):
    draw, source, out = random.Random(2), tmp_path / "times", tmp_path / "out.json"
    statuses = set()
    for _ in range(TRIALS):
        source.write_bytes((damaged := damage(text, draw)).encode())
        statuses.add(status := main(["import", str(source), f"--out={out}", "--overwrite"]))
        assert (status, len(capsys.readouterr().err.splitlines())) in ((0, 0), (2, 1)), damaged
    assert statuses == {0, 2}


def test_damaged_results_are_shown_or_refused_in_one_line(tmp_path):
    draw, text, path = random.Random(3), EXAMPLE.read_text("utf-8"), tmp_path / "r.json"
    refusals = []
    for _ in range(TRIALS):
        path.write_text(with_one_odd_value(text, draw), "utf-8")
        try:
            assert Results.read(path).render()
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < TRIALS
    assert all(message.startswith(f"{path}: ") and "\n" not in message for message in refusals)
