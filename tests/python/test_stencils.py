"""Stencils as text against differences in NumPy, and against exact solutions."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose


def test_each_operator_is_its_difference(device):
    hz, hy, hx = spacing = 0.5, 0.25, 2.0
    u, k = np.random.default_rng(2).random((2, 6, 7, 9))

    def at(w, x=0, y=0, z=0):
        return np.roll(w, (-z, -y, -x), (0, 1, 2))

    def first(w, axis):
        return (np.roll(w, -1, axis) - np.roll(w, 1, axis)) / (2 * spacing[axis])

    def second(w, axis):
        return (np.roll(w, -1, axis) - 2 * w + np.roll(w, 1, axis)) / spacing[axis] ** 2

    def laplacian(w):
        return sum(second(w, axis) for axis in range(3))

    def flux(axis):
        in_series = 2 / (1 / k + 1 / np.roll(k, -1, axis))
        out = in_series * (np.roll(u, -1, axis) - u) / spacing[axis] ** 2
        return out - np.roll(out, 1, axis)

    grid = rhodes.Grid(u.shape, spacing=spacing, origin=(1, 2, 3))
    x, y, z = grid.coordinates()
    cases = {
        "laplacian(u^2) + biharmonic(u)": laplacian(u**2) + laplacian(laplacian(u)),
        "dx(u) + 2*dy(k * u) + 3*dz(u)": first(u, 2) + 2 * first(k * u, 1) + 3 * first(u, 0),
        "dxx(u) + 2*dyy(u) + 3*dzz(u)": second(u, 2) + 2 * second(u, 1) + 3 * second(u, 0),
        "dxy(u) + 2*dxz(u) + 3*dyz(u)": first(first(u, 1) + 2 * first(u, 0), 2)
        + 3 * first(first(u, 0), 1),
        "diffusion(k, u)": flux(0) + flux(1) + flux(2),
        "upwind1(u, 2, -k)": 2 * (u - at(u, -1)) / hx - k * (at(u, y=1) - u) / hy,
        "upwind(u, 0, 0, 1)": (1.5 * u - 2 * at(u, z=-1) + 0.5 * at(u, z=-2)) / hz,
        "shift(u, 2, -1) + x + 10*y*hy + 100*z + dy(y^2)": at(u, 2, -1)
        + x
        + 10 * y * hy
        + 100 * z
        + first(y**2, 1),
    }
    text = 'kind = "stencil"\n[cell_parameters]\nk = 0\n[equations]\nu = "0"\n'
    text += "".join(f'e{n} = "{each}"\n' for n, each in enumerate(cases))
    model = rhodes.Model(text, grid=grid, parameters={"k": k}, device=device)
    assert_allclose(
        model(0, np.stack([u] * (len(cases) + 1)))[1:], list(cases.values()), atol=1e-10
    )


def test_fourth_order_operators_converge(device):
    text = """
    kind = "stencil"
    order = 4
    [initial]
    u = "sin(x)"
    [equations]
    u = "lap(u) + dx(u) + biharmonic(u) + upwind(u, 1) + diffusion(2 + cos(x), u)"
    """

    def error(cells):
        grid = rhodes.Grid(cells, spacing=2 * np.pi / cells)
        (x,) = grid.coordinates()
        model = rhodes.Model(text, grid=grid, device=device)
        return abs(model(0, model.start()) - (2 * np.cos(x) - 2 * np.sin(x) - np.sin(2 * x))).max()

    assert error(32) / error(64) == pytest.approx(16, rel=0.1)


@pytest.mark.parametrize("shape", [(300,), (90, 130), (1500, 1100), (20, 30, 40)], ids=str)
@pytest.mark.parametrize(
    "options", [{"method": "euler"}, {"method": "rk4"}, {"method": "euler", "noise": 0.1}], ids=str
)
def test_a_text_runs_as_the_built_in_model_does(device, models, shape, options):
    grid = rhodes.Grid(shape, boundaries="x:dirichlet=0.5")
    found, expected = (
        rhodes.solve(
            rhodes.Model(source, grid=grid, device=device, seed=3), (0, 1), dt=0.1, **options
        )
        for source in (models / "heat.toml", "heat")
    )
    assert found.path == expected.path
    assert_allclose(found.final, expected.final, atol=1e-13)


def test_auxiliary_fields_and_reductions(device):
    text = """
    kind = "stencil"
    [auxiliary]
    average = "mean(c)"
    mu = "c^3 - c - lap(c) + average"
    most = "maximum(mu * c)"
    [equations]
    c = "lap(mu) + most - average"
    """
    c = np.random.default_rng(4).random(50)

    def lap(w):
        return np.roll(w, 1) - 2 * w + np.roll(w, -1)

    mu = c**3 - c - lap(c) + c.mean()
    assert_allclose(
        rhodes.Model(text, grid=50, device=device)(0, c), lap(mu) + (mu * c).max() - c.mean()
    )


@pytest.mark.parametrize("method", ["euler", "dopri5"])
def test_walls_vary_with_time_and_place(device, method):
    text = """
    kind = "stencil"
    [parameters]
    rate = 1
    [initial]
    u = "x * y + x"
    v = "2"
    [equations]
    u = "lap(u) + rate"
    v = "lap(v)"
    [boundaries]
    all = "dirichlet=x * y + x + rate * t"
    "u:y-high" = "neumann=x"
    "u:x-low" = "robin=1, 2, rate * t - 2 * (y + 1)"
    v = "dirichlet=2"
    """
    grid = rhodes.Grid((12, 16), spacing=0.25)
    x, y = grid.coordinates()
    model = rhodes.Model(text, grid=grid, parameters={"rate": 3}, device=device)
    found = rhodes.solve(model, (0, 1), method=method, dt=0.01, rtol=1e-11, atol=1e-11)
    assert_allclose(found["u"][-1], x * y + x + 3, atol=1e-8)
    assert_allclose(found["v"][-1], 2)


def test_a_cell_stops_the_solve(device):
    text = 'kind = "stencil"\n[equations]\nu = "x + 10 * y"\n[[events]]\nwhen = "u > 100 + x"\nstop = true'
    found = rhodes.solve(rhodes.Model(text, grid=(3, 5), device=device), (0, 100))
    assert (found.status, list(found.events.site)) == (1, [14])
    assert found.t_final == pytest.approx(104.5 / 29.5)


def test_noise_is_white_in_space(device):
    text = 'kind = "stencil"\n[equations]\nu = "0"\n[noise]\nu = "3 * (x > 50)"'
    model = rhodes.Model(text, grid=rhodes.Grid((200, 200), spacing=0.5), device=device)
    u = rhodes.solve(model, (0, 1), method="euler", dt=0.25)["u"][-1]
    assert not u[:, :100].any()
    assert u[:, 100:].var() == pytest.approx(9 / 0.25, rel=0.04)


@pytest.mark.parametrize("slope", ["dy(u)", "y", "upwind(u, 1, 1)"])
def test_an_absent_axis_is_refused(slope):
    with pytest.raises(rhodes.InputError, match="1D does not have"):
        rhodes.Model(f'kind = "stencil"\n[equations]\nu = "{slope}"', grid=10)


def test_cells_outside_the_mask_have_no_events(device):
    text = 'kind = "stencil"\nequations.u = "1"\n[[events]]\nwhen = "u < t / 4"\nstop = true\n'
    text += '[[events]]\nwhen = "t > 5"\nset.u = "2 * u"'
    model = rhodes.Model(text, grid=rhodes.Grid(4, mask=[1, 0, 1, 1]), device=device)
    assert_allclose(rhodes.solve(model, (0, 6), 1).final, [13, 1, 13, 13])


def test_a_coating_does_not_close_a_wall():
    text = (
        'kind = "stencil"\ncell_parameters.k = "x < 0.1 ? 1 : 5"\nequations.u = "diffusion(k, u)"'
    )
    grid = rhodes.Grid(10, spacing=0.1, boundaries="dirichlet=1")
    assert rhodes.Model(text, grid=grid, device="cpu")(0, np.zeros(10))[0] == pytest.approx(200)


@pytest.mark.parametrize("method", ["euler", "heun", "rk4"])
@pytest.mark.parametrize("start", [0, 1e-9, 1])
def test_a_growing_state_with_an_auxiliary_field_takes_each_step_once(device, method, start):
    text = (
        f'kind = "stencil"\nauxiliary.a = "u"\nequations.u = "1 + 0.1*lap(a)"\ninitial.u = {start}'
    )
    model = rhodes.Model(text, grid=(9, 40), device=device)
    for end in (0.5, 3, 300):
        found = rhodes.solve(model, (0, end), method=method, dt=0.25)
        assert_allclose(found.final, start + end, rtol=1e-12)
