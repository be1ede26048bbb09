"""The default made-up case is 1600x = cores 10 * tuning 8 * resident 20x, and 5x with pinned copies."""

import json
import math

import pytest

import made_up
from fairspeed import InputError
from fairspeed.cli import main
from fairspeed.commands import claims as command
from fairspeed.harness import program
from made_up import case, row

NAIVE = 'cpu.tier = "naive"\ncopies = "excluded"\n'


@pytest.fixture
def judge(tmp_path, capsys, monkeypatch):
    """The JSON of one claim about gemm, against a results file for each list of rows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(program, "workloads", lambda plugins=(): {"gemm": ["n", "dtype"]})

    def call(text, *files, status=0, flags=()):
        (tmp_path / "mine.toml").write_text(f'workload = "gemm"\n{text}')
        paths = [str(made_up.write(tmp_path / f"{i}.json", rows)) for i, rows in enumerate(files)]
        assert (
            main(["claims", "mine.toml", "--json", *flags, *(["--results", *paths] if paths else [])])
            == status
        )
        answer = json.loads(capsys.readouterr().out)
        return answer["claims"][0] | {"origin": answer["origin"], "message": answer["message"]}

    return call


def near(*ends):
    return pytest.approx([ends[0], ends[-1]])


def test_the_shares_multiply_out_to_the_claim(judge):
    (found,) = judge(f"factor = 400\n{NAIVE}", case())["cases"]
    assert found["same_method"] == near(1600)
    assert (found["left"], found["baseline"], found["copies"]) == (near(0.25), near(80), near(4))
    shares = (found[name][0] for name in ("left", "baseline", "gpu_code", "copies"))
    assert math.prod(shares) * found["fair_included"]["ratio"] == pytest.approx(400)
    assert found["fair_excluded"]["ratio"] == pytest.approx(20)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("", (5, 1600)),
        ('copies = "included"', (5, 400)),
        ('copies = "excluded"\ncpu.threads = "all"', (20, 160)),
        ('copies = "excluded"\ncpu.threads = 1', (200, 1600)),
        ('copies = "excluded"\ncpu.tier = "threaded"', (160,)),
        ('copies = "excluded"\ncpu.tier = "tuned"', (20, 200)),
        ('copies = "included"\ncpu = {tier = "tuned", threads = "all"}', (5,)),
        ('copies = "included"\ncpu = {tier = "tuned", threads = 64}', (5,)),
        ('copies = "included"\ncpu = {tier = "library", threads = "all"}', (10,)),
    ],
)
def test_what_is_not_stated_becomes_a_range(judge, method, expected):
    rows = [*case(), row("cpu/tuned", 0.2, threads=1), row("cpu/mkl", 0.04)]
    assert judge(f"factor = 10\n{method}", rows)["same_method"] == near(*expected)


def test_a_missing_end_widens_the_range_and_says_so(judge):
    (found,) = judge('factor = 10\ncopies = "excluded"\ncpu.threads = 1', case())["cases"]
    assert found["same_method"] == near(20, 1600)
    assert "widened" in found["notes"][0]


def test_a_slower_library_never_stands_in_for_the_one_that_the_authors_used(judge):
    skipped = row("cpu/mkl", 1, status="skipped", reason="set FAIRSPEED_MKL", seconds=[])
    text = 'factor = 10\ncpu = {tier = "library", threads = "all", contender = "cpu/mkl"}'
    found = judge(text, [*case(), skipped, row("cpu/eigen", 0.2)])
    assert (found["verdict"], found["same_method"]) == ("not testable here", None)
    assert "set FAIRSPEED_MKL" in found["reason"]
    assert found["fair_excluded"] == near(20)


def test_the_authors_own_gpu_code_gets_its_own_share(judge):
    theirs = [row("cuda/theirs", 0.002), row("cuda/theirs", 0.005, "pinned")]
    (found,) = judge(f'factor = 800\ngpu.contender = "cuda/theirs"\n{NAIVE}', [*case(), *theirs])["cases"]
    assert (found["same_method"], found["gpu_code"], found["copies"]) == (near(800), near(0.5), near(4))


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("factor = 1500", "consistent"),
        ("factor = 100", "larger here"),
        ('factor = 100\nbound = "over"', "consistent"),
        ("factor = 9000", "smaller here"),
        ('factor = 9000\nbound = "up to"', "consistent"),
        ("factor = [100, 9000]", "consistent"),
        ('factor = 9000\nmatch = "loose"', "not testable here"),
        ("factor = 9000\ncase.n = 2000", "not testable here"),
        ('factor = 9000\nprecision = "f64"', "not testable here"),
        ("", "not testable here"),
    ],
)
def test_another_problem_or_other_hardware_never_refutes_a_claim(judge, claim, verdict):
    found = judge(f"{claim}\n{NAIVE}", case())
    assert found["verdict"] == verdict
    assert found["same_method"] == near(1600)
    if verdict.endswith("r here"):
        assert "nothing against the paper" in found["reason"]


def test_unqualified_speedups_settle_nothing(judge):
    found = judge(f"factor = 1600\n{NAIVE}", [one for one in case() if one["contender"] != "cpu/tuned"])
    assert found["verdict"] == "not testable here"
    assert "unqualified" in found["reason"]


def test_no_factor_mixes_two_machines(judge):
    gpu = [one for one in case() if one["device"] != "cpu"]
    assert judge(f"factor = 9\n{NAIVE}", made_up.cpu_only(case()), gpu)["cases"] == []
    found = judge(f"factor = 9\n{NAIVE}", made_up.cpu_only(case()) + [one | {"machine": "b"} for one in gpu])
    assert (found["same_method"], found["fair_excluded"], found["fair_included"]) == (None, None, None)


def test_of_two_files_with_one_case_the_one_with_more_contenders_counts(judge):
    fuller = [*case(), row("cpu/eigen", 0.01)]
    for files in ((case(), fuller), (fuller, case())):
        assert judge(f"factor = 9\n{NAIVE}", *files)["fair_excluded"] == near(10)


def test_a_file_that_also_has_the_copies_counts_before_a_fuller_one(judge):
    without_copies = [*case(pinned=None, pageable=None), row("cpu/eigen", 0.01)]
    assert judge(f"factor = 9\n{NAIVE}", case(), without_copies)["fair_included"] == near(5)


def test_a_sweep_gives_the_stated_size_or_else_the_largest(judge):
    sweep = made_up.size_sweep("gemm")
    assert [one["params"]["n"] for one in judge('case.n = "2^14"', sweep)["cases"]] == [2**14]
    assert [one["params"]["n"] for one in judge("", sweep)["cases"]] == [2**26]


@pytest.mark.parametrize(("seconds", "verdict"), [(0.2, "within"), (0.05, "past-roof")])
def test_a_stated_time_is_held_against_the_authors_own_roof(judge, seconds, verdict):
    text = f"factor = 10\ncase.n = 1000\ngpu = {{seconds = {seconds}, peak_gflops = 100}}\n"
    assert judge(text + 'match = "same"', case())["roofs"]["verdict"] == verdict
    assert judge(text + 'match = "close"', case())["roofs"]["verdict"] == "unknown"


def test_without_a_gpu_the_recorded_results_are_used_and_labelled(judge, monkeypatch):
    monkeypatch.setattr(program, "machine", lambda: made_up.results(made_up.cpu_only(case())).machine)
    monkeypatch.setattr(command, "recorded_results", lambda: [made_up.results()])
    found = judge(f"factor = 100\n{NAIVE}")
    assert found["origin"] == "recorded"
    assert "no card was found" in found["message"] and "another machine" in found["message"]
    assert found["cases"][0]["machine"] == {"cpu": "Example CPU", "gpu": "Example GPU"}


@pytest.fixture
def runs(monkeypatch):
    """A machine with a GPU, whose runs are logged and give the default case."""
    calls = []

    def run(arguments, out):
        calls.append(arguments)
        if "--set=n=-1" in arguments:
            raise InputError("n=-1 is outside the limits")
        return made_up.Results.read(made_up.write(out))

    monkeypatch.setattr(program, "machine", lambda: made_up.results().machine)
    monkeypatch.setattr(program, "run", run)
    return calls


def test_with_a_gpu_a_case_is_measured_only_once(judge, runs):
    for _ in range(2):
        assert judge('factor = 9\nprecision = "f32"\ncase.n = 1000\ncpu.threads = 1')["origin"] == "measured"
    settings = ["--set=dtype=f32", "--set=n=1000", "--threads=1,16", "--preset=standard", "--require-gpu"]
    assert runs == [["gemm", *settings]]


def test_a_plugin_is_found_beside_its_claim_and_measured_again_when_it_changes(judge, runs, tmp_path):
    for build in (b"one", b"one", b"two"):
        (tmp_path / "lib.so").write_bytes(build)
        judge('plugin = "lib.so"\ngpu.contender = "cuda/tuned"')
    assert [arguments[-1] for arguments in runs] == [f"--plugin={tmp_path / 'lib.so'}"] * 2


def method(tmp_path, prints, copies="excluded"):
    (tmp_path / "method.py").write_text(f"import sys\nassert sys.argv[1] == '1000'\n{prints}")
    return f'factor = 300\ncopies = "{copies}"\ncase.n = 1000\nmethod = "{{python}} method.py {{n}}"'


@pytest.mark.parametrize(("copies", "left_to_copies"), [("excluded", 4), ("included", 1)])
def test_a_method_gives_one_figure_a_rung_and_is_stored_beside_the_fair_rows(
    judge, runs, tmp_path, copies, left_to_copies
):
    text = method(tmp_path, r"print('libraries: abc 1.2\ncpu: 0.6\ngpu: 2e-3')", copies)
    found = judge(text, flags=["--run-commands"])
    (ladder,) = found["cases"]
    assert (found["verdict"], found["same_method"]) == ("consistent", near(300))
    assert ladder["copies"] == near(left_to_copies) and ladder["method"]["libraries"] == "abc 1.2"
    shares = (ladder[name][0] for name in ("baseline", "gpu_code", "copies"))
    assert math.prod(shares) * ladder["fair_included"]["ratio"] == pytest.approx(300)

    (tmp_path / "method.py").unlink()
    stored = ["--results", *map(str, tmp_path.glob("results/claims/*.json"))]
    assert judge(text, flags=stored)["same_method"] == near(300)
    assert judge(text.replace("{n}", "{n} other"), flags=stored)["verdict"] == "not testable here"


def test_a_method_whose_timer_does_not_wait_is_named(judge, runs, tmp_path):
    found = judge(method(tmp_path, r"print('cpu: 3\ngpu: 1e-4\nwaited: 0.03')"), flags=["--run-commands"])
    assert (found["verdict"], found["same_method"]) == ("unsound timer", near(30000))
    assert "with waiting the factor here is 100x" in found["reason"]


@pytest.mark.parametrize(
    ("prints", "reason"),
    [
        ("import not_installed", "needs not_installed; install it"),
        ("sys.exit('the answers differ')", "failed: the answers differ"),
        ("print('cpu: 1')", 'no line such as "gpu: 0.25"'),
        (r"print('cpu: nan\ngpu: 1')", 'no line such as "cpu: 0.25"'),
    ],
)
def test_a_method_without_times_costs_no_run(judge, runs, tmp_path, prints, reason):
    found = judge(method(tmp_path, prints), flags=["--run-commands"])
    assert found["verdict"] == "not testable here" and reason in found["reason"] and not runs


def test_a_user_s_method_needs_consent(cli, tmp_path):
    (tmp_path / "mine.toml").write_text('workload = "gemm"\n' + method(tmp_path, "open('ran', 'w')"))
    assert "method: {python} method.py {n}" in cli("claims", "mine.toml", status=2).stderr
    assert not (tmp_path / "ran").exists()


def test_a_refused_run_is_reported(judge, runs):
    assert judge("case.n = -1", status=2)["verdict"] == "run refused"


def test_the_command_opens_with_the_tested_claims_and_folds_the_rest(cli, tmp_path):
    results = made_up.write(tmp_path / "run.json")
    shown = cli("claims", "--results", results).stdout
    assert "Example CPU (16 threads) and Example GPU" in shown
    (line,) = (line for line in shown.splitlines() if line.startswith("  lee2010-gemm"))
    assert line.split() == ["lee2010-gemm", "close", "3.87x", "20.0x", "20.0x", "5.00x", "larger", "here"]
    assert "stone2008-mri" not in shown and "Not shown: " in shown and len(shown.splitlines()) < 15
    whole = cli("claims", "--all", "--results", results).stdout
    assert "fourteen published ratios is 2.5x" in whole and "  stone2008-mri " in whole


def test_the_figure_has_each_rung_of_the_tested_claims(cli, tmp_path):
    cli("claims", "--results", made_up.write(tmp_path / "run.json"), "--figure", "drawn")
    rows = [line.split(",") for line in (tmp_path / "drawn/claims.csv").read_text().splitlines()[1:]]
    assert [(row[0], float(row[-4])) for row in rows] == [
        ("lee2010-gemm", pytest.approx(factor, rel=0.01)) for factor in (3.87, 20, 20, 5)
    ]
    assert (tmp_path / "drawn/claims.pdf").read_bytes().startswith(b"%PDF")
    said = cli("claims", "stone2008", "--results", "run.json", "--figure", "none", status=2).stderr
    assert "nothing to draw" in said


def test_an_absent_workload_is_listed_and_text_stays_text(cli, tmp_path):
    (tmp_path / "a b.toml").write_text('workload = "nbody"\nsource = "x\\u001b[2J\\n$(y) {0} %s"')
    shown = cli("claims", "a b.toml", "--results", made_up.write(tmp_path / "run.json")).stdout
    assert "a b: workload absent" in shown
    assert "x [2J $(y) {0} %s" in shown


def test_a_misspelt_parameter_or_a_truncated_file_gets_one_line(cli, tmp_path):
    (tmp_path / "mine.toml").write_text('workload = "Search"\ncase.querys = 10')
    assert cli("claims", "mine.toml", status=2).stderr.endswith("did you mean 'queries'?\n")
    (tmp_path / "cut.json").write_text(made_up.write(tmp_path / "run.json").read_text()[:999])
    assert "truncated" in cli("claims", "--results", "cut.json", status=2).stderr


def test_a_claim_is_measured_on_a_real_gpu(gpu, cli, tmp_path):
    (tmp_path / "mine.toml").write_text('workload = "search"\nfactor = 9\ncase = {n = 4096, queries = 4096}')
    (found,) = json.loads(cli("claims", "mine.toml", "--budget", 0.05, "--json").stdout)["claims"]
    assert found["same_method"][0] <= found["fair_included"][0] * 1.5
    assert found["cases"][0]["params"] == {"n": 4096, "queries": 4096, "dist": "uniform", "dtype": "u32"}
    assert len(list((tmp_path / "results/claims").glob("*.json"))) == 1
