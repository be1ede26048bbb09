"""`fairspeed advise`, on invented times whose answers can be worked out by hand."""

import json
import shlex
from pathlib import Path

import pytest

import made_up
import made_up_link
from fairspeed.cli import main

RECORDED = Path(__file__).parents[2] / "paper-data" / "measured" / "standard.json"


@pytest.fixture
def advise(tmp_path, monkeypatch, capsys):
    """Writes `source` as run.json, and returns the text on one line, or with --json the first run's part."""
    monkeypatch.chdir(tmp_path)
    made_up.write("link.json", made_up_link.survey())

    def call(source, *args, status=0):
        made_up.write("run.json", source)
        assert main(["advise", "run.json", *args]) == status
        out, err = capsys.readouterr()
        if status:
            assert not out and err.count("\n") == 1
            return err
        return json.loads(out)["runs"][0] if "--json" in args else " ".join(out.split())

    return call


def modes(advice):
    return {mode["transfer"]: mode for mode in advice["cases"][-1]["modes"]}


def errors(advice):
    return {(row["params"]["n"], row["transfer"]): row["error"] for row in advice["model"]["rows"]}


def sized(*speedups):
    """A sweep over n=1000, 10000 and so on."""
    return [
        row
        for power, speedup in enumerate(speedups, start=3)
        for row in made_up.case("sort", {"n": 10**power}, resident=speedup, pinned=None, pageable=None)
    ]


@pytest.mark.parametrize(
    ("speedups", "answer"),
    [
        (
            {"resident": 20, "pinned": 5, "pageable": 2},
            "even if every call copies its data from ordinary memory.",
        ),
        (
            {"resident": 20, "pinned": 5, "pageable": 0.2},
            "from pinned memory; a plain copy of ordinary memory loses.",
        ),
        (
            {"resident": 20, "pinned": 5},
            "from pinned memory; a plain copy of ordinary memory was not measured.",
        ),
        ({"resident": 20, "pinned": 0.5}, "The GPU wins only if the data stays on it."),
        ({"resident": 20, "pinned": 1}, "with copies, the samples do not decide."),
        ({"resident": 20, "pinned": None}, "with copies, nothing was measured."),
        ({"resident": None, "pinned": 0.5}, "The CPU wins if every call copies its data."),
        ({"resident": 0.5, "pinned": 0.25}, "The CPU wins, even with copies excluded."),
        ({"resident": 1, "pinned": None}, "The samples do not decide."),
    ],
)
def test_the_answer_follows_the_verdicts(advise, speedups, answer):
    assert answer in advise(made_up.case(**{"pageable": None} | speedups))


def test_the_break_even_is_interpolated_between_sizes_that_each_side_wins(advise):
    (even,) = advise(sized(0.1, 0.5, 2, 8), "--json")["break_even"]
    assert (even["low"], even["size"], even["high"]) == pytest.approx((1e4, 10**4.5, 1e5))
    assert even["winner"] == "gpu" and even["modelled"]
    said = (
        "the GPU leads from about n=32,000 (modelled): the CPU wins at n=10000, and the GPU from n=100000 up"
    )
    assert said in advise(sized(0.1, 0.5, 2, 8))


def test_an_undecided_size_widens_the_break_evens_interval(advise):
    (even,) = advise(sized(0.5, 1, 2), "--json")["break_even"]
    assert (even["low"], even["high"]) == (1e3, 1e5)


@pytest.mark.parametrize(
    ("speedups", "said"),
    [
        ((2, 3), "the GPU wins at every size measured; any break-even is at a smaller one"),
        ((0.2, 0.9), "the CPU wins at every size measured."),
        ((0.5, 1), "but the samples do not decide at the largest size"),
        ((0.5, 2, 0.5), "the CPU leads from about n=32,000 (modelled): the GPU wins at n=10000"),
    ],
)
def test_a_break_even_is_never_extrapolated(advise, speedups, said):
    assert said in advise(sized(*speedups))


def test_without_a_sweep_it_gives_a_command_that_runs_one(advise, cli):
    command = advise(made_up_link.saxpy(64), "--json")["cases"][0]["sweep_command"]
    assert command == "fairspeed run saxpy --set n=2^4..2^6" and command in advise(made_up_link.saxpy(64))
    if "saxpy" in cli("list").stdout:
        assert "saxpy n=32" in " ".join(cli(*shlex.split(command)[1:], "--once").stdout.split())


