"""Steps do not pass over what f does in time."""

import math

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.special import erf, sici

# c' = (a box) + (a train of boxes) + (a bell) - rate c. Each site starts its box `spread` later.
DRIVEN = """
parameters = { box = 0, on = 50, width = 1, spread = 0, train = 0, period = 24, bell = 0, rate = 0.1 }
definitions.from = "on + spread * place"
equations.c = '''box * (from < t < from + width) + train * (t % period < width)
                 + bell * exp(-((t - on) / width)^2) - rate * c'''
"""


def after_box(on, width, t, rate=0.1):
    """c at t, from a box of height 1."""
    start, end = np.minimum(on, t), np.minimum(on + width, t)
    return np.exp(-rate * (t - end)) * -np.expm1(-rate * (end - start)) / rate


def after_bell(centre, width, t, rate):
    shift = rate * width / 2
    area = erf((t - centre) / width - shift) + erf(centre / width + shift)
    return math.sqrt(math.pi) / 2 * width * area * np.exp(shift**2 - rate * (t - centre))


@pytest.mark.parametrize("method", ["dopri5", "dop853", "rosenbrock", "rkc", "rk4"])
def test_a_pulse(family, method):
    if method == "rosenbrock" and (family.sites > 100 or family.path != "auto"):
        method = "bs3"
    model = family.model(DRIVEN, parameters={"box": 100, "on": 50.3})
    options = {"dt": 2.0} if method == "rk4" else {}
    found = family.solve(model, (0, 60), method=method, **options)
    assert_allclose(found.final, 100 * after_box(50.3, 1, 60), 5e-4 if method == "rkc" else 1e-4)


def test_a_pulse_at_each_sites_own_time(family):
    spread = 40 / family.sites
    model = family.model(DRIVEN, parameters={"box": 100, "on": 5, "width": 0.01, "spread": spread})
    expected = 100 * after_box(5 + spread * np.arange(family.sites), 0.01, 60)
    assert_allclose(family.solve(model, (0, 60)).final, expected, 1e-4)


@pytest.mark.parametrize("options", [{}, {"method": "rk4", "dt": 1.7}, {"method": "rosenbrock"}])
def test_a_pulse_at_each_members_own_time(family, options):
    if family.sites > 100:
        options = {}
    on = np.linspace(1, 90, 50 if family.kind == "ode" else 5)
    model = family.model(DRIVEN, parameters={"box": 100})
    found = rhodes.sweep(model, (0, 100), over={"on": on}, **options)
    assert_allclose(found.final[:, -1], 100 * after_box(on, 1, 100), 1e-3)


def test_inputs_drawn_at_random_meet_their_closed_forms(family):
    model = family.model(DRIVEN)
    draw = np.random.default_rng(24).uniform
    for _ in range(30 if family.sites < 100 else 5):
        end, size = 10 ** draw(-6, 6), 10 ** draw(-14, 6)
        on, width, rate = draw(0.1, 0.9) * end, end * 10 ** draw(-6, -2), draw(0.1, 3) / end
        period = end / draw(2, 30)
        model.set(on=on, width=width, period=period, rate=rate)
        times = np.sort(draw(0, end, 5))
        saved = np.append(times, end)
        starts = period * np.arange(31)[:, None]
        for name, expected in [
            ("box", after_box(on, width, saved, rate)),
            ("train", after_box(starts, width, saved, rate).sum(0)),
            ("bell", after_bell(on, width, saved, rate)),
        ]:
            model.set({"box": 0, "train": 0, "bell": 0, name: size / width})
            found = family.solve(model, (0, end), t_eval=saved).y[-1] * width / size
            assert_allclose(found, expected, 1e-3, 1e-4 * width, err_msg=f"{model.parameters}")


SHAPES = {
    "max(0, 1 - abs(t - 70))": 1,
    "heaviside(t - 70) - heaviside(t - 70.25)": 0.25,
    "floor(t / 99.5)": 0.5,
    "min(max(t - 30, 0), max(31 - t, 0))": 0.25,
    "1 / cosh(20 * (t - 80))^2": 0.1,
    "1 / (1 + exp(-200 * (t - 40))) - 1 / (1 + exp(-200 * (t - 40.5)))": 0.5,
    "1e-3 / (1e-6 + (t - 60)^2)": math.atan(6e4) + math.atan(4e4),
    "sin(pi * t / 100)^20000": 100
    * math.exp(math.lgamma(10000.5) - math.lgamma(10001))
    / math.pi**0.5,
    "sin(2 * pi * t / 25) > 0.9999": 4 * 25 * math.acos(0.9999) / math.pi,
    "t > 90 and t <= 90.125 ? 8 : 0": 1,
}


def test_each_shape_of_pulse_has_its_area(device):
    text = "[parameters]\nwhich = 0\n[equations]\ny = '''0"
    text += "".join(f" + (which == {k} ? {each} : 0)" for k, each in enumerate(SHAPES))
    model = rhodes.Model(text + "'''", device=device)
    over = {"which": np.arange(len(SHAPES))}
    for span, sign in [((0, 100), 1), ((100, 0), -1)]:
        found = rhodes.sweep(model, span, over=over).final[:, 0]
        assert_allclose(sign * found, list(SHAPES.values()), 1e-4)


