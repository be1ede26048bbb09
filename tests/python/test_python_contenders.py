import gc
import os
import signal
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import fairspeed
from doubling import Double, row, rows
from fairspeed import Contender, InputError


def assign(x, y):
    y[...] = 2 * x


@pytest.mark.parametrize(
    "code",
    [
        assign,
        lambda y, *, x, n: np.multiply(x[:n], 2, out=y),
        lambda values: 2 * values,
        lambda x: (2 * x,),
        lambda x: 2 * x.astype(np.float64),
        lambda x: np.repeat(2 * x, 2)[::2],
        lambda x: (2 * x).reshape(-1, 1),
        lambda x: [2 * value for value in x],
    ],
)
def test_writing_and_returning_both_verify(code):
    found = row(code)
    assert (found.status, found.error, found.tier) == ("ok", 0, "step"), found.reason


def damaged(x):
    y = 2 * x
    y[777] += 1e-3
    return y


@pytest.mark.parametrize("code", [lambda x, y: None, lambda x: x * np.nan, damaged, lambda x: x])
def test_wrong_answers_get_no_time(code):
    found = row(code)
    assert (found.status, found.seconds) == ("wrong", [])


def test_a_remembered_answer_is_wrong_and_a_reused_array_is_not():
    kept, scratch = [], np.empty(1000, np.float32)

    def remembers(x):
        if not kept:
            kept.append(2 * x)
        return kept[0]

    found = rows({"remembers": remembers, "reuses": lambda x: np.multiply(x, 2, out=scratch)})
    assert (found["remembers"].status, found["reuses"].status) == ("wrong", "ok")


def test_a_lazy_result_is_computed_on_the_clock():
    class Lazy:
        def __init__(self, x):
            self.x = x

        def __array__(self, dtype=None, copy=None):
            time.sleep(0.02)
            return 2 * self.x

    results = iter([lambda x: 2 * x, Lazy])
    found = rows({"always": lambda x: Lazy(x), "later": lambda x: next(results)(x)})
    assert found["always"].median_seconds >= 0.02
    assert "another dtype or layout than before" in found["later"].reason


def test_an_exception_fails_one_row_with_its_traceback():
    def divides(x):
        return 1 // 0

    def sits_out(x):
        raise fairspeed.Skipped("odd sizes only")

    found = rows({"divides": divides, "sits": sits_out, "good": assign})
    assert [found[name].status for name in ("divides", "sits", "good")] == ["crashed", "skipped", "ok"]
    assert found["sits"].reason == "odd sizes only"
    for part in ("Traceback", __file__, "in divides", "return 1 // 0", "ZeroDivisionError"):
        assert part in found["divides"].reason
    assert "call.py" not in found["divides"].reason


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (lambda x: x.sort(), "read-only"),
        (lambda x: x.setflags(write=True), "WRITEABLE"),
        (lambda x, out: None, "takes (x, out), but must take (x) or name its arguments from: n, x, y"),
        (lambda x: x[1:], "returned the shape (999,) for 'y', not (1000,)"),
        (lambda x: (x, x), "must return (y), but returned 2 values"),
    ],
)
def test_mistakes_are_named(code, reason):
    found = row(code)
    assert found.status == "crashed"
    assert reason in found.reason


def test_views_are_not_copies_and_outlive_the_run():
    seen = []

    def keeps(x, y):
        seen.append((x, x.copy()))
        assign(x, y)

    rows({"a": keeps, "b": keeps}, n=2**20)
    gc.collect()
    assert len({view.ctypes.data for view, _ in seen}) == 1
    assert all(np.array_equal(view, copy) and not view.flags.writeable for view, copy in seen)


def test_beside_the_built_in_contenders_with_a_set_up():
    made = []

    class Prepared:
        def __init__(self, keys, n):
            made.append(len(keys) == n)
            self.keys = keys.copy()

        def run(self, queries, rank):
            rank[...] = self.keys.searchsorted(queries)

        def wake(self):
            made.append("woken")

    found = rows({"numpy": np.searchsorted, "prepared": Prepared}, "search", n=5003, queries=1009)
    assert {"naive", "tuned", "numpy", "prepared"} <= set(found)
    assert {one.status for one in found.values()} == {"ok"}
    assert made == [True, "woken"]


def test_set_up_sees_no_input():
    class Cheats:
        def __init__(self, x):
            self.answer = 2 * x

        def run(self, y):
            y[...] = self.answer

    assert "name its arguments from: n" in row(Cheats).reason


def test_the_clock_covers_the_call_and_idle_threads_are_seen():
    def sleeps(x):
        time.sleep(0.012)
        return 2 * x

    found = row(sleeps, budget=0.05, threads=2, cache="cold")
    assert len(found.seconds) >= 3
    assert min(found.seconds) >= 0.012
    assert found.busy_cores < 1


def test_threads_and_cpus_are_confined_only_during_the_run():
    def state():
        return os.sched_getaffinity(0), {pool["num_threads"] for pool in threadpool_info()}

    def records(x):
        during.append(state())
        raise ValueError

    during, before = [], state()
    cpu = min(before[0])
    row(records, cpus=cpu)
    assert during[0][0] == {cpu}
    assert during[0][1] <= {1}
    assert state() == before


@pytest.mark.parametrize("busy", ["in the contender", "in the harness"])
def test_ctrl_c_stops_the_run_and_keeps_finished_cases(tmp_path, busy):
    def interrupts(x, n):
        if n == 2 and busy == "in the contender":
            signal.raise_signal(signal.SIGINT)
        elif n == 2:
            signal.setitimer(signal.ITIMER_REAL, 1e-4)
        return 2 * x

    # A shell starts its background jobs with SIGINT ignored.
    before = {one: signal.signal(one, signal.default_int_handler) for one in (signal.SIGINT, signal.SIGALRM)}
    try:
        with pytest.raises(KeyboardInterrupt):
            row(interrupts, n=[1, 2, 3], cache="cold", out=tmp_path / "r.json")
    finally:
        for one, handler in before.items():
            signal.signal(one, handler)
    kept = fairspeed.load(tmp_path / "r.json")
    assert not kept.provenance.complete
    assert kept.measurements[0].params == {"n": 1}
    assert row(assign).status == "ok"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Contender("mine", assign), "cpu/NAME or cuda/NAME"),
        (lambda: Contender("cpu/x", 3), "needs a function"),
        (lambda: Contender("cpu/x", assign, tier="fast"), "naive, threaded"),
        (lambda: Contender("cpu/x", assign, arrays="cupy"), "numpy, torch"),
        (lambda: rows({"tuned": assign}, "search"), "registered twice"),
        (lambda: fairspeed.run(Double), "has no contender"),
        (lambda: fairspeed.run("search", contenders=["cpu/*"]), "use only="),
    ],
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        make()
