"""Tolerances, stability and precision follow the problem."""

import math

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp


def test_scales_drawn_at_random_keep_their_digits(family):
    text = 'parameters = { rate = 1, gain = 1 }\nequations = { c = "-rate * c", big = "0", '
    model = family.model(text + 'made = "gain * rate * c" }')
    draw = np.random.default_rng(3).uniform
    for size in [1e-12, *10 ** draw(-20, 12, 12)]:
        rate, gain = 10 ** draw(-5, 5), 10 ** draw(-4, 4)
        model.set(rate=rate, gain=gain)
        times = np.linspace(0, 4, 5)
        found = family.solve(model, (0, 4 / rate), {"c": size, "big": 1e3}, t_eval=times / rate)
        assert_allclose(found["c"].reshape(5, -1)[:, 0], size * np.exp(-times), 1e-4)
        assert_allclose(found["made"].reshape(5, -1)[:, 0], -gain * size * np.expm1(-times), 1e-4)


@pytest.mark.parametrize("method", ["dopri5", "rosenbrock", "rkc"])
def test_growth_from_almost_nothing(device, method):
    model = rhodes.Model('equations.y = "y * (1 - y)"', device=device)
    found = rhodes.solve(model, (0, 100), [1e-12], method, [12 * math.log(10), 100])
    assert_allclose(found.y[0], [0.5, 1], 3e-2 if method == "rkc" else 1e-4)


@pytest.mark.parametrize("method", ["dopri5", "rosenbrock"])
def test_a_population_regrows_from_far_below_the_tolerance(few, method):
    model = few.model('initial.v = 1\nequations.v = "(t < 30 ? -1 : 1) * v * (1 - v / 10)"')
    assert_allclose(few.solve(model, (0, 60), method=method).final, 1, 5e-3)
    # The last site falls by 1e-22, and the others stay.
    text = f'initial.v = 1\nequations.v = "(place < {few.sites - 1.5} ? 0 : t - 10) * v"'
    assert_allclose(few.solve(few.model(text), (0, 20), method=method).final, 1, 5e-3)


def test_rivals_take_turns(device):
    # May and Leonard's cycle. In logarithms, no value is small.
    def in_logarithms(_, logarithms):
        x = np.exp(logarithms)
        return 1 - x - 0.8 * np.roll(x, -1) - 1.3 * np.roll(x, 1)

    start = np.array([0.6, 0.6, 0.1])
    expected = solve_ivp(in_logarithms, (0, 1000), np.log(start), "DOP853", rtol=1e-11, atol=1e-11)
    text = 'kind = "network"\nedges.rivals = "weight * x_j"\nequations.x = "x * (1 - x - rivals)"'
    weights = 0.8 * np.roll(np.eye(3), 1, axis=1) + 1.3 * np.roll(np.eye(3), -1, axis=1)
    found = rhodes.solve(rhodes.Model(text, graph=weights, device=device), (0, 1000), start)
    assert expected.y.min() < -40
    assert_allclose(np.log(found.final), expected.y[:, -1], atol=0.02)


def test_regrowth_that_steps_did_not_follow_is_refused():
    def f(t, v):
        return (t - 10) * v * (1 - v / 10)

    with pytest.raises(rhodes.SolveError, match="atol"):
        rhodes.solve(f, (0, 20), [1])
    assert_allclose(rhodes.solve(f, (0, 20), [1], atol=1e-30).final, 1, 1e-3)


@pytest.mark.parametrize("method", ["dopri5", "rosenbrock"])
def test_a_state_that_has_died_away_can_be_driven_again(device, method):
    text = 'initial.a = 1\nequations = { a = "b", b = "-a - b + (t > 200)", c = "a - 5 * c" }'
    found = rhodes.solve(rhodes.Model(text, device=device), (0, 300), method=method)
    assert_allclose(found.final, [1, 0, 0.2], atol=1e-5)


@pytest.mark.parametrize("kind", ["stencil", "network"])
def test_idle_sites_do_not_loosen_the_others(device, kind):
    def error(sites):
        text = f'kind = "{kind}"\nequations = {{ u = "v", v = "-u" }}\n'
        if kind == "stencil":
            model = rhodes.Model(text, grid=sites, device=device)
        else:
            model = rhodes.Model(text + 'edges.s = "u_j"', graph=f"ring:n={sites}", device=device)
        return abs(rhodes.solve(model, (0, 100), np.eye(1, 2 * sites)[0]).final[0] - math.cos(100))

    assert error(20_000) < 5 * error(5)


