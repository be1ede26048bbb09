"""Python contenders in a worker process."""

import os
import signal
import threading
import time

import numpy as np
import pytest

from doubling import Double, row, rows
from fairspeed import InputError
from pairs import cpu_row, rival_row

pytest.importorskip("cloudpickle")

X = np.linspace(1, 2, 100, dtype=np.float32)


def hangs(x):
    time.sleep(1000)


def crashes(x):
    os.kill(os.getpid(), signal.SIGKILL)


def test_callables_stay_in_this_process_unless_asked():
    here = os.getpid()

    def stays(x):
        return 2 * x * (os.getpid() == here)

    assert row(stays).status == "ok"
    assert [row(stays, **option).status for option in ({"isolate": True}, {"timeout": 50})] == ["wrong"] * 2


def test_a_hang_or_a_crash_costs_one_row():
    factor = 2
    found = rows({"hangs": hangs, "crashes": crashes, "closure": lambda x: factor * x}, timeout=3)
    assert {name: one.status for name, one in found.items()} == {
        "hangs": "timeout",
        "crashes": "crashed",
        "closure": "ok",
    }


def test_repeats_take_a_process_each_and_measure_energy(tmp_path):
    def signs(x):
        (tmp_path / str(os.getpid())).touch()
        return 2 * x

    found = row(signs, repeats=2, budget=0.02, cpu_watts=10)
    assert (found.status, len(found.process_samples), len(list(tmp_path.iterdir()))) == ("ok", 2, 2)
    assert found.joules > 0


def test_functions_of_a_notebook_cell():
    cell = {"__name__": "__main__"}
    exec("import numpy as np\nshift = 3\ndef f(x): return {'y': np.sqrt(x) + shift}", cell)
    found = cpu_row(cell["f"], X, isolate=True, budget=0.02)
    assert (found.status, found.verified) == ("ok", True), found.reason


@pytest.mark.parametrize(("function", "status"), [(hangs, "timeout"), (crashes, "crashed")])
def test_the_cpu_function_of_a_speedup_may_fail_too(function, status):
    assert cpu_row(function, X, timeout=2).status == status


def test_a_reference_still_checks_the_other_side_then():
    found = rival_row(crashes, np.sqrt, X, reference=np.sqrt, isolate=True)
    assert (found.status, found.verified) == ("ok", True)


def test_what_cannot_be_sent_and_a_workloads_errors_are_named():
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"worker process.*lock"):
        row(lambda x: lock and 2 * x, isolate=True)
    with pytest.raises(InputError, match="must return its result"):
        cpu_row(lambda x: None, X, isolate=True)

    class Refuses(Double):
        def generate(self, buffers, random):
            raise InputError("no data today")

    with pytest.raises(InputError, match="no data today"):
        row(lambda x: 2 * x, Refuses, isolate=True)
