"""What a run of several cases prints."""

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