def test_reuse_counts_the_uses_that_repay_the_copies_and_then_the_set_up(advise):
    # Each use saves 19 ms. Copies cost 79 ms, and the GPU's set-up and constants 100 ms more than the CPU's.
    rows = made_up.case(pinned=0.25, pageable=None, setup_seconds=0.01)
    rows = [
        row | {"setup_seconds": 0.05, "constant_upload_seconds": 0.06} if row["device"] == "cuda" else row
        for row in rows
    ]
    assert modes(advise(rows, "--json"))["pinned"]["reuse"] == {
        "uses": 5,
        "uses_with_setup": 10,
        "modelled": True,
    }
    assert "Reuse (modelled): Data that stays on the GPU pays from 5 uses with pinned copies (10 " in advise(
        rows
    )
    assert "No number of uses pays" in advise(made_up.case(resident=0.5, pinned=0.4, pageable=0.2))


@pytest.mark.parametrize("fraction", ["0.8", "80%"])
def test_the_applications_gain_is_amdahls(advise, fraction):
    found = modes(advise(None, "--json", "--fraction", fraction))
    assert found["resident"]["application"]["gain"] == pytest.approx(1 / (0.2 + 0.8 / 20))
    assert found["pinned"]["application"]["gain"] == pytest.approx(1 / (0.2 + 0.8 / 5))
    assert "No kernel could make it more than 5.00x" in advise(None, "--fraction", fraction)


def test_work_per_dollar(advise):
    prices = "--cpu-price", "0.5", "--gpu-price", "$4"
    cost = modes(advise(None, "--json", "--fraction", "1", *prices))["pinned"]["cost"]
    assert (cost["cpu_runs_per_dollar"], cost["gpu_runs_per_dollar"]) == pytest.approx((360_000, 225_000))
    assert (cost["ratio"], cost["application_ratio"], cost["even_gpu_price"]) == pytest.approx(
        (0.625, 0.625, 2.5)
    )
    assert "it buys 225k, or 0.625x the work; that pays below $2.50 an hour" in advise(None, *prices)


def test_another_link_takes_the_bytes_at_its_own_rate_and_keeps_the_latency(advise):
    rows = made_up_link.saxpy(10**6)
    links = advise(rows, "link.json", "--json", "--link", "12,PCIe4")["cases"][0]["links"]
    assert [one["seconds"] for one in links] == pytest.approx([4e-5 + 1e-3, 4e-5 + 12e6 / 25.2e9], rel=1e-3)
    assert all(one["modelled"] and one["low"] is None for one in links)
    assert "could not feed the fastest link" in advise(rows, "--link", "nvlink-c2c")


def test_without_bytes_the_measured_copies_are_scaled_by_the_nominal_rates(advise):
    links = advise(None, "--json", "--link", "pcie5", "--link", "pcie4")["cases"][0]["links"]
    assert [one["seconds"] for one in links] == pytest.approx([0.004, 0.007])
    unknown = made_up.document()
    unknown["machine"]["link"] = None
    assert "Another link (modelled): Unknown" in advise(unknown, "--link", "pcie4")


def test_the_model_follows_the_surveys_curve_in_every_mode(advise):
    advice = advise(made_up_link.sweep(range(17, 29)), "link.json", "--json")
    assert len(errors(advice)) == 4 * 12 and advice["survey"] == "link.json"
    assert all(
        abs(error) < (0.1 if mode == "overlapped" else 1e-3) for (_, mode), error in errors(advice).items()
    )


@pytest.mark.parametrize("survey", [[], ["link.json"]])
def test_a_prediction_ignores_the_times_that_it_predicts(advise, survey):
    def slowed(row):
        if row["params"]["n"] != 2**25 or row["transfer"] == "resident":
            return row
        phases = row["phases"] and {name: 2 * time for name, time in row["phases"].items()}
        overlap = row.get("overlap") and row["overlap"] | {"bare_seconds": 1}
        return row | {"seconds": [2 * time for time in row["seconds"]], "phases": phases, "overlap": overlap}

    before = errors(advise(made_up_link.sweep(), *survey, "--json"))
    after = errors(advise(list(map(slowed, made_up_link.sweep())), *survey, "--json"))
    own = [key for key in before if key[0] == 2**25]
    assert len(own) == 3 + len(survey) and all(abs(before[key]) < 0.05 for key in own)
    assert [after[key] for key in own] == pytest.approx([(before[key] + 1) / 2 - 1 for key in own])


