"""What crosses a face or a wall, against steady states and balances in closed form."""

import math

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose

HOT_TO_COLD = ["x-low:dirichlet=1", "x-high:dirichlet=0"]


def rod(text, cells, boundaries, device, **more):
    grid = rhodes.Grid(cells, spacing=1 / cells, boundaries=boundaries, **more)
    return rhodes.Model(f'kind = "stencil"\n{text}', grid=grid, device=device)


def steady(model):
    return rhodes.solve(model, (0, 1e5), 0.0, "rosenbrock").final


@pytest.mark.parametrize(
    "text",
    [
        'cell_parameters.k = "where(FROM < x < FROM + 0.1, 0.001, 1)"',
        'definitions.k = "where(FROM < x < FROM + 0.1, 0.001, 1)"',
        'auxiliary.k = "where(FROM < x < FROM + 0.1, 0.001, 1)"',
        'definitions.k = "where(FROM < x < FROM + 0.1, 0.001, 1) * (1 + 1e-9 * u)"',
    ],
)
@pytest.mark.parametrize("start", ["0.4", "0"])
def test_a_thin_insulating_layer(device, text, start):
    wall = rod(
        text.replace("FROM", start) + '\nequations.u = "diffusion(k, u)"', 10, HOT_TO_COLD, device
    )
    assert_allclose(20 * steady(wall)[-1], 1 / 100.9, 1e-5)


@pytest.mark.parametrize("order", [2, 4])
def test_layers_drawn_at_random_add_their_resistances(device, order):
    text = f'order = {order}\ncell_parameters.k = 1\nequations.u = "diffusion(k, u)"'
    wall = rod(text, 40, HOT_TO_COLD, device)
    rng = np.random.default_rng(1)
    for _ in range(5):
        k = np.concatenate([np.ones(10), 10 ** rng.uniform(-3, 3, 20), np.ones(10)])
        wall.set(k=k)
        assert_allclose(80 * steady(wall)[-1], 1 / np.mean(1 / k), 1e-5 if order == 2 else 1e-2)


def test_what_lies_in_an_obstacle_does_not_count(device):
    text = 'cell_parameters.k = "where(x < 0.8, 2, 0)"\nequations.u = "diffusion(k, u)"'
    walls = ["neumann=0", "obstacle:neumann=3"]
    model = rod(text, 10, walls, device, mask=np.arange(10) < 8)
    assert_allclose(model(0, np.zeros(10)).mean(), 6)


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize(
    "text",
    [
        'equations.u = "lap(u^2)"',
        'equations.u = "diffusion(2 * u, u)"',
        'equations.u = "2 * diffusion(u, u)"',
        'auxiliary.w = "u * abs(u)"\nequations.u = "lap(w)"',
    ],
)
def test_diffusion_that_vanishes_at_a_wall(device, text, order):
    model = rod(f"order = {order}\n{text}", 100, HOT_TO_COLD, device)
    found = rhodes.solve(model, (0, 5), 0.5, "rkc").final
    assert_allclose(found[50], math.sqrt(0.495), 1e-4 if order == 2 else 1e-2)


@pytest.mark.parametrize("shape", [(60,), (30, 40), (700, 900), (12, 14, 16)], ids=str)
@pytest.mark.parametrize("slope", ["k * lap(u^2)", "diffusion(k, u)", "diffusion(k * u, u)"])
def test_walls_are_the_same_on_each_path(device, shape, slope):
    text = f'kind = "stencil"\ncell_parameters.k = 1\nequations.u = "{slope}"'
    grid = rhodes.Grid(shape, boundaries=["dirichlet=0", "x-low:robin=9,1,2"])
    k, start = np.random.default_rng(0).uniform(0.1, 1, (2, *shape))
    model = rhodes.Model(text, grid=grid, parameters={"k": k}, device=device)
    expected = start
    for _ in range(4):
        expected = expected + model(0, expected) / 64
    found = rhodes.solve(model, (0, 1 / 16), start, "euler", dt=1 / 64)
    fits_registers = len(shape) < 3 or "k * u" not in slope
    assert found.path == "resident" or device == "cpu" or not fits_registers
    assert_allclose(found.final, expected.ravel(), 1e-12)


