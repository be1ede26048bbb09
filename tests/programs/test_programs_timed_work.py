"""Finding a timer's place in traces that are made up. Times are in microseconds."""

from pytest import approx

from fairspeed.programs.printed import OwnTime
from fairspeed.programs.timed_work import timed_work
from fairspeed.programs.trace import Log, Reading, Work, busy_seconds


def steps(*timed):
    """Each step has a kernel of one length under a timer of another."""
    log = Log(clocks=[[]])
    for number, (kernel, timer) in enumerate(timed, 1):
        start = number * 10**7
        log.work.append(Work(start + 1, start + 2, start + 2 + kernel * 1000, "kernel", 0))
        log.clocks[0] += [Reading(when, when) for when in (start, start + timer * 1000)]
    return log


def test_a_few_other_steps_that_take_as_long_do_not_hide_the_timer():
    found = timed_work(steps(*[(209, 222)] * 8, (162, 212)), OwnTime(220e-6, 1e-5))
    assert (found.kernel_seconds, found.unfinished_seconds) == approx((209e-6, 0))


def test_places_that_disagree_about_the_wait_give_no_answer():
    assert timed_work(steps(*[(209, 222)] * 8, (5000, 221)), OwnTime(220e-6, 1e-5)) is None


def test_a_time_that_was_printed_as_zero_is_still_found():
    found = timed_work(steps((5000, 30)), OwnTime(0, 1e-3))
    assert found.unfinished_seconds == approx(4970e-6, rel=1e-3)


def test_a_time_that_fits_no_readings_is_not_found():
    assert timed_work(steps((200, 210), (200, 215)), OwnTime(333e-6, 1e-6)) is None


def test_kernels_on_two_streams_at_once_count_once():
    work = [
        Work(0, 1000, 5000, "kernel", 0),
        Work(0, 2000, 3000, "kernel", 0),
        Work(0, 4000, 7000, "kernel", 0),
    ]
    assert busy_seconds(work) == approx(6e-6)
