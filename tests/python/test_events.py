"""Every event takes place, once and in order."""

import math

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose


def event(*lines):
    return "\n[[events]]\n" + "\n".join(lines)


def times_at_site_0(found):
    return found.events.t[found.events.site == 0]


def test_thresholds_drawn_at_random_are_crossed_each_time(few):
    text = 'parameters = { speed = 1, level = 0 }\nangles = ["a"]\nequations.a = "speed"'
    rotor = few.model(text + event('when = "sin(a) - level"', 'direction = "rising"'))
    draw = np.random.default_rng(5).uniform
    for level in [0, 0.99999, *draw(-1, 1, 10)]:
        speed, start, turns = 10 ** draw(-4, 4), draw(0, 6), draw(3, 60)
        rotor.set(speed=speed, level=level)
        angles = math.asin(level) + 2 * np.pi * np.arange(70) - start
        expected = angles[(angles > 0) & (angles < 2 * np.pi * turns)] / speed
        found = few.solve(rotor, (0, 2 * np.pi * turns / speed), start)
        assert_allclose(times_at_site_0(found), expected, 1e-8)


def test_a_ring_of_oscillators_logs_every_crossing(device):
    text = (
        'kind = "network"\nangles = ["a"]\nedges.pull = "sin(a_j - a_i)"\nequations.a = "1 + pull"'
    )
    text += event('when = "sin(a)"', 'direction = "rising"')
    ring = rhodes.Model(text, graph="ring:n=100", device=device)
    found = rhodes.solve(ring, (0, 100), 0.1).events
    assert_allclose(found.t, np.repeat(2 * np.pi * np.arange(1, 16) - 0.1, 100), 1e-9)


@pytest.mark.parametrize("options", [{}, {"method": "rk4", "dt": 50.0}, {"method": "dop853"}])
def test_the_first_of_several_crossings_in_a_step(few, options):
    text = 'initial.v = -10\nequations.v = "1"'
    walls = few.model(text + event('when = "v * (v - 2.5) * (v - 5)"', "stop = true"))
    assert few.solve(walls, (0, 50), **options).t_final == pytest.approx(10)


def test_a_narrow_window_is_not_passed(few):
    model = few.model('equations.v = "1"' + event('when = "abs(v - 70) < 1e-4"', "stop = true"))
    assert few.solve(model, (0, 1000)).t_final == pytest.approx(70 - 1e-4, 1e-9)


DECAY = 'parameters = { next = 0, first = 0, every = 24, rate = 0.1 }\nequations.c = "-rate * c"'
BY_DEADLINE = DECAY + event('when = "t > next"', 'set = { c = "c + 1", next = "next + every" }')
BY_SCHEDULE = DECAY + event('at = { first = "first", every = "every" }', 'set = { c = "c + 1" }')
IGNORE_UNUSED = pytest.mark.filterwarnings("ignore:.*is not used")


def dosed(times, t, rate=0.1):
    times = np.asarray(times, float)
    return np.exp(-rate * (t - times[times < t])).sum()


@IGNORE_UNUSED
def test_a_deadline_acts_at_the_start_and_is_never_late(few):
    model = few.model(BY_DEADLINE)
    assert_allclose(few.solve(model, (0, 100)).final, dosed(range(0, 100, 24), 100), 1e-4)
    with pytest.raises(rhodes.InputError, match="'next'"):
        few.solve(model, (50, 100))
    with pytest.raises(rhodes.InputError, match="'next'"):
        rhodes.sweep(model, (50, 100), over={"rate": [1, 2]})
    once = few.model('equations.c = "0"' + event('when = "t > 1"', 'set = { c = "c + 1" }'))
    assert [few.solve(once, span).final[0] for span in [(0, 1), (1, 2), (1.5, 2)]] == [0, 1, 0]


@IGNORE_UNUSED
def test_schedules_drawn_at_random_need_no_memory(few):
    model = few.model(BY_SCHEDULE)
    draw = np.random.default_rng(7).uniform
    for trial in range(12):
        every = 10 ** draw(-5, 5)
        first, end, rate = (
            draw(-2, 2) * every * (trial > 0),
            draw(3, 12) * every,
            draw(0, 2) / every,
        )
        model.set(first=first, every=every, rate=rate)
        times = first + every * np.arange(20)
        middle = times[2] if trial % 2 == 0 and times[2] < end else draw(0, end)
        half = few.solve(model, (0, middle)).final
        for found in [few.solve(model, (0, end)), few.solve(model, (middle, end), half)]:
            assert_allclose(found.final, dosed(times[times >= 0], end, rate), 1e-4)


@IGNORE_UNUSED
def test_each_member_keeps_its_own_schedule(few):
    every = [7, 24, 50]
    found = rhodes.sweep(few.model(BY_SCHEDULE), (0, 100), over={"every": every})
    assert_allclose(found.final[:, 0], [dosed(range(0, 100, k), 100) for k in every], 1e-4)
    assert np.bincount(found.events.member).tolist() == [15, 5, 2]


