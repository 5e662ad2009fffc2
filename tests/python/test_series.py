"""Recorded inputs, against SciPy's interpolants and their integrals."""

import pickle

import numpy as np
import pandas as pd
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline, PPoly, make_interp_spline

ALL_THREE = """
inputs = { a = { between = "hold" }, b = { between = "linear" }, c = { between = "cubic" } }
equations = { u = "a", v = "b", w = "c" }
"""
ONE = '[inputs]\ndose = { between = "linear" }\n[equations]\nu = "dose"'


def integrals(times, values, ends):
    pieces = [
        PPoly(values[None, :-1], times),
        make_interp_spline(times, values, k=1),
        CubicSpline(times, values),
    ]
    return [each.antiderivative()(ends) - each.antiderivative()(times[0]) for each in pieces]


def test_no_knot_is_stepped_over(family):
    model = family.model(ALL_THREE)
    rng = np.random.default_rng(0)
    for count in (2, 3, 4, 40):
        times = np.r_[0, np.sort(rng.uniform(0, 10, count - 2)), 10]
        values = rng.normal(size=count)
        if count > 4:
            times[20:22], values[20] = times[19] + np.array([1e-4, 2e-4]), 1e3
        model.set(dict.fromkeys("abc", rhodes.Series(times, values)))
        for options in ({}, {"method": "rk4", "dt": 0.7}):
            found = family.solve(model, (0, 10), t_eval=[3.3, 10], stop_at=[3.3], **options)
            for name, exact in zip("uvw", integrals(times, values, [3.3, 10]), strict=True):
                assert_allclose(found[name].reshape(2, -1)[:, -1], exact, rtol=1e-8, atol=1e-8)


def test_knots_on_the_steps_cost_none(few):
    model = few.model(ALL_THREE)
    times = np.linspace(0, 5, 51)
    values = np.sin(7 * times)
    model.set(a=0, b=rhodes.Series(times, values), c=rhodes.Series(times, values))
    found = few.solve(model, (0, 5), method="rk4", dt=0.05)
    assert found.steps == 100
    assert_allclose(
        [found[name].ravel()[-1] for name in "vw"], integrals(times, values, 5)[1:], atol=1e-12
    )
    halfway = rhodes.Series(times - 0.025, values)
    model.set(b=halfway, c=1)
    exact = integrals(halfway.times, values, [0, 4])[1]
    assert_allclose(
        few.solve(model, (0, 4), method="rk4", dt=0.05)["v"].ravel()[-1],
        exact[1] - exact[0],
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("setting", "method"),
    [
        ({"graph": "ring:n=3000,degree=6"}, "rk4"),
        ({"grid": (70, 90)}, "euler"),
        ({"grid": (600, 1000)}, "rk4"),
        ({"grid": (600, 1000)}, "heun"),
        ({"grid": (2000, 1700)}, "euler"),
    ],
)
def test_a_cubic_series_is_its_polynomial(gpu, setting, method):
    source = {
        "graph": """kind = "network"
            node_parameters.gain = "uniform:0,1"
            edges.spread = "weight * sin(u_j - u_i) * drive"
            equations.u = "spread + gain * drive" """,
        "grid": """kind = "stencil"
            boundaries.x = "dirichlet=drive"
            equations.u = "lap(u) + u * drive" """,
    }[next(iter(setting))] + '\ninitial.u = "uniform:0,1"\n'
    recorded = rhodes.Model(source + 'inputs.drive.between = "cubic"', **setting)
    times = np.linspace(0, 2, 11)
    recorded.set(drive=rhodes.Series(times, times**3 - times))
    written = rhodes.Model(source + 'definitions.drive = "t^3 - t"', **setting)
    found, expected = (
        rhodes.solve(model, (0, 2), method=method, dt=0.02, path=path).final
        for model, path in ((recorded, "resident"), (written, "fused"))
    )
    assert_allclose(found, expected, rtol=1e-10, atol=1e-12)


