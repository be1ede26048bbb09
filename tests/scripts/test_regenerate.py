"""paper-data/regenerate, and that the project's own tables are not stale."""

import json
from pathlib import Path

import pytest

import made_up
from docs.blocks import BLOCKS
from docs.regenerate import main, shown_figures, stale_tables

ROOT = Path(__file__).parents[2]


def test_the_tables_of_the_readme_and_docs_match_the_recorded_results():
    stale = [*stale_tables(ROOT), *(path for path in shown_figures(ROOT) if not path.exists())]
    assert not stale, "run paper-data/regenerate"


def block(marker, text=""):
    return f"<!-- generated: {marker} -->\n{text}<!-- /generated -->\n"


@pytest.fixture
def root(tmp_path):
    rows = [*made_up.case(), made_up.row("cpu/mkl", 0.025), *made_up.case("fft", resident=5, pinned=1.25)]
    made_up.write(tmp_path / "paper-data/measured/main.json", rows)
    made_up.write(tmp_path / "paper-data/measured/sizes.json", made_up.size_sweep(powers=(12, 16, 20)))
    (tmp_path / "docs").mkdir()
    return tmp_path


def regenerated(root, text):
    (root / "README.md").write_text(text)
    assert main([str(root)]) == 0
    return (root / "README.md").read_text()


def test_the_headline_replaces_its_block_and_nothing_else(root):
    text = regenerated(root, f"Before.\n\n{block('headline', 'old')}\nAfter.\n")
    assert text.startswith("Before.\n\n<!-- generated: headline -->\nExample GPU against Example CPU")
    assert text.endswith("\n<!-- /generated -->\n\nAfter.\n") and "old" not in text and "2026-01-02" in text
    assert "The geometric mean of 2 workloads:" in text and "gemm" not in text
    assert "| 800× | 10.0× | 2.50× |" in text


def test_cases_gives_each_case_its_four_factors(root):
    text = regenerated(root, block("cases"))
    assert "| gemm n=1000 dtype=f32 | 20.0 ms | 1600× | 20.0× | 5.00× | 2.00× |" in text
    assert "mean" not in text


def test_starts_gives_the_means_of_the_main_run_and_then_of_the_others(root, capsys):
    other = root / "paper-data/starts/2.json"
    made_up.write(other, [*made_up.case(), *made_up.case("fft", resident=20, pinned=5)])
    first, second = regenerated(root, block("starts")).splitlines()[3:5]
    assert first.startswith("| 1 | ") and "GB/s, " in first and "| 10.0× | 2.50× |" in first
    assert second.startswith("| 2 | ") and "| 20.0× | 5.00× |" in second
    made_up.write(other, made_up.case())
    assert main([str(root)]) == 2 and "runs of the same cases" in capsys.readouterr().err


def test_cases_in_which_the_cpu_was_slowed_are_named_and_counted(root):
    slowed = made_up.case("fft", host_load={"other_cores": 0, "slowdown": 1.5})
    made_up.write(root / "paper-data/measured/main.json", [*made_up.case(), *slowed])
    assert "may be too large: fft n=1000" in regenerated(root, block("cases"))
    assert "FLOP/s | 1 | " in regenerated(root, block("starts"))


def test_a_whole_socket_divides_the_means_by_the_ratios_of_the_roofs(root, capsys):
    path = root / "paper-data/measured/main.json"
    document = json.loads(path.read_text())
    document["machine"]["roofs"]["cpu"] |= {"bandwidth": 307e9 / 2, "f32": 7.17e12 / 5}
    path.write_text(json.dumps(document))
    text = regenerated(root, block("socket"))
    assert "An estimate" in text and "2.0× to 5.0× with copies excluded" in text
    document["machine"]["roofs"]["cpu"]["bandwidth"] = 400e9
    path.write_text(json.dumps(document))
    assert main([str(root)]) == 2 and "roofs are below those of" in capsys.readouterr().err


def test_a_table_is_stale_once_it_or_its_results_change(root):
    (root / "docs/speed.md").write_text(block("cases") + block("peers"))
    fresh = regenerated(root, block("cases"))
    assert stale_tables(root) == {}
    (root / "README.md").write_text(fresh.replace("20.0×", "200×"))
    assert stale_tables(root) == {root / "README.md": fresh}
    made_up.write(root / "paper-data/measured/main.json", made_up.suite(2))
    assert root / "docs/speed.md" in stale_tables(root)


def test_output_is_what_show_prints_for_the_workloads_first_case(root, cli):
    made_up.write(root / "first.json", made_up.size_sweep(powers=[12]))
    shown = cli("show", "first.json").stdout
    assert f"```text\n{shown}```\n" in regenerated(root, block("output sort sizes.json"))


def test_tuned_is_set_against_the_best_library_or_else_naive(root):
    assert "| gemm n=1000 dtype=f32 | 1.25× cpu/mkl |" in regenerated(root, block("peers"))
    text = regenerated(root, block("peers fft"))
    assert "| 80.0× cpu/naive |" in text and "gemm" not in text


def test_the_peers_of_several_files_share_one_table(root):
    text = regenerated(root, block("peers main.json sizes.json"))
    assert text.count("| Case |") == 1 and "| gemm " in text and "| sort " in text


def test_a_sweep_gives_the_mean_and_the_range_of_those_speeds():
    rows = []
    for n, mkl, cublas in ((1000, 0.01, 0.003), (2000, 0.08, 0.004), (4000, 0.04, 0.002)):
        peers = [made_up.row("cpu/mkl", mkl), made_up.row("cuda/cublas", cublas)]
        rows += [row | {"params": row["params"] | {"n": n}} for row in (*made_up.case(), *peers)]
    assert BLOCKS["sweep"](made_up.results(rows)) == (
        "- gemm, 3 cases: 1.59× (0.500× to 4.00×) on the CPU, and 2.88× (2.00× to 4.00×) on the GPU.\n"
    )


def test_only_the_figures_shown_are_drawn_each_from_a_file_that_has_its_data(root):
    (root / "docs/speed.md").write_text('<img src="figures/size.svg"> ![x](figures/sizes/ladder.svg)')
    regenerated(root, "![The ladder](docs/figures/ladder.svg)")
    figures = root / "docs/figures"
    drawn = {str(path.relative_to(figures)): path.read_text() for path in figures.rglob("*.*")}
    assert set(drawn) == {"ladder.svg", "size.svg", "sizes/ladder.svg"}
    assert "gemm" in drawn["ladder.svg"] and "gemm" not in drawn["sizes/ladder.svg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (block("headlines"), "docs/bad.md: unknown block 'headlines'; did you mean 'headline'?"),
        (block("apis"), "needs a file with two GPU devices"),
        (block("output gem"), "unknown workload 'gem'"),
        (block("cases other.json"), "unknown results file 'other.json'"),
        ("<!-- generated: machine -->\nProse.\n" + block("headline"), "'machine' has no <!-- /generated -->"),
        ("![x](figures/scaling.png)", "no data for the figure scaling.png"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(root, capsys, text, message):
    (root / "README.md").write_text(block("headline"))
    (root / "docs/bad.md").write_text(text)
    assert main([str(root)]) == 2
    assert message in capsys.readouterr().err
    assert (root / "README.md").read_text() == block("headline")
