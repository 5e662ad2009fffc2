"""Text models against SciPy's solve_ivp, and against published values."""

import os
from pathlib import Path

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp


def test_arenstorf_orbit(device):
    text = """
    [parameters]
    μ = 0.012277471
    [definitions]
    m = "1 - μ"
    D1 = "((x + μ)^2 + y^2)^1.5"
    D2 = "((x - m)**2 + y**2)**1.5"
    [equations]
    x = "u"
    y = "v"
    u = "x + 2*v - m*(x + μ)/D1 - μ*(x - m)/D2"
    v = "y - 2*u - m*y/D1 - μ*y/D2"
    """

    def orbit(_, state, mu=0.012277471):
        x, y, u, v = state
        near = (1 - mu) / ((x + mu) ** 2 + y**2) ** 1.5
        far = mu / ((x - 1 + mu) ** 2 + y**2) ** 1.5
        return [
            u,
            v,
            x + 2 * v - near * (x + mu) - far * (x - 1 + mu),
            y - 2 * u - (near + far) * y,
        ]

    start, period = [0.994, 0, 0, -2.00158510637908252240537862224], 17.0652165601579625588917206249
    call = ((0, period), start, "DOP853", np.linspace(0, period, 9))
    expected = solve_ivp(orbit, *call, rtol=1e-12, atol=1e-12)
    for model in (rhodes.Model(text, device=device), orbit):
        found = rhodes.solve(model, *call, rtol=1e-12, atol=1e-12)
        assert_allclose(found.t, expected.t)
        assert_allclose(found.y, expected.y, atol=2e-8)
        assert_allclose(found.final, start, atol=2e-8)


def test_robertson(device):
    text = """
    [equations]
    a = "-0.04*a + 1e4*b*c"
    b = "0.04*a - 1e4*b*c - 3e7*b^2"
    c = "3e7*b^2"
    """

    def rates(_, y):
        first, second = 0.04 * y[0] - 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
        return [-first, first - second, second]

    tolerances = {"rtol": 1e-9, "atol": 1e-22, "t_eval": 10.0 ** np.arange(12)}
    found = rhodes.solve(
        rhodes.Model(text, device=device), (0, 1e11), [1, 0, 0], "rosenbrock", **tolerances
    )
    assert_allclose(found.y, solve_ivp(rates, (0, 1e11), [1, 0, 0], "LSODA", **tolerances).y, 1e-6)
    assert_allclose(
        found.final, [2.083340149701255e-8, 8.333360770334713e-14, 0.999999979166505], 1e-6
    )


def test_van_der_pol(device):
    model = rhodes.Model('[equations]\ny = "v"\nv = "((1 - y^2)*v - y) / 1e-6"', device=device)
    found = rhodes.solve(model, (0, 2), [2, 0], "rosenbrock", rtol=1e-9, atol=1e-9).final
    expected = solve_ivp(
        lambda _, y: [y[1], ((1 - y[0] ** 2) * y[1] - y[0]) / 1e-6],
        (0, 2),
        [2, 0],
        "LSODA",
        rtol=1e-10,
        atol=1e-10,
    )
    assert_allclose(found, expected.y[:, -1], 1e-6)
    assert_allclose(found, [1.706167732170483, -0.8928097010247975], 1e-6)


def test_brusselator(device):
    text = """
    kind = "stencil"
    [initial]
    u = "1 + 0.5 * sin(2*pi*x)"
    v = 3
    [equations]
    u = "1 + u^2*v - 4*u + dxx(u)/50"
    v = "3*u - u^2*v + dxx(v)/50"
    [boundaries]
    u = "dirichlet=1"
    v = "dirichlet=3"
    """

    def rates(_, y):
        u, v = y[::2], y[1::2]
        bend = [np.diff(w, 2, prepend=end, append=end) * 501**2 / 50 for w, end in ((u, 1), (v, 3))]
        return np.stack([1 + u * u * v - 4 * u + bend[0], 3 * u - u * u * v + bend[1]], 1).ravel()

    start = np.stack([1 + 0.5 * np.sin(2 * np.pi * np.arange(1, 501) / 501), np.full(500, 3)], 1)
    expected = solve_ivp(
        rates, (0, 10), start.ravel(), "LSODA", rtol=1e-10, atol=1e-10, lband=2, uband=2
    )
    model = rhodes.Model(
        text, grid=rhodes.Grid(500, spacing=1 / 501, centring="nodes"), device=device
    )
    found = rhodes.solve(model, (0, 10), method="rkc", rtol=1e-9, atol=1e-9)
    assert_allclose(found["u"][-1], expected.y[::2, -1], atol=1e-5)
    assert_allclose(found["v"][-1], expected.y[1::2, -1], atol=1e-5)


def test_lorenz(device, models):
    def rates(_, y):
        return [10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]]

    call = {"t_eval": np.linspace(0, 5, 51), "rtol": 1e-11, "atol": 1e-11}
    expected = solve_ivp(rates, (0, 5), [1, 0, 0], **call)
    for source in (models / "lorenz.toml", "lorenz"):
        found = rhodes.solve(rhodes.Model(source, device=device), (0, 5), **call)
        assert_allclose(found.y, expected.y, atol=1e-7)


