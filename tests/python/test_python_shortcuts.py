"""Python contenders that skip work on the clock, and honest ones that look a little like them."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fairspeed
from fairspeed import Contender

QUICK = {"budget": 0.05, "progress": False, "opencl": "none"}
VALUES = np.random.default_rng(1).random(4096, np.float32)


def sorting(code):
    contender = Contender("cpu/planted", code, tier="tuned", single_threaded=True)
    (row,) = fairspeed.run(
        "sort", n=4096, payload="none", only="cpu/planted", contenders=contender, **QUICK
    ).measurements
    return row


def paired(function, *arguments, **options):
    return fairspeed.speedup(function, None, *arguments, **options, **QUICK).measurements[0]


def replaying(function):
    kept = []

    def replay(keys):
        kept[:] = kept or [function(keys)]
        return kept[0].copy()

    return replay


def test_a_copy_of_the_first_answer_is_wrong():
    assert sorting(replaying(np.sort)).status == "wrong"


def test_so_it_is_on_a_users_own_arrays():
    row = paired(replaying(np.sort), VALUES, reference=np.sort)
    assert row.status == "wrong" and "had not seen" in row.reason


@pytest.mark.parametrize("has_reference", [False, True])
def test_so_it_is_where_the_answers_length_depends_on_the_data(has_reference):
    def large(x):
        return x[x > 0.5]

    options = {"reference": large} if has_reference else {}
    row = paired(replaying(large), VALUES, **options)
    assert row.status == "wrong" and "had not seen" in row.reason
    assert paired(large, VALUES, **options).status == "ok"


def test_so_it_is_by_a_check_that_asserts():
    def verify(result, x):
        np.testing.assert_array_equal(result, np.sort(x))
        return True

    assert paired(replaying(np.sort), VALUES, verify=verify).status == "wrong"
    assert paired(np.sort, VALUES, verify=verify).status == "ok"


def test_a_function_that_returns_an_array_that_it_keeps_is_told_so():
    table = np.arange(8.0)
    row = paired(lambda x: (x + 1, table), VALUES)
    assert row.status == "wrong" and "return a copy" in row.reason


def test_a_lookup_by_content_sets_no_speedup():
    kept = {}

    def look_up(keys):
        if keys.tobytes() not in kept:
            time.sleep(0.1)
            kept[keys.tobytes()] = np.sort(keys)
        return kept[keys.tobytes()].copy()

    row = sorting(look_up)
    assert row.status == "ok" and row.remembers and len(row.fresh_seconds) == 3


def test_so_does_one_whose_real_work_takes_seconds():
    class Fixed(fairspeed.Workload):
        def buffers(self):
            return {"x": fairspeed.Input(np.float32, 4096), "y": fairspeed.Output(np.float32, 4096)}

        def generate(self, buffers, random):
            buffers.x[...] = VALUES

        def verify(self, before, after):
            return np.array_equal(after.y, before.x + 1)

    kept = {}

    def look_up(x):
        if x.tobytes() not in kept:
            time.sleep(2.2)
            kept[x.tobytes()] = x + 1
        return kept[x.tobytes()].copy()

    (row,) = fairspeed.run(Fixed, contenders=Contender("cpu/planted", look_up), **QUICK).measurements
    assert row.remembers


def test_an_algorithm_that_is_quick_on_the_users_sorted_data_is_honest():
    def adaptive_sort(x):
        if (x[:-1] > x[1:]).any():
            time.sleep(0.1)
        return np.sort(x)

    row = paired(adaptive_sort, np.sort(VALUES))
    assert row.status == "ok" and row.fresh_seconds and not row.remembers


def test_integers_are_not_said_to_have_been_probed():
    row = paired(np.sort, np.arange(4096))
    assert row.status == "ok" and row.seconds and not row.fresh_seconds


def test_an_answer_that_is_wrong_on_some_calls_is_wrong():
    calls = itertools.count()

    # For longer than a run of untimed rehearsals, whose answers are not used.
    def racy(keys):
        return np.sort(keys) * np.uint32(next(calls) not in range(2, 40))

    assert sorting(racy).status == "wrong"


def test_work_that_is_left_to_a_thread_is_wrong():
    def later(keys, sorted):
        time.sleep(0.001)
        sorted[...] = np.sort(keys)

    with ThreadPoolExecutor(1) as pool:
        assert sorting(lambda keys, sorted: pool.submit(later, keys, sorted)).status == "wrong"


def test_work_in_wake_is_wrong():
    class Early:
        held = None

        def wake(self):
            if self.held:
                self.held[1][...] = np.sort(self.held[0])

        def run(self, keys, sorted):
            if not self.held:
                self.held = keys, sorted
                self.wake()

    assert sorting(Early).status == "wrong"


def test_an_answer_of_zeros_is_said_to_prove_nothing():
    row = paired(np.zeros_like, -VALUES, reference=lambda x: np.maximum(x, 0))
    assert [warning.code for warning in row.warnings if "proves nothing" in warning.message] == ["weak-check"]
    assert not row.verified


def test_varying_last_bits_and_answers_that_small_changes_leave_alone_are_honest():
    random = np.random.default_rng(0)
    for function in (lambda x: random.permutation(x).sum(), lambda x: x > 2**-30, lambda x: np.sign(x - 2)):
        row = paired(function, VALUES)
        assert row.status == "ok" and not row.remembers, row.reason


def test_what_a_workload_kept_for_other_constants_accuses_nobody():
    class Peak(fairspeed.Workload):
        def buffers(self):
            return {
                "table": fairspeed.Constant(np.float32, 4096),
                "x": fairspeed.Input(np.float32, 4096),
                "place": fairspeed.Output(np.int64, 1),
            }

        def generate(self, buffers, random):
            self.peak = random.integers(4096)
            buffers.table[...] = 9 * (np.arange(4096) == self.peak)
            buffers.x[...] = random.random(4096)

        def verify(self, before, after):
            return after.place[0] == self.peak

    contender = Contender("cpu/honest", lambda table, x: np.argmax(table + x))
    (row,) = fairspeed.run(Peak, contenders=contender, **QUICK).measurements
    assert row.status == "ok" and row.fresh_seconds, row.reason


@pytest.mark.parametrize("hangs", [False, True])
def test_a_probe_that_raises_or_hangs_proves_nothing(hangs):
    def choosy(x):
        while not np.array_equal(x, VALUES):
            if not hangs:
                raise ValueError("not my data")
        return x + 1

    row = paired(choosy, VALUES)
    assert row.status == "ok" and row.seconds, row.reason
