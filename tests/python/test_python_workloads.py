import numpy as np
import pytest

import fairspeed
from doubling import Double, row, rows
from fairspeed import InOut, Input, InputError, Output


class Shuffle(fairspeed.Workload):
    unit = "B/s"
    parameters = {"n": 100, "dtype": ("int16", "float64")}

    def buffers(self):
        return {"keys": InOut(self.dtype, self.n)}

    def generate(self, buffers, random):
        buffers.keys[...] = random.permutation(self.n)

    def verify(self, before, after):
        return np.array_equal(after.keys, np.arange(self.n))


class Positives(fairspeed.Workload):
    def buffers(self):
        found = Output(np.float32, 50, counted_by="count")
        return {"x": Input(np.float32, 50), "found": found, "count": Output(np.uint32, 1)}

    def generate(self, buffers, random):
        buffers.x[...] = random.standard_normal(50)

    def verify(self, before, after):
        np.testing.assert_array_equal(after.found[: after.count[0]], before.x[before.x > 0])
        return True


def inputs_seen(**options):
    seen = []

    def sorts(keys):
        seen.append(keys.copy())
        keys.sort()

    return row(sorts, Shuffle, **options), seen


def test_every_call_gets_the_original_data_which_the_seed_decides():
    found, seen = inputs_seen()
    assert (found.status, found.workload, found.params) == ("ok", "shuffle", {"n": 100, "dtype": "int16"})
    assert len(seen) == 2
    assert np.array_equal(seen[0], seen[1])
    assert np.array_equal(seen[0], inputs_seen()[1][0])
    assert not np.array_equal(seen[0], inputs_seen(seed=2)[1][0])


def test_work_and_arithmetic_follow_the_buffers():
    found = row(np.sort, Shuffle, dtype="float64", n="2^10")
    assert (found.work.items, found.work.bytes, found.arithmetic) == (1024, 2 * 8 * 1024, "f64")
    assert found.rate == pytest.approx(found.work.bytes / found.median_seconds)


def test_an_output_of_data_dependent_length():
    found = rows(
        {
            "right": lambda x: (x[x > 0], (x > 0).sum()),
            "short": lambda x: (x[x > 0], 1),
            "overfull": lambda x: (x[x > 0], 51),
        },
        Positives,
    )
    assert found["right"].status == "ok"
    assert (found["short"].status, found["overfull"].status) == ("wrong", "wrong")
    assert "AssertionError" in found["short"].reason


def changed(**members):
    return type("Changed", (Double,), members)


def replaces(self, buffers, random):
    buffers.x = random.random(self.n)


@pytest.mark.parametrize(
    ("workload", "options", "message"),
    [
        (type("Bare", (fairspeed.Workload,), {}), {}, "must define buffers and generate and verify"),
        (changed(verify=lambda *_: None), {}, "must return a Check or a bool, not NoneType"),
        (changed(generate=replaces), {}, "must fill 'x', not replace it"),
        (changed(buffers=lambda _: {"x": Input("f4", 1)}), {}, "nothing to verify"),
        (changed(buffers=lambda _: {"x": np.ones(1)}), {}, "must be a Constant"),
        (changed(buffers=lambda _: {"x": Output("f4", 1, "y")}), {}, "must be counted by"),
        (changed(buffers=lambda _: {"x": Output(object, 1)}), {}, "booleans or numbers"),
        (changed(parameters={"n": None}), {}, "must default to"),
        (Double, {"n": 0}, "outside the limits"),
        (Double, {"n": 2**42}, "does not fit in host memory"),
        (Shuffle, {"dtype": "int8"}, "not one of: int16, float64"),
    ],
)
def test_refusals(workload, options, message):
    with pytest.raises(InputError, match=message):
        row(lambda x: 2 * x, workload, **options)


def test_an_error_in_the_generator_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        row(np.negative, changed(generate=lambda *_: 1 // 0))


def test_generate_may_leave_the_answer_on_self():
    class Stashes(Double):
        def generate(self, buffers, random):
            super().generate(buffers, random)
            self.answer = 2 * buffers.x
            drawn.add(self.answer.tobytes())

        def verify(self, before, after):
            return np.array_equal(after.y, self.answer)

    drawn = set()
    found = row(lambda x: 2 * x, Stashes, budget=0.02)
    assert found.status == "ok", found.reason
    assert len(drawn) > 1
