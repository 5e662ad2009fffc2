"""Grids, walls and masks drawn at random, against NumPy's differences and Runge-Kutta steps."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal

DT, STEPS = 0.01, 3
NEAR = """
kind = "stencil"
parameters.g = 1
cell_parameters.k = 1
auxiliary.w = "lap(u) - g * v"
equations = { u = "diffusion(k, u) - 0.1 * lap(w) + sin(x)", v = "g * u - v + dx(v)" }
"""
FAR = """
kind = "stencil"
parameters.g = 1
equations = {{ u = "shift(u, {0}) - g * shift(v, {1})", v = "shift(v, -2) - shift(u, 1)" }}
"""
OFFSETS = [(2, -1, 1), (-1, 2, -2)]


class Box:
    """A wall is None if it is periodic, and else whether it fixes the value, and its number."""

    def __init__(self, axes, seed, has_mask):
        rng = self.rng = np.random.default_rng([axes, seed])
        cells = np.exp(rng.uniform(np.log(20), np.log(60_000)))
        shares = rng.dirichlet(np.ones(axes))
        self.shape = tuple(max(5, int(cells**share)) for share in shares)
        self.open = rng.random(self.shape) > (rng.choice([0.002, 0.3]) if has_mask else -1)
        self.walls, self.words = {}, []
        for axis, name in enumerate("xyz"[:axes]):
            is_periodic = rng.random() < 0.4
            for field in "uvw":
                for way, side in ((-1, "low"), (1, "high")):
                    self.draw(field, (axis, way), f"{name}-{side}", is_periodic)
        for field in "uvw" if has_mask else "":
            self.draw(field, "obstacle", "obstacle", False)

    def draw(self, field, place, side, is_periodic):
        fixes = self.rng.random() < 0.4
        value = self.rng.choice([0, 0.5]) if fixes or side != "obstacle" else 0
        self.walls[field, place] = None if is_periodic else (fixes, value)
        words = "periodic" if is_periodic else f"{'dirichlet' if fixes else 'neumann'}={value}"
        self.words.append(f"{field}:{side}:{words}")

    def grid(self, fields):
        words = [each for each in self.words if each[0] in fields]
        return rhodes.Grid(self.shape, boundaries=words, mask=self.mask())

    def mask(self):
        return self.open if ("u", "obstacle") in self.walls else None

    def ghost(self, field, place, image, layer):
        fixes, value = self.walls[field, place]
        return 2 * value - image if fixes else image + (2 * layer + 1) * value

    def shift(self, field, u, axis, by):
        """Past the sides alone."""
        way = int(np.sign(by))
        moved = np.roll(u, -by, -1 - axis)
        if by != 0 and self.walls[field, (axis, way)] is not None:
            lines, ends = (np.moveaxis(each, -1 - axis, 0)[::-way] for each in (u, moved))
            for layer in range(abs(by)):
                ends[abs(by) - 1 - layer] = self.ghost(field, (axis, way), lines[layer], layer)
        return moved

    def past_side(self, axis, way):
        past = np.zeros(self.shape, bool)
        np.moveaxis(past, -1 - axis, 0)[::-way][0] = self.walls["u", (axis, way)] is not None
        return past

    def beside(self, field, u, axis, way):
        moved = self.shift(field, u, axis, way)
        if self.mask() is None:
            return moved
        is_solid = ~np.roll(self.open, -way, -1 - axis) & ~self.past_side(axis, way)
        return np.where(is_solid, self.ghost(field, "obstacle", u, 0), moved)

    def faces(self):
        return [(axis, way) for axis in range(len(self.shape)) for way in (-1, 1)]

    def laplacian(self, field, u):
        return sum(self.beside(field, u, *face) - u for face in self.faces())

    def layers(self):
        """A material that is level beside each wall, so that all ways to continue it agree."""
        k = 1 + self.rng.random(self.shape)
        for axis in range(k.ndim):
            lines = np.moveaxis(k, axis, 0)
            lines[:2], lines[-2:] = lines[2], lines[-3]
        return k

    def diffusion(self, k, u):
        total = 0
        for axis, way in self.faces():
            is_wall = ~np.roll(self.open, -way, -1 - axis) | self.past_side(axis, way)
            other = np.where(is_wall, k, np.roll(k, -way, -1 - axis))
            total += 2 / (1 / k + 1 / other) * (self.beside("u", u, axis, way) - u)
        return total


def by_rk4(f, x):
    for _ in range(STEPS):
        first = f(x)
        second = f(x + DT / 2 * first)
        third = f(x + DT / 2 * second)
        x = x + DT / 6 * (first + 2 * second + 2 * third + f(x + DT * third))
    return x.ravel()


def check(text, box, fields, f, device, **parameters):
    start = box.rng.random((2, *box.shape))
    steps = {"t_span": (0, DT * STEPS), "y0": start}

    def model(**more):
        grid = box.grid(fields)
        return rhodes.Model(text, grid=grid, parameters=parameters, device=device, **more)

    alone, shared = model(threads=1), model(threads=3)
    assert_allclose(alone(0, start), f(start, 1), rtol=0, atol=1e-12)
    found = rhodes.solve(alone, **steps, method="rk4", dt=DT).final
    assert_allclose(found, by_rk4(lambda x: f(x, 1), start), rtol=0, atol=1e-12)
    assert_array_equal(rhodes.solve(shared, **steps, method="rk4", dt=DT).final, found)

    adaptive = rhodes.solve(alone, **steps, rtol=1e-6).final
    assert_allclose(adaptive, found, atol=2e-4)
    assert_array_equal(rhodes.solve(shared, **steps, rtol=1e-6).final, adaptive)

    swept = rhodes.sweep(shared, **steps, method="rk4", dt=DT, over={"g": [3, 1, 2]}).final
    assert_allclose(swept[1], found, rtol=0, atol=1e-12)
    assert_allclose(swept[2], by_rk4(lambda x: f(x, 2), start), rtol=0, atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_a_pass_and_a_material_among_obstacles(device, axes, seed):
    box = Box(axes, seed, has_mask=seed % 3 != 0)
    k, x = box.layers(), np.arange(box.shape[-1]) + 0.5

    def f(state, g):
        u, v = state
        w = box.laplacian("u", u) - g * v
        slope = (box.beside("v", v, 0, 1) - box.beside("v", v, 0, -1)) / 2
        du = box.diffusion(k, u) - 0.1 * box.laplacian("w", w) + np.sin(x)
        return box.open * np.stack([du, g * u - v + slope])

    check(NEAR, box, "uvw", f, device, k=k)


@pytest.mark.parametrize("seed", range(10, 18))
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_far_reads_past_corners(device, axes, seed):
    box = Box(axes, seed, has_mask=False)

    def at(field, u, offset):
        for axis, by in enumerate(offset[:axes]):
            u = box.shift(field, u, axis, by)
        return u

    def f(state, g):
        u, v = state
        du = at("u", u, OFFSETS[0]) - g * at("v", v, OFFSETS[1])
        return np.stack([du, at("v", v, [-2]) - at("u", u, [1])])

    text = FAR.format(*(", ".join(map(str, each[:axes])) for each in OFFSETS))
    check(text, box, "uv", f, device)


def test_one_field_spreads_among_forty(device):
    rates = np.linspace(1, 2, 40)
    text = 'kind = "stencil"\n[equations]\nv = "lap(v) - g39"\n'
    text += "".join(f'g{n} = "{rate} * (v - g{n})"\n' for n, rate in enumerate(rates))
    start = np.random.default_rng(1).random((41, 37, 45))

    def f(x):
        around = sum(np.roll(x[0], way, axis) for way in (-1, 1) for axis in (0, 1))
        return np.stack([around - 4 * x[0] - x[40], *(rates[:, None, None] * (x[0] - x[1:]))])

    model = rhodes.Model(text, grid=start.shape[1:], device=device)
    found = rhodes.solve(model, (0, DT * STEPS), start, "rk4", dt=DT)
    assert_allclose(found.final, by_rk4(f, start), rtol=0, atol=1e-13)
    text += "".join(f'more{n} = "0"\n' for n in range(88))
    with pytest.raises(rhodes.InputError, match="only 128 equations"):
        rhodes.Model(text, grid=8, device=device)


def test_a_coefficient_need_not_be_finite_in_an_obstacle(device):
    inside = np.arange(40) % 9 != 4
    u = np.random.default_rng(2).random(40)
    text = 'kind = "stencil"\ncell_parameters.r = 1\nequations.u = "diffusion(sqrt(r), u)"'
    slopes = [
        rhodes.Model(
            text,
            grid=rhodes.Grid(40, mask=inside),
            parameters={"r": np.where(inside, 4, other)},
            device=device,
        )(0, u)
        for other in (4, -1)
    ]
    flows = (2 * np.roll(inside, way) * (np.roll(u, way) - u) for way in (-1, 1))
    assert_allclose(np.reshape(slopes, (2, 40)), [inside * sum(flows)] * 2, rtol=0, atol=1e-14)
