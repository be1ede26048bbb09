"""The staged and overlapped modes, `transfer` and `--energy`, on the mock GPU."""

import json
import threading
import time

import pytest

MODES = "--transfer=pinned,staged,overlapped"


@pytest.mark.parametrize("n", [1, 1000, 2**16, 700_001])
def test_the_new_modes_give_right_answers_however_the_queues_are_scheduled(probe, n):
    done = probe(f"--set=n={n}", MODES, contenders=["cpu/tuned", "mock/tuned"])
    assert [row["status"] for row in done.rows] == ["ok"] * 4
    assert list(done.speedups()) == ["pinned", "staged", "overlapped"]
    overlapped = done.row("mock/tuned", "overlapped")
    assert overlapped["phases"] is None and overlapped["overlap"]["bare_seconds"] > 0
    assert done.row("mock/tuned", "staged")["overlap"] is None
    copied = [overlapped["work"][f"{kind}_bytes"] for kind in ("upload", "download", "constant")]
    assert copied == [8 * n, 8 * n, 4]


def test_every_slice_of_a_long_ragged_pipeline_is_right(probe):
    done = probe("--set=n=700001", "--transfer=overlapped", "--once", contenders=["mock/tuned"])
    assert done.rows[0]["status"] == "ok" and done.rows[0]["overlap"]["slices"] == 32
    assert "32 slices" in done.stdout


def test_a_contender_that_is_wrong_on_slices_fails(probe):
    arguments = "--set=n=700001", "--once", "--contender=mock/whole-only"
    assert probe(*arguments, "--transfer=staged").rows[0]["status"] == "ok"
    assert probe(*arguments, "--transfer=overlapped", status=1).rows[0]["status"] == "wrong"


def test_a_workload_without_independent_items_skips_only_the_overlapped_row(run, plugin):
    done = run("unsplit", *plugin("probe", "mock-gpu"), MODES)
    assert [row["status"] for row in done.rows] == ["ok", "ok", "skipped"]
    assert "does not split into independent slices" in done.stdout


@pytest.fixture
def transfer(plugin):
    return ["transfer", *plugin("probe", "mock-gpu"), "--device=mock"]


def test_transfer_writes_a_file_that_show_prints(cli, transfer, tmp_path, build):
    done = cli(*transfer, "--max-bytes=70001", "--out=t.json")
    assert done.stdout == cli("show", "t.json").stdout + "\nResults: t.json\n"
    assert "skipped: the mock cannot register memory" in done.stdout
    results = json.loads((tmp_path / "t.json").read_text())
    found = results["transfers"]
    assert {(p["method"], p["direction"], p["bytes"]) for p in found["points"] if not p["chunk_bytes"]} == {
        (method, direction, size)
        for method in ("bare", "pinned", "mapped", "pageable", "staged", "write-combined")
        for direction in ("upload", "download", "both")
        for size in [*(4**i for i in range(1, 9)), 70001]
    }
    assert {p["chunk_bytes"] for p in found["points"]} == {0, 2**16}
    assert [p["method"] for p in found["pinning"]] == ["pinned", "write-combined"]
    jsonschema = pytest.importorskip("jsonschema")
    jsonschema.validate(
        results, json.loads((build / "share/fairspeed/tests/results.schema.json").read_text())
    )


def test_transfer_fails_when_a_byte_is_lost(cli, transfer, tmp_path):
    done = cli(*transfer, "--max-bytes=4Ki", "--out=t.json", env={"FAIRSPEED_MOCK_LOSSY": "1"}, status=1)
    assert "the bytes arrived changed: mapped, upload" in done.stderr
    assert not (tmp_path / "t.json").exists()


def test_transfer_refuses_what_it_cannot_do(refused, transfer, tmp_path):
    assert "transfer needs a GPU: " in refused("transfer", env={"CUDA_VISIBLE_DEVICES": ""})
    assert not list(tmp_path.iterdir())
    assert "smaller --max-bytes" in refused(*transfer)
    assert "--max-bytes must be" in refused(*transfer, "--max-bytes=0")
    assert "no GPU here is called 'cpu'" in refused(*transfer[:-1], "--device=cpu")
    (tmp_path / "t.json").write_text("mine")
    assert "--overwrite" in refused(*transfer, "--out=t.json")