@pytest.mark.parametrize("coefficient", ["2 * u", "2 * u * (1 + 0 * x)"])
def test_a_front_advances_into_a_dry_medium(device, coefficient):
    # Barenblatt's solution of u' = (u^2)''.
    def exact(t):
        return np.maximum(0, 0.01 - (x - 0.5) ** 2 / (12 * t ** (2 / 3))) / t ** (1 / 3)

    model = rod(f'equations.u = "diffusion({coefficient}, u)"', 400, "neumann=0", device)
    [x] = model.grid.coordinates()
    assert_allclose(rhodes.solve(model, (0.05, 1), exact(0.05), "rkc").final, exact(1), atol=2e-4)


FLUX = 'auxiliary.J = "(1 + u) * dx(u)"\nequations.u = "dx(J)"'


def test_an_insulated_flux_is_zero_at_the_wall(device):
    start = 1 + np.exp(-100 * np.linspace(0.005, 0.995, 100) ** 2)
    inside = np.arange(100) < 10
    for more, kept in [({}, slice(None)), ({"mask": inside}, inside)]:
        found = rhodes.solve(rod(FLUX, 100, "neumann=0", device, **more), (0, 1), start, "rkc")
        assert_allclose(found.final[kept].sum(), start[kept].sum(), 1e-10)


@pytest.mark.parametrize(
    ("text", "wall"),
    [
        (FLUX, "neumann=1"),
        (FLUX, "dirichlet=0"),
        ('auxiliary.J = "lap(u)"\nequations.u = "-lap(J)"', "dirichlet=1"),
    ],
)
def test_an_auxiliary_field_whose_wall_does_not_follow_needs_its_own(text, wall):
    with pytest.raises(rhodes.InputError, match="'J' at x-low"):
        rod(text, 20, wall, "cpu")
    rod(text, 20, [wall, "J:neumann=0"], "cpu")


def test_a_slope_between_fixed_values_is_kept(device):
    model = rod('auxiliary.q = "dx(u)"\nequations.u = "dx(q)"', 20, HOT_TO_COLD, device)
    assert_allclose(model(0, 1 - model.grid.coordinates()[0]), 0, atol=1e-12)


def area_of(shape, spacing, is_inside, wall, device):
    """From the heat that a flux of 1 brings."""
    at = rhodes.Grid(shape, spacing=spacing, origin=-1.1).coordinates()
    inside = np.broadcast_to(is_inside(*at), shape)
    grid = rhodes.Grid(shape, spacing=spacing, mask=inside, boundaries=f"obstacle:{wall}")
    slope = rhodes.Model("heat", grid=grid, device=device)(0, np.zeros(shape))
    return slope[inside].sum() * np.prod(np.broadcast_to(spacing, len(shape)))


@pytest.mark.parametrize("wall", ["neumann=1", "robin=0.1,1,1"])
def test_a_flux_into_a_curved_wall_has_its_true_area(device, wall):
    def disc(x, y):
        return x * x + y * y < 1

    h = 2.2 / 256
    assert_allclose(area_of((256, 256), h, disc, wall, device), 2 * math.pi, 3e-3)
    assert_allclose(area_of((128, 256), (2 * h, h), disc, wall, device), 2 * math.pi, 5e-3)
    ball = area_of((64,) * 3, 4 * h, lambda x, y, z: x * x + y * y + z * z < 1, wall, device)
    assert_allclose(ball, 4 * math.pi, 1e-2)
    for angle in [0.02, 0.3, 0.59, math.pi / 4]:

        def square(x, y, c=math.cos(angle), s=math.sin(angle)):  # noqa: B008
            return (abs(c * x + s * y) < 0.7) & (abs(c * y - s * x) < 0.7)

        assert_allclose(area_of((512, 512), h / 2, square, wall, device), 5.6, 1e-2)


def test_a_wall_that_follows_the_grid_has_all_its_faces(device):
    def boxes(x, y):
        return ~((abs(x) < 0.5) & (abs(y) < 0.2) | (abs(x - 0.85) < 0.01) & (abs(y) < 0.6))

    assert_allclose(area_of((22, 22), 0.1, boxes, "neumann=1", device), 2.8 + 2.6, 1e-12)


def test_what_would_leak_is_refused():
    grid = rhodes.Grid((9, 9), mask=np.eye(9) == 0)
    with pytest.raises(rhodes.InputError, match="would leak"):
        rhodes.Model('kind = "stencil"\nequations.u = "-biharmonic(u)"', grid=grid)
    text = 'kind = "stencil"\ncell_parameters.k = "x"\nequations = { u = "diffusion(k, u)", v = "lap(v)" }'
    with pytest.raises(rhodes.InputError, match="periodic for only some"):
        rhodes.Model(text, grid=rhodes.Grid(9, boundaries=["u:periodic", "v:neumann=0"]))
