"""What a plan's file means, and which files are refused."""

import pytest

ONE = 'workloads = "probe"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workloads = [", "not valid TOML"),
        ("seed = 1\nbudget = 2s", "line 3"),
        ("wrokloads = 'sort'", "wrokloads is not a known key; did you mean 'workloads'?"),
        ("[part.a]\nworkloads = 'srot'", "part.a.workloads: there is no workload 'srot'"),
        ("workloads = '--overwrite'", "workloads cannot hold"),
        ("workloads = []", "workloads must be"),
        ('workloads = ["gemm"]\neach = ["m=0 k=2"]', "each: m=0 is outside the limits"),
        (ONE + "[part.a]\n[part.b]\nset.n = [1, 0]", "part.b.set: n=0 is outside the limits"),
        (ONE + "set.size = 1", "set: 'size' is not one of"),
        (ONE + "set.n = { from = 1 }", "set.n must be"),
        (
            ONE + f"set.n = {list(range(1, 400))}\nset.weight = {list(range(1, 400))}",
            "set: the sweep is past",
        ),
        (ONE + f"set.n = {list(range(1, 40000))}", "set has a list past the limit"),
        (ONE + "budget = -1\n[part.a]", "plan.toml: budget: must be above 0"),
        (ONE + "[part.a]\ntransfers = ['pined']", "part.a.transfers: 'pined' is not one of"),
        (ONE + "contenders = 'gpu/*'", "contenders: 'gpu/*' matches none"),
        (ONE + "threads = [1, 0]", "threads: must be from 1"),
        (ONE + "energy = 'yes'", "energy must be true or false"),
        (ONE + "cpus = 'most'", "cpus must be"),
        (ONE + "inputs = 'absent.npy'", "absent.npy, which is not a file"),
        ("[part.a]\ncommand = 'transfer'\nbudget = 1", "part.a.budget is no option of fairspeed transfer"),
        ("command = 'transfer'\nmax_bytes = 'lots'", "max_bytes: 'lots' is not a number"),
        ("command = 'transfer'\nmax_bytes = 8", "max_bytes: must be from"),
        (ONE + "gpu = 'first'", "gpu: 'first' is not a number"),
        ("[[part]]\npreset = 'quick'", "part needs a name"),
        ("[part.'../a']", "part.../a needs a name of"),
        (
            ONE + "targets = 'gup'\n[target.gpu]",
            "targets names 'gup', which is no target; did you mean 'gpu'?",
        ),
        (ONE + "[target.a]\ntime = '2h'", 'target.a.time cannot be "2h"'),
        (ONE + "[target.a]\ngpus = -1", "target.a.gpus must be"),
        (ONE + "[target.a]\npartition = ''", "target.a.partition cannot be empty"),
        (ONE + "[target.a]\noptions = ['--array=1-9']", "target.a.options cannot hold --array"),
        (ONE + "[target.a]\nsetup = ['module load \"cuda']", "target.a.setup is not valid shell: line 1"),
        (ONE + "[target.a]\nagainst = 'a'", "target.a.against must name a target without GPUs"),
        (ONE + "[target.a]\n[target.b]\nagainst = 'a'", "target.b.against needs CPU and GPU contenders"),
        (ONE + "[target.a]", "need Slurm, and scontrol is not on PATH"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_wrong_plan_gets_one_line_and_starts_nothing(plan, submit, tmp_path, text, message):
    plan(text)
    done = submit(status=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert not (tmp_path / "study").exists()


def test_an_unknown_part_is_refused(plan, submit):
    plan(ONE + "[part.sweep]")
    assert "did you mean 'sweep'?" in submit("--part=swep", status=2).stderr


def test_a_plan_saved_on_windows_reads_alike(plan, submit, tmp_path):
    plan(ONE + "[target.a]\nsetup = '''\nif true; then\n  module load cuda\nfi\n'''\n")
    clean, path = submit("--dry-run").stdout, tmp_path / "plan.toml"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert submit("--dry-run").stdout == clean


@pytest.mark.parametrize(
    ("time", "minutes"),
    [("90", 90), ("'1:30'", 2), ("'2:00:00'", 120), ("02:00:00", 120), ("'1-2:30'", 1590)],
)
def test_a_time_limit_is_read_as_slurm_reads_it(plan, submit, time, minutes):
    plan(f"{ONE}[target.a]\ntime = {time}")
    assert f"sbatch --time={minutes} --exclusive\n" in submit("--dry-run").stdout


def test_jobs_fill_half_of_the_time_limit_and_arrays_keep_to_slurms_usual_limit(plan, submit, tmp_path):
    plan(f"""{ONE}
        set = {{ n = {list(range(1, 101))}, weight = {list(range(1, 101))} }}
        contenders = ["cpu/naive", "cpu/threaded", "cpu/tuned"]
        budget = 5
        repeats = 2
        [target.packed]
        time = "1:00:00"
        exclusive = false
        [target.single]
        cases_per_job = 1
        """)
    shown = submit("--dry-run").stdout
    # Three contenders take 30 s a case.
    assert (
        "main.packed: 10000 of 10000 cases in 167 jobs and 1 array, about 83.3 h\n  sbatch --time=60\n"
        in shown
    )
    assert "job 2: cases 61-120, about 30 min" in shown
    assert "main.single: 10000 of 10000 cases in 10000 jobs and 10 arrays" in shown
    assert not (tmp_path / "study").exists()
