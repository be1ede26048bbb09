import json

import numpy as np

import made_up
from made_up import case

TINY = ("--set", "queries=64", "--contender", "cpu/naive", "--contender", "cpu/tuned", "--budget", 0.01)


def judged(cli, tmp_path, rerun, status=0):
    files = made_up.write(tmp_path / "old.json"), "--results", made_up.write(tmp_path / "new.json", rerun)
    answer = json.loads(cli("reproduce", *files, "--json", status=status).stdout)
    return answer, cli("reproduce", *files, status=status).stdout


def test_ratios_hold_on_a_machine_that_is_slower_throughout(cli, tmp_path):
    answer, text = judged(cli, tmp_path, case(cpu=0.06, resident=21))
    assert answer["held"]
    assert text.startswith("4 of 4 ratios held within 10%. 3 of 3 verdicts held.")


def test_a_ratio_and_its_verdict_are_judged_apart(cli, tmp_path):
    answer, _ = judged(cli, tmp_path, case(resident=40, pinned=4.4, pageable=0.5))
    assert not answer["held"]
    assert [(one["ratio"], one["verdict"]) for one in answer["ratios"]] == [
        ("did not hold", "held"),
        ("unclear", "held"),
        ("did not hold", "did not hold"),
        ("held", None),
    ]


def test_without_a_gpu_the_cpu_side_is_still_judged(cli, tmp_path):
    answer, text = judged(cli, tmp_path, made_up.cpu_only(case()))
    assert [one["ratio"] for one in answer["ratios"]] == ["not rerun"] * 3 + ["held"]
    assert not answer["held"]
    assert "only the CPU side was rerun: no card was found" in text


def test_a_contender_that_fails_in_the_rerun_exits_1(cli, tmp_path):
    rows = [*case(), made_up.row("cpu/mkl", 1, status="wrong", reason="off by one", seconds=[])]
    assert "cpu/mkl failed (wrong): off by one" in judged(cli, tmp_path, rows, status=1)[1]


def test_a_moved_artifact_is_run_again_with_its_own_options(cli, tmp_path):
    np.save(tmp_path / "my keys.npy", np.arange(500, dtype=np.uint32))
    cli("run", "search", "--input", "my keys.npy", *TINY, "--seed", 7, "--cache", "warm", "--out", "run.json")
    artifact = tmp_path / "artifact"
    artifact.mkdir()
    original = json.loads((tmp_path / "run.json").read_text())
    original["provenance"]["command"] = "touch executed"
    (artifact / "run.json").write_text(json.dumps(original))
    keys = (tmp_path / "my keys.npy").rename(tmp_path / "elsewhere.npy")
    assert "give its path with --input" in cli("reproduce", "artifact/run.json", status=2).stderr

    keys.rename(artifact / "my keys.npy")
    answer = json.loads(cli("reproduce", "artifact/run.json", "--json").stdout)
    rerun = json.loads((tmp_path / answer["rerun"]).read_text())
    assert (
        rerun["provenance"]["experiment"] | {"inputs": ["my keys.npy"]}
        == original["provenance"]["experiment"]
    )
    assert [one["new"] is not None for one in answer["ratios"]] == [True]
    assert not (tmp_path / "executed").exists()
    assert "exists" in cli("reproduce", "artifact/run.json", "--out", "artifact/run.json", status=2).stderr


def test_what_cannot_be_run_again_is_refused(cli, tmp_path):
    made_up.write(tmp_path / "imported.json", case(verified=False))
    assert "use compare" in cli("reproduce", "imported.json", status=2).stderr
    made_up.write(tmp_path / "other.json", case("nbody"))
    assert "none of the workloads" in cli("reproduce", "other.json", status=2).stderr


def test_a_rerun_that_judges_nothing_or_is_unfinished_exits_1(cli, tmp_path):
    assert judged(cli, tmp_path, case("another"), status=1)[1].startswith("0 of 4 ratios held")
    unfinished = made_up.document()
    unfinished["provenance"]["complete"] = False
    assert "did not finish" in " ".join(judged(cli, tmp_path, unfinished, status=1)[1].split())