def test_one_case_alone_cannot_check_the_model(advise):
    assert advise(made_up_link.saxpy(2**24), "--json")["model"] == {"largest_error": None, "rows": []}


def test_modes_that_did_not_run_are_modelled_but_not_those_that_failed_or_were_skipped(advise):
    rows = made_up_link.saxpy(2**24, ["pageable", "overlapped"])
    rows[-2:] = [
        row | {"status": status, "seconds": []}
        for row, status in zip(rows[-2:], ("wrong", "skipped"), strict=True)
    ]
    found = modes(advise(rows, "link.json", "--json"))
    assert {name: one["modelled"] for name, one in found.items()} == {
        "resident": False,
        "pinned": True,
        "staged": True,
    }
    text = advise(rows, "link.json")
    assert "Modelled: 3.97x with pinned copies" in text and "saxpy cuda/tuned (wrong)" in text


def test_energy_charges_the_gpu_for_its_host(advise):
    rows = made_up_link.with_energy(made_up.case())
    assert modes(advise(rows, "--json"))["pinned"]["joules"]["ratio"] == pytest.approx(2 / 1.6)
    assert "Energy: A call takes 2.00 J on the CPU, 400 mJ on the GPU and its host" in advise(rows)
    assert "Energy (estimate):" in advise(made_up_link.with_energy(made_up.case(), estimated=True))


def test_without_the_cpus_counter_there_is_no_energy_ratio(advise):
    rows = made_up_link.with_energy(made_up.case(), cpu_watts=None, note="there is no RAPL")
    assert modes(advise(rows, "--json"))["pinned"]["joules"]["ratio"] is None
    assert (
        "on the card alone with pinned copies. With a part unknown, there is no ratio. There is no RAPL."
        in advise(rows)
    )


def test_an_unqualified_speedup_says_so(advise):
    text = advise([row for row in made_up.case() if row["contender"] != "cpu/tuned"])
    assert "with copies excluded (unqualified)" in text and "no-tuned-contender" in text


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda machine: machine.update(host="other"), "host example-host against other"),
        (lambda machine: machine["cpu"].update(model="Other CPU"), "CPU Example CPU against Other CPU"),
        (lambda machine: machine["gpus"][0].update(id=1), "another GPU id"),
        (lambda machine: machine["link"].update(generation=4), "link PCIe 5 x16 against PCIe 4 x16"),
    ],
)
def test_a_survey_of_another_machine_is_refused(advise, change, named):
    run = made_up.document()
    change(run["machine"])
    assert f"link.json is from another machine than run.json ({named})" in advise(run, "link.json", status=2)


def test_rows_from_another_machine_are_left_out(advise):
    mixed = [row | {"machine": "laptop"} if row["device"] == "cpu" else row for row in made_up.case("fft")]
    assert "Left out: fft n=1000 dtype=f32 (has rows from another machine)" in advise(made_up.case() + mixed)
    assert "no case whose CPU and GPU rows are all from" in advise(mixed, status=2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        *((["--fraction", value], "is not a share") for value in ("0", "80", "nan", "most")),
        *(
            (["--link", value], "is neither GB/s above 0 nor one of pcie3")
            for value in ("usb", "0", "inf", "")
        ),
        (["--cpu-price", "1"], "needs both --cpu-price and --gpu-price"),
        (["--cpu-price", "0", "--gpu-price", "1"], "'0' is not a price above 0"),
        (["missing.json"], "cannot read missing.json"),
    ],
)
def test_bad_usage_gets_one_line(advise, args, message):
    assert message in advise(None, *args, status=2)


def test_a_file_without_a_speedup_gets_one_line(advise):
    assert "no speedup to advise on: no card was found" in advise(made_up.cpu_only(made_up.case()), status=2)
    assert "run.json has only the link's rates" in advise(made_up_link.survey(), status=2)


@pytest.mark.skipif(not RECORDED.exists(), reason="this is not a checkout")
def test_the_program_advises_on_the_recorded_run(cli):
    runs = json.loads(cli("advise", RECORDED, "--link", "pcie4", "--json").stdout)["runs"]
    (run,) = (one for one in runs if one["device"] == "cuda")
    assert run["cases"]
    for case in run["cases"]:
        ratios = {mode["transfer"]: mode["ratio"] for mode in case["modes"]}
        assert 0 < case["links"][0]["ratio"] <= ratios["resident"]
