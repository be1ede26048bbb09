"""`fairspeed import` of the user's own times."""

import json

import pytest

from fairspeed.errors import InputError
from fairspeed.importing.csv_times import CsvOptions
from fairspeed.importing.recordings import read_recording

CLEAN = "n,device,seconds\n1024,cpu,1.5\n1024,cpu,1.25\n1024,gpu,0.05\n"
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titled": "CPU time,all runs,\n,,\n" + CLEAN + ",,\nMeasured on Tuesday\nTotal,,2.8\n",
    "european": "sep=;\nN;Device;Time (ms);\n1.024;CPU;1.500,0;\n1.024;CPU;1.250;\n1.024;GPU;50;\n",
    "grouped": 'n, device, time_us\n"1,024", cpu, "1,500,000"\n"1,024", cpu, 1.25E+06\n1024.0, gpu, 50 000\n',
    "units in cells": "# n\tdevice\ttime\n1024\tcpu\t1.5 s\n1024\tcpu\t1250ms\n1024\tgpu\t50 ms\n",
    "spelt": "name,n,device,sec,remarks\nMine,1024,cpu,1.5,ok\nmine.,1024,CPU,1.25,\nmine,1024,gpu,0.05,\n",
    "appended": CLEAN.replace("1024,gpu", "n,device,seconds\n1024,gpu"),
    "wide": ",n,run,CPU (s),gpuMs,speedup\n0,1024,1,1.5,50,30\n1,1024,2,1.25,n/a,\n",
}


def read(tmp_path, text, **options):
    (tmp_path / "times.csv").write_bytes(text.encode())
    return read_recording(tmp_path / "times.csv", CsvOptions(**options)).timings


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    cpu, gpu = read(tmp_path, SAVED[form])
    assert (cpu.side, gpu.side) == ("cpu", "gpu") and cpu.arguments == gpu.arguments == {"n": 1024}
    assert cpu.seconds + gpu.seconds == pytest.approx([1.5, 1.25, 0.05])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("device,time\ncpu,3\n", "line 2: '3' has no unit"),
        ("device;seconds\ncpu;1,250\n", "line 2: '1,250' can be read in two ways"),
        ("device,seconds\ncpu,1,5\n", "line 2: it has more cells"),
        ("device,seconds\ncpu,1\ngpu,-1\n", "line 3: '-1' under 'seconds' is no time"),
        ("device,seconds\nfpga,1\n", "must be cpu or gpu"),
        ("n,device,seconds\n8,cpu,1\n,gpu,1\n", "line 3: 'n' is empty"),
        ("device,min_ms,max_ms\ncpu,1,2\n", "several columns"),
        ("device,seconds\n", "no time under its heading"),
        ("a,b\n1,2\n", "not a CSV with a heading"),
    ],
)
def test_what_is_unclear_is_not_guessed(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_options_settle_what_a_file_leaves_open(tmp_path):
    (timing,) = read(tmp_path, "device;time\ncpu;1,250\n", unit="ms", decimal=",")
    assert timing.seconds == pytest.approx([1.25e-3])


def test_the_best_of_each_side_sets_unverified_speedups_which_survive_an_export(cli, tmp_path):
    lines = ["workload,name,device,threads,copies,ms", "blur,serial,cpu,1,,80", "blur,omp,cpu,8,,12"]
    lines += ["blur,tiled,gpu,,excluded,1", "blur,tiled,gpu,,pinned,4"]
    (tmp_path / "times.csv").write_text("\n".join(lines))
    cli("import", "times.csv", "--out=mine.json")
    speedups = json.loads((tmp_path / "mine.json").read_text())["speedups"]
    assert {one["transfer"]: one["ratio"] for one in speedups} == pytest.approx({"resident": 12, "pinned": 3})
    assert {(one["cpu"], one["cpu_threads"], one["qualified"]) for one in speedups} == {("cpu/omp", 8, False)}

    (tmp_path / "samples.csv").write_text(
        cli("export", "mine.json", "--format=csv", "--table=samples").stdout
    )
    cli("import", "samples.csv", "--out=again.json")
    again = json.loads((tmp_path / "again.json").read_text())["speedups"]
    assert [(one["cpu"], one["ratio"]) for one in again] == [(one["cpu"], one["ratio"]) for one in speedups]