def test_kuramoto_all_to_all(device):
    text = """
    kind = "network"
    angles = ["θ"]
    [parameters]
    K = 4
    [node_parameters]
    ω = "tan(pi * ((node + 0.5) / nodes - 0.5))"
    [edges]
    pull = "sin(θ_j - θ_i)"
    [equations]
    θ = "ω + K / nodes * pull"
    """
    model = rhodes.Model(text, graph="complete:n=4000", device=device)
    omega = np.tan(np.pi * ((np.arange(4000) + 0.5) / 4000 - 0.5))

    def rates(_, theta):
        return omega + 4 * (np.exp(1j * theta).mean() * np.exp(-1j * theta)).imag

    tolerances = {"rtol": 1e-10, "atol": 1e-10}
    expected = solve_ivp(rates, (0, 0.5), np.zeros(4000), "DOP853", **tolerances)
    assert_allclose(rhodes.solve(model, (0, 0.5), **tolerances).final, expected.y[:, -1], atol=1e-5)

    late = np.linspace(30, 60, 301)
    found = rhodes.sweep(
        model, (0, 60), 0, "rk4", late, dt=0.01, over={"K": [3, 4, 8]}, summarise="order"
    )
    assert_allclose(found.summaries["r"].mean, np.sqrt(1 - 2 / found.values("K")), atol=2e-4)


def test_mauna_loa(device, root):
    file = (
        Path(os.environ.get("RHODES_TEST_DATA", root / "../shared/data")) / "series/co2_weekly.csv"
    )
    if not file.exists():
        pytest.skip(f"there is no {file}")
    dates, ppm = np.genfromtxt(file, delimiter=",", skip_header=1).T
    months, month = np.unique(dates[~np.isnan(ppm)] // 100, return_inverse=True)
    y = np.bincount(month, ppm[~np.isnan(ppm)]) / np.bincount(month)
    x = months // 100 + (months % 100 - 1) / 12
    given = dict(a=66, b=67, c=2.4, e=90, f=1.3, g=0.66, h=1.2, α=0.78, p=0.18, q=0.134, s=0.0361)  # noqa: C408
    text = 'kind = "covariance"\n[parameters]\n'
    text += "".join(f"{name} = {value}\n" for name, value in given.items())
    text += """[equations]
    k = '''a^2*exp(-r^2/(2*b^2)) + c^2*exp(-r^2/(2*e^2) - 2*sin(pi*r)^2/f^2)
         + g^2*(1 + r^2/(2*α*h^2))^-α + p^2*exp(-r^2/(2*q^2)) + s*same'''"""
    fixed = {name: (value, value) for name, value in given.items()}
    found = rhodes.fit(text, x, y, bounds=fixed, starts=1, device=device)
    assert found.log_likelihood == pytest.approx(-117.022637, abs=1e-5)


def scalar(slope, device, **more):
    return rhodes.Model(f'[equations]\ny = "{slope}"', device=device, **more)


def test_a_trial_step_that_gives_nan_is_rejected(device):
    found = rhodes.solve(scalar("-y^1.5", device), (0, 10), [1], first_step=10, rtol=1e-9)
    assert found.final[0] == pytest.approx(1 / 36, rel=1e-6)
    assert found.rejections > 0


def test_blowing_up_raises_with_the_last_good_state(device):
    assert solve_ivp(lambda _, y: y * y, (0, 2), [1]).status == -1
    with pytest.raises(rhodes.SolveError) as failure:
        rhodes.solve(scalar("y^2", device), (0, 2), [1], t_eval=[0.5, 1.5])
    found = failure.value.result
    assert (found.status, found.success) == (-1, False)
    assert found.t_final == pytest.approx(1, abs=1e-4)
    assert_allclose(found.y, [[2]], 1e-5)
    assert np.isfinite(found.final).all()


def test_ends_of_intervals(device):
    model = scalar("-2 * pi / 35", device)
    assert rhodes.solve(model, (0, 2.3), [0], "rk4", dt=0.1).steps == 23
    assert rhodes.solve(model, (0, -23.8), [0], t_eval=[-1, -23.8]).y[0, 1] == pytest.approx(
        4.27256601
    )
    assert list(rhodes.solve(model, (0, 0.1), [0], "rk4", dt=0.1).t) == [0, 0.1]
    assert list(rhodes.solve(model, (3, 3), [0]).t) == [3]
    assert rhodes.solve(model, (0, 1), [0], min_step=0.7).t_final == 1


def test_one_member_of_a_sweep_fails_alone(device):
    model = rhodes.Model('[parameters]\np = 0\n[equations]\ny = "p * y^2"', device=device)
    with pytest.warns(rhodes.Note, match="1 of 3 members failed"):
        found = rhodes.sweep(model, (0, 2), [1], over={"p": rhodes.Evenly(-1, 1, 3)})
    assert_allclose(found["y"][:2], [1 / 3, 1], 1e-5)
    assert list(found.endings == "reached") == [True, True, False]
    assert found.t_final[2] == pytest.approx(1, abs=1e-4)