def test_a_pulse_whose_time_an_event_has_set(few):
    text = 'initial.on = 1e9\nequations = { on = "0", c = "on < t < on + 0.01", z = "1" }\n'
    text += '[[events]]\nwhen = "z > 2"\nset = { on = "t + 30" }'
    assert_allclose(few.solve(few.model(text), (0, 99))["c"][-1], 0.01, 1e-6)


@pytest.mark.parametrize("options", [{}, {"method": "rk4", "dt": 0.3}])
def test_pulses_at_walls(device, options):
    text = 'kind = "stencil"\nequations.u = "lap(u)"\nboundaries.all = "neumann=0"\n'
    rod = rhodes.Model(text + 'boundaries.x-low = "neumann=(50 < t < 55)"', grid=20, device=device)
    assert_allclose(rhodes.solve(rod, (0, 60), 0.0, **options).final.sum(), 5, 1e-4)
    text += 'boundaries.y-high = "neumann=(7 * x < t < 7 * x + 0.01)"'
    plate = rhodes.Model(text, grid=(5, 8), device=device)
    assert_allclose(rhodes.solve(plate, (0, 60), 0.0, **options).final.sum(), 0.08, 1e-4)


@pytest.mark.parametrize("path", ["auto", "fused"])
def test_pulses_along_edges(device, path):
    text = 'kind = "network"\nedge_parameters.on = 0\nedges.s = "weight * (on < t < on + 0.01)"\n'
    graph = np.array([[0, 2, 3], [5, 0, 0], [0, 7, 0]])
    model = rhodes.Model(
        text + 'equations.y = "s"', graph=graph, parameters={"on": [9, 31, 47, 80]}, device=device
    )
    assert_allclose(rhodes.solve(model, (0, 99), path=path).final, [0.05, 0.05, 0.07], 1e-6)


def test_a_pulse_arrives_after_its_delay(device):
    text = 'kind = "network"\ndefinitions.sent = "x * (2 < t < 2.01)"\nedges.heard = "sent_j"\n'
    text += 'initial.x = 1\nequations = { x = "0", total = "heard" }'
    model = rhodes.Model(text, graph=np.ones((1, 1)), delays=3.33, device=device)
    found = rhodes.solve(model, (0, 8), method="rk4", dt=0.25, t_eval=[5.25, 5.5, 8])
    assert_allclose(found["total"].ravel(), [0, 0.01, 0.01], atol=1e-9)


def test_a_pulse_with_noise(family):
    model = family.model(DRIVEN, parameters={"box": 100, "on": 5.31, "width": 0.01, "rate": 0})
    found = family.solve(model, (0, 10), method="heun", dt=0.5, noise=1e-9, seed=1)
    assert_allclose(found.final, 1, 1e-6)


def test_the_saves_resolve_what_cannot_be_bounded(device):
    times = np.linspace(0, 60, 601)
    found = rhodes.solve(lambda t, c: 100 * (50 < t < 51) - 0.1 * c, (0, 60), [0.0], t_eval=times)
    assert_allclose(found.final, 100 * after_box(50, 1, 60), 1e-3)
    text = 'initial.z = 45\nequations = { z = "0.1", c = "exp(-(4 * (t - z))^2)" }'
    found = rhodes.solve(rhodes.Model(text, device=device), (0, 60), t_eval=times)
    assert_allclose(found.final[1], math.sqrt(math.pi) / 3.6, 1e-4)


def test_saves_leave_the_steps_alone_where_time_is_absent_or_bounded(device):
    times = np.linspace(0, 60, 6001)
    for f in [lambda _t, c: -0.1 * c, rhodes.Model('equations.c = "(t > 9) - c"', device=device)]:
        assert (
            rhodes.solve(f, (0, 60), [1], t_eval=times).steps == rhodes.solve(f, (0, 60), [1]).steps
        )
    assert rhodes.solve(lambda t, _c: [t], (0, 60), [1], t_eval=times, max_step=np.inf).steps < 20


def test_rest_waits_for_later_inputs(family):
    model = family.model('equations.v = "(t > 1) + (t > 100) - v"')
    found = family.solve(model, (0, 200), steady=1e-5)
    assert (found.ending, 100 < found.t_final < 200) == ("steady", True)
    assert_allclose(found.final, 2, 1e-3)


@pytest.mark.parametrize("term", ["sin(t) / t", "t == 0 ? 1 : sin(t) / t"])
def test_a_quotient_whose_divisor_passes_zero(few, term):
    found = few.solve(few.model(f'equations.c = "{term}"'), (-1, 100))
    assert_allclose(found.final, sici(100)[0] + sici(1)[0], 1e-5)
    assert found.steps < 2000


def test_a_clock_among_the_variables_is_as_time(few):
    model = few.model('equations = { clock = "1", c = "5 < clock < 5.01" }')
    found = few.solve(model, (0, 10), t_eval=np.linspace(0, 10, 2001))
    assert_allclose(found["c"][-1], 0.01, 1e-3)