def test_members_have_their_own_series(few):
    model = few.model(ALL_THREE)
    rng = np.random.default_rng(1)
    given = [
        rhodes.Series(np.r_[0, np.sort(rng.uniform(0, 2, k)), 2], rng.normal(size=k + 2))
        for k in (3, 0, 7)
    ]
    for options in ({}, {"method": "rk4", "dt": 0.3}):
        found = rhodes.sweep(
            model, (0, 2), over=dict.fromkeys("abc", given), paired=True, path=few.path, **options
        )
        for member, each in enumerate(given):
            own = [found[name][member].ravel()[0] for name in "uvw"]
            assert_allclose(own, integrals(each.times, each.values, 2), atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_column_for_each_node_and_edge(device, dtype):
    text = """kind = "network"
        inputs = { own = { per = "node" }, gain = { per = "edge" } }
        edges.heard = "gain * own_j"
        equations = { u = "own", v = "heard" }"""
    sources, targets = [2, 0, 1, 0], [0, 2, 0, 1]
    model = rhodes.Model(
        text, graph=rhodes.Graph.from_edges(3, sources, targets), device=device, dtype=dtype
    )
    own, gain = np.array([[1.0, 2, 3], [2, 0, 5]]), np.array([1.0, 10, 100, 1000])
    model.set(
        own=rhodes.Series(pd.DataFrame(own, index=[0, 1])[[2, 0, 1]]),
        gain=rhodes.Series([0, 1], [gain, gain]),
    )
    found = rhodes.solve(pickle.loads(pickle.dumps(model)), (0, 1))
    assert_allclose(found["u"][-1], own.mean(0), rtol=1e-6)
    assert_allclose(found["v"][-1], np.bincount(targets, gain * own.mean(0)[sources]), rtol=1e-6)


def test_a_column_for_each_cell(device):
    text = 'kind = "stencil"\ninputs.rain = { per = "cell" }\nequations = { u = "rain", v = "lap(rain)" }'
    rain = np.random.default_rng(2).normal(size=(3, 9, 40))
    model = rhodes.Model(
        text, grid=(9, 40), parameters={"rain": rhodes.Series([0, 1, 3], rain)}, device=device
    )
    total = np.trapezoid(rain, [0, 1, 3], axis=0)
    spread = sum(np.roll(total, by, axis) - total for by in (-1, 1) for axis in (0, 1))
    for options in ({}, {"method": "heun", "dt": 0.25}):
        assert_allclose(
            rhodes.solve(model, (0, 3), **options).final, np.ravel([total, spread]), atol=1e-10
        )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_series_beside_a_material(device, dtype):
    text = """kind = "stencil"
        cell_parameters.gain = 1
        inputs = { pulse = { outside = 2 }, late = { outside = "hold" } }
        equations = { u = "gain * pulse + late(t - 1)", v = "lap(v)" }"""
    gain = np.random.default_rng(3).uniform(size=(20, 30))
    model = rhodes.Model(text, grid=gain.shape, device=device, dtype=dtype)
    model.set(gain=gain, pulse=rhodes.Series([0, 1], [1, 3]), late=rhodes.Series([0, 1], [0, 2]))
    for options in ({}, {"method": "rk4", "dt": 0.125}):
        assert_allclose(rhodes.solve(model, (0, 3), **options)["u"][-1], 6 * gain + 3, rtol=1e-5)


def test_tables_and_what_lies_outside():
    text = """inputs = { rate = { between = "cubic" }, pulse = { outside = 0 }, last = { outside = "hold" } }
        equations = { x = "-rate(x)", y = "pulse(t - 1)", z = "last" }
        initial.x = 1"""
    places = np.linspace(-1, 2, 7)
    model = rhodes.Model(text, parameters={"rate": rhodes.Series(places, places**2)}, device="cpu")
    model.set(pulse=rhodes.Series([2, 2.001], [500, 1500]), last=rhodes.Series([1, 2], [1, 3]))
    for method in ("dopri5", "rosenbrock"):
        assert_allclose(
            rhodes.solve(model, (0, 9), method=method, rtol=1e-9).final, [0.1, 1, 24], rtol=1e-6
        )
    with pytest.raises(rhodes.SolveError, match="derivative fails for 'x'"):
        rhodes.solve(model, (0, 1), [3, 0, 0])


def test_doses_at_every_site(few):
    model = few.model(
        'inputs.given = {}\nequations.u = "-u"\nevents = [{ at = "given", set.u = "u + given" }]'
    )
    model.set(given=rhodes.Series([0, 0.7, 5], [1, 2, 3]))
    assert_allclose(
        few.solve(model, (0, 2), rtol=1e-9).final, np.exp(-2) + 2 * np.exp(-1.3), rtol=1e-7
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (None, "has not been given"),
        (([0, 1], [1, 2]), "covers 0 to 1, but the solve runs from 0 to 2"),
        (([0, 2, 2], [1, 2, 3]), "its times must rise"),
        (([0, 2], [1, np.nan]), "is nan at 2"),
        (([0, 2], [[1, 2], [3, 4]]), "has 2 values at each time"),
        (([], []), "has no times"),
    ],
)
def test_a_bad_series_is_shown_in_its_line(given, message):
    parameters = {"dose": rhodes.Series(*given)} if given else {}
    with pytest.raises(
        rhodes.InputError, match=f"line 2: the input 'dose' .*{message}.*\n  dose = "
    ):
        rhodes.solve(rhodes.Model(ONE, parameters=parameters, device="cpu"), (0, 2))


def test_a_members_series_must_cover_the_solve():
    given = [rhodes.Series([0, end], [1, 1]) for end in (2, 1)]
    with pytest.raises(rhodes.InputError, match="for member 1, .* covers 0 to 1"):
        rhodes.sweep(rhodes.Model(ONE, device="cpu"), (0, 2), over={"dose": given})