@pytest.mark.parametrize("nodes", [100, 3000])
@pytest.mark.parametrize("options", [{}, {"noise": 1e-3}], ids=str)
def test_a_step_past_the_limit_on_a_network(device, nodes, options):
    # The fastest rate is 4, and the limit of heun is 2.
    ring = rhodes.Model("diffusion", graph=f"ring:n={nodes},degree=2", device=device)
    start = np.random.default_rng(0).random(nodes)
    rhodes.solve(ring, (0, 60), start, "heun", dt=0.45, **options)
    with pytest.raises(rhodes.SolveError, match="stability"):
        rhodes.solve(ring, (0, 60), start, "heun", dt=0.54, **options)
    with pytest.warns(rhodes.Note, match="1 of 2"):
        found = rhodes.sweep(
            ring, (0, 60), start, "heun", dt=0.4, over={"diffusivity": [1, 1.35]}, **options
        )
    assert found.endings.tolist() == ["reached", "unstable"]


def test_a_step_past_the_limit_in_each_family(family):
    model = family.model('initial.v = 1\nequations.v = "-10 * v"')
    assert abs(family.solve(model, (0, 3), method="rk4", dt=0.2).final).max() < 1e-6
    with pytest.raises(rhodes.SolveError, match="stability"):
        family.solve(model, (0, 3), method="rk4", dt=0.3)


def test_growth_that_the_equations_have_is_no_instability(family):
    model = family.model('initial.v = 1\nequations.v = "v"')
    assert_allclose(family.solve(model, (0, 50), method="rk4", dt=0.1).final, math.exp(50), 1e-4)


@pytest.mark.parametrize(("method", "dt"), [("heun", 2.1), ("rk4", 2.9)])
def test_a_false_rest_of_steps_past_the_limit(few, method, dt):
    model = few.model('initial.v = 0.5\nequations.v = "v * (1 - v)"')
    assert_allclose(few.solve(model, (0, 100 * dt), method=method, dt=dt / 2).final, 1)
    with pytest.raises(rhodes.SolveError, match="stability"):
        few.solve(model, (0, 100 * dt), method=method, dt=dt)


def test_chaos_is_no_instability(device):
    model = rhodes.Model("lorenz", device=device)
    starts = np.random.default_rng(0).normal(1, 1, (500, 3))
    found = rhodes.sweep(model, (0, 47), starts, "euler", dt=0.01, members=500)
    assert set(found.endings) == {"reached"}
    for end in range(40, 50):
        assert abs(rhodes.solve(model, (0, end), [1, 1, 1], "euler", dt=0.01).final).max() < 60


WARMING = 'parameters.rate = 1e-3\ninitial.T = 300\nequations.T = "rate * (310 - T)"'


@pytest.mark.parametrize("end", [0.5, 1000])
def test_float_that_cannot_resolve_its_steps_fails(family, end):
    model = family.model(WARMING, dtype="float32")
    with pytest.raises(rhodes.SolveError, match="float"):
        family.solve(model, (0, end), method="rk4", dt=1e-3)


def test_float_that_has_come_to_rest_does_not_fail(family):
    model = family.model(WARMING, dtype="float32", parameters={"rate": 1})
    assert_allclose(family.solve(model, (0, 100), method="rk4", dt=0.01).final, 310, 1e-5)
    with pytest.warns(rhodes.Note, match="1 of 2"):
        found = rhodes.sweep(model, (0, 20), method="rk4", dt=1e-3, over={"rate": [1, 1e-4]})
    assert found.endings.tolist() == ["reached", "unresolved"]


@pytest.mark.parametrize(("wall", "offset"), [("neumann=0", 300), ("dirichlet=300", 290)])
def test_float_on_a_grid_fails_only_short_of_rest(device, wall, offset):
    grid = rhodes.Grid(64, spacing=1 / 64, boundaries=wall)
    text = 'kind = "stencil"\nequations.u = "lap(u)"'
    model = rhodes.Model(text, grid=grid, dtype="float32", device=device)
    start = offset + np.cos(np.pi * grid.coordinates()[0])
    with pytest.raises(rhodes.SolveError, match="float"):
        rhodes.solve(model, (0, 0.4), start, "rk4", dt=1e-6)
    assert_allclose(rhodes.solve(model, (0, 1), 300, "rk4", dt=1e-4).final, 300)
