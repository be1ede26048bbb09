"""What a run of several cases prints."""

import json

import pytest

CONTENDERS = ["cpu/naive", "*/tuned"]


@pytest.mark.parametrize("cases", [2, 70])
def test_the_output_fits_a_screen_and_ends_with_the_answer(probe, cli, cases):
    sizes = ",".join(map(str, range(1, cases + 1)))
    done = probe(f"--set=n={sizes}", "--once", "--cache=warm", contenders=CONTENDERS)
    lines = done.stdout.splitlines()
    assert len(lines) <= 60 and lines[0] == "Results: r.json"
    assert lines[-1] == cli("show", "r.json", "--summary").stdout.splitlines()[-1]
    assert done.stdout.count("[warm-cache]") == 1
    assert f"[{cases}/{cases}" in done.stderr


def test_detail_gives_the_rows_as_show_does(probe, cli):
    done = probe("--set=n=1,2", "--once", "--detail", contenders=CONTENDERS)
    assert done.stdout.startswith(cli("show", "r.json").stdout)
    assert done.stdout.count("  cpu/naive ") == 2 and "unknown" not in done.stdout


def test_each_lists_shapes_whose_settings_go_together(cli):
    shapes = ["--each=m=3 k=2", "--each= m=4  k=5,6", "--each=k=2 m=3"]
    cases = json.loads(cli("run", "gemm", "--list", "--set=n=7", *shapes).stdout)["cases"]
    assert [tuple(case["params"][side] for side in "mnk") for case in cases] == [
        (3, 7, 2),
        (4, 7, 5),
        (4, 7, 6),
    ]


@pytest.mark.parametrize(
    ("each", "message"),
    [
        ("m=3 q=2", "--each: 'q' is not one of"),
        ("n=3", "--each n is given twice"),
        ("m 3", "NAME=VALUE"),
        (" ", "needs a value"),
    ],
)
def test_a_faulty_each_is_refused(cli, each, message):
    assert message in cli("run", "gemm", "--list", "--set=n=7", f"--each={each}", status=2).stderr
