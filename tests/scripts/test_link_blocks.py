"""The docs' blocks for a survey of the link, the transfer model and energy."""

import pytest

import made_up
import made_up_link
from docs import regenerate


@pytest.fixture
def block(tmp_path, capsys):
    """Fills one block in a checkout that has a main file, a survey and a run in every mode."""
    measured = tmp_path / "paper-data/measured"
    made_up.write(measured / "main.json", made_up.suite(3))
    made_up.write(measured / "transfer.json", made_up_link.survey())
    made_up.write(measured / "modes.json", made_up_link.with_energy(made_up_link.sweep((12, 28))))

    def filled(marker, status=0):
        (tmp_path / "README.md").write_text(f"<!-- generated: {marker} -->\n<!-- /generated -->\n")
        assert regenerate.main([str(tmp_path)]) == status
        return capsys.readouterr().err if status else (tmp_path / "README.md").read_text()

    return filled


def test_the_link_block(block):
    text = block("link")
    assert "| pinned | 50.0 GB/s | 50.0 GB/s | 80.0 GB/s | 10.0 µs | 10.0 µs |" in text
    assert "The best method for each size" not in text
    assert "needs a file from fairspeed transfer" in block("link main.json", status=2)


def test_the_model_block_pairs_a_run_with_its_machines_survey(block, tmp_path):
    text = block("model")
    assert "- Over the 4 rows with 1 MiB or more copied, the largest error is" in text
    elsewhere = made_up_link.survey()
    elsewhere["machine"]["host"] = "other"
    made_up.write(tmp_path / "paper-data/measured/transfer.json", elsewhere)
    assert "is from another machine" in block("model modes.json", status=2)


def test_the_energy_block_and_the_main_file_beside_a_survey(block):
    assert "| cpu/tuned | 16 threads | 26.8 J | – | 26.8 J |" in block("energy")
    assert "geometric mean of 3 workloads" in block("headline")