@IGNORE_UNUSED
def test_listed_times_and_a_last_one(few):
    text = DECAY + event('at = [30, 0, "every", 100, 7.5]', 'set = { c = "c + 1" }')
    text += event("at = { first = 1, every = 0.1, last = 1.3 }")
    found = few.solve(few.model(text), (0, 100), method="rk4", dt=0.4)
    assert_allclose(found.final, dosed([0, 7.5, 24, 30], 100), 1e-6)
    assert_allclose(found.t_events[1], [1, 1.1, 1.2, 1.3])


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["at = { every = 1 }"], "needs 'first' and 'every'"),
        (["at = { first = 0, every = 0 }"], "must be positive"),
        (["at = { first = 2, every = 1, last = 1 }"], "comes before"),
        (["at = { first = 0, evry = 1 }"], "nearest is 'every'"),
        (["at = [1, 2, 1]"], "listed twice"),
        (["at = []"], "lists no time"),
        (['at = ["c"]'], "a schedule cannot use 'c'"),
        (["at = 1", 'when = "c"'], "not both"),
        (["at = 1", 'direction = "rising"'], "no direction"),
    ],
)
def test_a_bad_schedule_is_refused(lines, words):
    with pytest.raises(rhodes.InputError, match=words):
        rhodes.Model('equations.c = "1"' + event(*lines))


@IGNORE_UNUSED
@pytest.mark.parametrize("text", [BY_DEADLINE, BY_SCHEDULE], ids=["deadline", "schedule"])
def test_a_save_at_an_event_shows_the_state_before_it(few, text):
    model = few.model(text, parameters={"every": 0.1, "rate": 0})
    found = few.solve(model, (0, 10.05), t_eval=np.linspace(0, 10, 101))
    assert_allclose(found.y[0], np.arange(101))


@pytest.mark.parametrize("start", [1.0, 1.01, 5.0])
def test_a_neuron_that_starts_at_its_threshold_or_above(few, start):
    neuron = few.model('equations.v = "2 - v"' + event('when = "v > 1"', 'set = { v = "0" }'))
    found = few.solve(neuron, (0, 10), start)
    assert_allclose(times_at_site_0(found), math.log(2) * np.arange(15), atol=1e-4)


def test_a_comparison_that_holds_at_the_start_stops_but_does_not_count(few):
    text = 'initial.v = 2\nequations = { v = "1", count = "0" }'
    stopped = few.solve(few.model(text + event('when = "v > 1"', "stop = true")), (0, 1))
    assert (stopped.ending, stopped.t_final) == ("event", 0)
    counter = few.model(text + event('when = "v > 1"', 'set = { count = "count + 1" }'))
    assert few.solve(counter, (0, 1)).events.t.size == 0


def test_one_event_sets_off_another_but_not_without_end(few):
    text = 'parameters.back = 5\nequations = { a = "0", alarm = "0" }'
    text += event('when = "t > 1"', 'set = { a = "5" }')
    text += event('when = "a > 2"', 'set = { alarm = "alarm + 1", a = "back" }')
    text += event('when = "a < -2"', 'set = { a = "5" }')
    model = few.model(text)
    found = few.solve(model, (0, 2))
    assert (found["a"][-1] == 5).all()
    assert (found["alarm"][-1] == 1).all()
    model.set(back=-5)
    with pytest.raises(rhodes.SolveError, match="accumulate"):
        few.solve(model, (0, 2))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_no_ball_falls_through_its_floor(device, dtype):
    text = 'parameters = { floor = 0, kept = 0 }\ninitial.h = "floor + 1"\n'
    text += 'equations = { h = "v", v = "-2" }' + event('when = "h < floor"', 'set.v = "-kept * v"')
    over = {"floor": [0, 1], "kept": np.linspace(0, 0.8, 200)}
    with pytest.warns(rhodes.Note, match="400 of 400"):
        found = rhodes.sweep(rhodes.Model(text, dtype=dtype, device=device), (0, 20), over=over)
    assert set(found.endings) == {"events accumulate"}


@IGNORE_UNUSED
def test_rest_waits_for_a_later_dose(few):
    model = few.model(DECAY + event("at = [500]", 'set = { c = "c + 1" }'))
    found = few.solve(model, (0, 2000), steady=1e-6)
    assert (found.ending, 600 < found.t_final < 2000) == ("steady", True)


def test_a_decay_reaches_a_tiny_threshold_and_never_zero(few):
    text = 'parameters.level = 0\ninitial.v = 1\nequations.v = "-v"' + event('when = "v < level"')
    model = few.model(text)
    assert len(few.solve(model, (0, 200)).events.t) == 0
    model.set(level=1e-12)
    assert_allclose(times_at_site_0(few.solve(model, (0, 200))), [12 * math.log(10)], 1e-4)
