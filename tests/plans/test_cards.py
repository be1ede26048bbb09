import pytest

from fairspeed.cli import main

EVERY = "75 80 86 89 90 100 120"


@pytest.fixture
def cards(tmp_path, monkeypatch, capsys):
    def call(target, gres=""):
        sinfo = tmp_path / "sinfo"
        sinfo.write_text(f'#!/bin/sh\necho "$@" >"{tmp_path}/asked"\nprintf "{gres}"\n')
        sinfo.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        (tmp_path / "plan.toml").write_text(f"[target.node]\n{target}")
        assert main(["submit", str(tmp_path / "plan.toml"), "--cards"]) == 0
        return capsys.readouterr().out.strip()

    return call


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("h100", "90"),
        ("nvidia_a100-sxm4-80gb", "80"),
        ("A10", "86"),
        ("rtx_a6000", "86"),
        ("rtx_6000_ada", "89"),
        ("rtx4090", "89"),
        ("tesla_t4", "75"),
        ("b200", "100"),
        ("ampere", EVERY),
    ],
)
def test_a_named_card_gives_its_architecture_and_an_unknown_one_gives_all(cards, name, expected):
    assert cards(f'gpus = "{name}:1"') == expected


def test_without_a_name_slurm_is_asked_about_the_partition(cards, tmp_path):
    assert (
        cards('gpus = 1\npartition = "gpu"', r"gpu:a100:4(S:0-1)\n(null)\ngpu:h200:8,shard:16\n") == "80 90"
    )
    assert "--partition=gpu" in (tmp_path / "asked").read_text()
    assert cards("gpus = 1", r"gpu:a100:4\ngpu:2(S:0)\n") == EVERY


def test_a_target_without_gpus_needs_none(cards):
    assert cards('partition = "cpu"', r"gpu:a100:4\n") == ""
