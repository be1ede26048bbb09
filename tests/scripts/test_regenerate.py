"""paper-data/regenerate, and that the project's own tables are not stale."""

from pathlib import Path

import pytest

import made_up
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
    assert (
        "| gemm n=1000 dtype=f32 | 1600× | 20.0× | 5.00× | 2.00× | cpu/tuned 20.0 ms | cuda/tuned 1.00 ms |"
        in text
    )
    assert "| **Geometric mean of 2 workloads** | **800×** | **10.0×** | **2.50×** |" in text


def test_a_table_is_stale_once_it_or_its_results_change(root):
    (root / "docs/speed.md").write_text(
        block("machine") + block("speedups") + block("ladder") + block("audit")
    )
    fresh = regenerated(root, block("headline"))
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
    assert "| cpu/tuned | 20.0 ms | 500 GFLOP/s | 50% | 1.25× cpu/mkl |" in regenerated(
        root, block("contenders")
    )
    text = regenerated(root, block("contenders fft"))
    assert "| 80.0× cpu/naive |" in text and "gemm" not in text and text.count("| cuda/tuned |") == 1


def test_peers_gives_a_case_one_line(root):
    line = "| gemm n=1000 dtype=f32 | 20.0 ms<br>1.25× cpu/mkl | 1.00 ms | 20.0× | 5.00× |"
    assert line in regenerated(root, block("peers gemm"))


def test_limits_and_steps_come_from_the_file_named(root):
    made_up.write(root / "paper-data/measured/bound.json", made_up.case(cpu=0.04, resident=64))
    made_up.write(root / "paper-data/measured/steps.json", made_up.stepped())
    text = regenerated(root, block("limits bound.json") + block("steps steps.json"))
    assert "| gemm n=1000 dtype=f32 | – | arithmetic, 80% |" in text
    assert "| cuda/step10-late |" in text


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
        (block("output gem"), "unknown workload 'gem'"),
        (block("machine other.json"), "unknown results file 'other.json'"),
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
