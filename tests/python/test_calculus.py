"""Vector calculus, closed walls and curvilinear grids, against closed forms."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import j0, j1, jn_zeros


def on_box(text, shape, lengths, device, **more):
    spacing = np.divide(lengths, shape)
    grid = rhodes.Grid(shape, spacing=tuple(spacing), **more)
    places = np.meshgrid(
        *((np.arange(n) + 0.5) * h for n, h in zip(shape, spacing, strict=True)), indexing="ij"
    )
    return rhodes.Model(f'kind = "stencil"\n{text}', grid=grid, device=device), places[::-1]


@pytest.mark.parametrize("order", [2, 4, 6, 8])
def test_operators_have_their_order(device, order):
    text = f"""order = {order}
        equations.u = "div(exp(sin(x)) * grad(u) + vector(u^2, 0))"
        equations.v = "dx(dy(u)) + lap(lap(u)) + dot(grad(u), vector(2, 3)) + dxx(u)" """
    errors = []
    for n in (32, 64):
        model, (x, y) = on_box(text, (n, n), (2 * np.pi,) * 2, device)
        u, slope = np.sin(x + 2 * y), np.cos(x + 2 * y)
        exact = [
            np.exp(np.sin(x)) * (np.cos(x) * slope - 5 * u) + 2 * u * slope,
            22 * u + 8 * slope,
        ]
        errors.append(np.abs(model(0, np.stack([u, u])) - exact).max((1, 2)))
    assert_allclose(np.log2(errors[0] / errors[1]), order, atol=0.3)


@pytest.mark.parametrize(
    "text",
    [
        'equations.u = "div((1 + u^2) * grad(u) - u * vector(1 + y, x))"',
        'order = 4\nequations.u = "-dx((1 + x) * u) + 2 * dyy(u^2) + lap(u)"',
        'auxiliary.J = "u - dx(u)"\nequations.u = "-dx(J) + lap(u^3 - u - lap(u))"',
    ],
)
def test_nothing_crosses_a_closed_wall(device, text):
    rng = np.random.default_rng(0)
    for mask in (None, rng.uniform(size=(20, 36)) < 0.85):
        model, _ = on_box(text, (20, 36), (10, 18), device, boundaries="flux=0", mask=mask)
        start = rng.uniform(0.5, 1, (20, 36))
        found = rhodes.solve(model, (0, 0.05), start, "rk4", dt=0.0005)
        assert np.abs(found["u"][1] - start).max() > 0.1
        assert_allclose(found["u"][1].sum(), start.sum(), rtol=1e-14)


@pytest.mark.parametrize("wall", ["flux=h * (u - 1)", "neumann=-h * (u - 1) / 2", "robin=h, 2, h"])
def test_walls_that_read_the_state(device, wall):
    text = f'parameters.h = 3\nequations.u = "2 * lap(u)"\nboundaries = {{ all = "neumann=0", x-high = "{wall}" }}'
    model, (x,) = on_box(text, (40,), (1,), device)
    for h in (3, 0.5):
        model.set(h=h)
        k = brentq(lambda k, h=h: 2 * k * np.tan(k) - h, 0, 1.5)
        found = rhodes.solve(model, (0, 0.3), 1 + np.cos(k * x))
        assert_allclose(found.final, 1 + np.cos(k * x) * np.exp(-0.6 * k * k), atol=2e-4)


def test_a_flux_through_a_round_obstacle(device):
    y, x = np.mgrid[:48, :48] - 23.5
    text = 'equations.u = "lap(u)"\nboundaries.obstacle = "flux=-2 * t"'
    model, _ = on_box(text, (48, 48), (48, 48), device, mask=np.hypot(x, y) > 12)
    assert rhodes.solve(model, (0, 1), 0.0).final.sum() == pytest.approx(2 * np.pi * 12, rel=0.03)


ZERO, NEXT_ZERO = jn_zeros(0, 1)[0], jn_zeros(1, 1)[0]
SPHERICAL_ZERO = 4.493409457909064


def dipole(r):
    return np.sin(SPHERICAL_ZERO * r) / r**2 - SPHERICAL_ZERO * np.cos(SPHERICAL_ZERO * r) / r


@pytest.mark.parametrize(
    ("system", "lengths", "mode", "rate", "volume"),
    [
        ("polar", [1], lambda r: j0(ZERO * r), ZERO**2, np.pi),
        ("polar", [2 * np.pi, 1], lambda r, a: j1(NEXT_ZERO * r) * np.cos(a), NEXT_ZERO**2, np.pi),
        (
            "cylindrical",
            [2 * np.pi, 1],
            lambda r, z: j0(ZERO * r) * np.sin(z),
            ZERO**2 + 1,
            2 * np.pi**2,
        ),
        ("spherical", [1], np.sinc, np.pi**2, 4 * np.pi / 3),
        (
            "spherical",
            [np.pi, 1],
            lambda r, a: dipole(r) * np.cos(a),
            SPHERICAL_ZERO**2,
            4 * np.pi / 3,
        ),
    ],
)
def test_modes_decay_in_other_coordinates(device, system, lengths, mode, rate, volume):
    text = f'coordinates = "{system}"\nequations.u = "lap(u)"\nboundaries.x = "dirichlet=0"'
    model, places = on_box(text, (32,) * len(lengths), lengths, device)
    start = mode(*places)
    found = rhodes.solve(model, (0, 0.05), start, "rkc", save=["u", "integral(1)", "mean(x)"])
    assert_allclose(found["u"][1], start * np.exp(-0.05 * rate), atol=0.004 * start.max())
    with pytest.raises(rhodes.InputError, match="volumes"):
        rhodes.solve(model, (0, 0.05), start, observe="mean")
    assert_allclose(found["integral(1)"], volume)
    assert_allclose(found["mean(x)"], 3 / 4 if system == "spherical" else 2 / 3, rtol=1e-3)


def test_a_closed_ball_keeps_its_mass(device):
    text = """coordinates = "spherical"
        equations.u = "div(grad(u) - u * vector(1, 0, x))"
        boundaries = { x = "flux=0" }"""
    model, (r, a, b) = on_box(text, (8, 6, 6), (2 * np.pi, np.pi, 1), device)
    found = rhodes.solve(
        model, (0, 0.02), 2 + r * np.sin(a) * np.cos(b), "rk4", dt=1e-4, save="integral(u)"
    )
    assert_allclose(found["integral(u)"], 8 * np.pi / 3, rtol=1e-14)


def test_a_material_in_a_divergence_adds_its_resistances(device):
    text = """cell_parameters.k = "x < 0.5 ? 1 : 0.01"
        equations.u = "div(k * grad(u))"
        boundaries = { x-low = "dirichlet=1", x-high = "dirichlet=0" }"""
    model, (x,) = on_box(text, (16,), (1,), device)
    exact = 1 - np.where(x < 0.5, x, 0.5 + 100 * (x - 0.5)) / 50.5
    assert_allclose(model(0, exact), 0, atol=1e-12)


def test_a_real_wall_leaves_an_imaginary_part_at_zero():
    model, _ = on_box(
        'complex = ["z"]\nequations.z = "lap(z)"', (8,), (1,), "cpu", boundaries="dirichlet=2"
    )
    assert_allclose(rhodes.solve(model, (0, 3), {"z": 1j})["z"][-1], 2, atol=1e-5)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("grad(u) + u", "mixes a vector and a scalar"),
        ("grad(u)", "this is a vector"),
        ("div(u)", "div takes a vector"),
        ("div(grad(u) * grad(u))", "write dot"),
        ("lap(grad(u))", "a vector cannot stand here"),
        ("2j * u", "this is complex"),
    ],
)
def test_a_mix_of_kinds_is_shown_in_its_line(equation, message):
    with pytest.raises(rhodes.InputError, match=f"line 2: .*{message}"):
        rhodes.Model(f'kind = "stencil"\nequations.u = "{equation}"', grid=8)