@pytest.fixture
def nvml(build):
    return {"FAIRSPEED_NVML": str(build / "lib/fairspeed-tests/libmock-nvml.so")}


@pytest.fixture
def rapl(tmp_path):
    """Packages that draw 50 W, with counters that wrap every 0.8 s."""
    zones = [tmp_path / f"powercap/intel-rapl:{package}" for package in range(2)]
    for package, zone in enumerate(zones):
        zone.mkdir(parents=True)
        (zone / "name").write_text(f"package-{package}\n")
        (zone / "max_energy_range_uj").write_text("40000000\n")
        (zone / "energy_uj").write_text("0\n")
    stop = threading.Event()

    def count():
        while not stop.wait(0.01):
            for zone in zones:
                (zone / "next").write_text(f"{int(time.monotonic() * 50e6) % 40_000_000}\n")
                (zone / "next").replace(zone / "energy_uj")

    counter = threading.Thread(target=count)
    counter.start()
    yield {"FAIRSPEED_POWERCAP": str(tmp_path / "powercap")}
    stop.set()
    counter.join()


def test_energy_comes_from_both_counters(probe, nvml, rapl):
    arguments = "--energy", "--gpu-watts=1", "--transfer=pinned"
    done = probe(*arguments, contenders=["cpu/sleeps", "mock/tuned"], env=nvml | rapl)
    cpu, gpu = (row["energy"] for row in done.rows)
    assert (cpu["gpu_joules"], cpu["note"], gpu["note"], gpu["estimated"]) == (None, "", "", False)
    for energy, side, watts in (cpu, "cpu", 50), (gpu, "cpu", 50), (gpu, "gpu", 200):
        used = energy[f"{side}_joules"] * energy["calls"]
        assert used == pytest.approx(watts * energy["window_seconds"], rel=0.3)
    assert "energy of a call" in done.stdout


def test_without_counters_energy_is_unknown_or_marked_as_an_estimate(probe, tmp_path):
    arguments = "--energy", "--cpu-watts=80", "--transfer=resident"
    done = probe(*arguments, contenders=["*/tuned"], env={"FAIRSPEED_POWERCAP": str(tmp_path)})
    cpu, gpu = done.row("cpu/tuned"), done.row("mock/tuned")["energy"]
    assert cpu["energy"]["cpu_joules"] == pytest.approx(80 * cpu["median_seconds"])
    assert cpu["energy"]["estimated"] and "estimated from 80 W" in done.stdout
    assert (gpu["cpu_joules"], gpu["gpu_joules"], gpu["estimated"], gpu["calls"]) == (None, None, False, 0)
    assert "no RAPL counter" in gpu["note"] and "no energy counter" in gpu["note"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("--cpu-watts=lots", "not a number"), ("--gpu-watts=-1", "must be above 0")],
)
def test_bad_watts_are_refused(refused, plugin, arguments, cause):
    assert cause in refused("run", "probe", *plugin("probe"), arguments)


def test_clocks_and_throttling_reach_the_results_and_the_audit(probe, nvml):
    done = probe("--transfer=resident", contenders=["*/tuned"], env=nvml)
    assert done.row("cpu/tuned")["clocks"] is None and done.row("mock/tuned")["energy"] is None
    assert done.row("mock/tuned")["clocks"] == {
        "sm_mhz": 900,
        "max_sm_mhz": 2000,
        "memory_mhz": 2600,
        "temperature": 83,
        "throttle_reasons": ["power cap", "temperature"],
    }
    assert {"throttled", "low-clocks"} <= {w["code"] for w in done.speedups()["resident"]["warnings"]}
    assert "900 of 2000 MHz, at 83 C" in done.stdout
