"""Studies of one grid."""

import numpy as np

from ..in_jax import adaptive, barrier, jitted, laplacian, loop
from ..in_rhodes import solving, stepping, text
from ..job import Array, Run, Runs, Side, blobs, size, uniform
from ..libraries import jnp, rhodes

GRAY_SCOTT = text(
    "stencil",
    parameters={"feed": 0.04, "kill": 0.06},
    equations={
        "u": "0.16 * lap(u) - u * v^2 + feed * (1 - u)",
        "v": "0.08 * lap(v) + u * v^2 - (feed + kill) * v",
    },
)
WAVE = text("stencil", cell_parameters={"c": 1}, equations={"u": "v", "v": "c^2 * lap(u)"})


def gray_scott(x: Array, rates: Array) -> Array:
    u, v = x
    feed, kill = rates
    du = 0.16 * laplacian(u) - u * v * v + feed * (1 - u)
    dv = 0.08 * laplacian(v) + u * v * v - (feed + kill) * v
    return jnp.stack([du, dv])


def gray_scott_start(n: int) -> Array:
    return np.stack([1 - 0.5 * blobs(n), 0.25 * blobs(n)])


def default_method(side: Side) -> Runs:
    n = size(2048, 64)
    x0 = gray_scott_start(n)
    if side == "rhodes":
        yield Run("rhodes", solving(rhodes.Model(GRAY_SCOTT, grid=(n, n)), x0, 500))
    else:
        yield Run("diffrax", jitted(lambda x: adaptive(gray_scott, x, (0.04, 0.06), 500.0).ys, x0))


def masked(side: Side) -> Runs:
    """Barkley's model, on a disc with a hole."""
    n = size(2048, 64)
    y, x = (np.indices((n, n)) + 0.5) / n - 0.5
    mask = (x * x + y * y < 0.24) & ((x - 0.1) ** 2 + y * y > 0.01)
    x0 = np.stack([blobs(n), 0.3 * np.roll(blobs(n), 5, 1)])

    def f(x: Array, inside: Array) -> Array:
        u, v = x
        flow = sum(
            jnp.where(jnp.roll(inside, shift, axis), jnp.roll(u, shift, axis) - u, 0)
            for axis in (0, 1)
            for shift in (1, -1)
        )
        du = 4 * flow + 50 * u * (1 - u) * (u - (v + 0.06) / 0.75)
        return jnp.where(inside, jnp.stack([du, u - v]), 0)

    if side == "rhodes":
        equations = {"u": "4 * lap(u) + 50 * u * (1 - u) * (u - (v + 0.06) / 0.75)", "v": "u - v"}
        grid = rhodes.Grid((n, n), mask=mask)
        model = rhodes.Model(text("stencil", equations=equations), grid=grid)
        yield Run("rhodes", stepping(model, x0, 0.01, 200))
    else:
        yield Run("JAX", loop(f, x0, mask, 0.01, 200))


def passes(side: Side) -> Runs:
    """The Cahn-Hilliard equation."""
    n = size(2048, 64)
    x0 = uniform(1, n, n) - 0.5

    def f(c: Array, _: object) -> Array:
        return laplacian(barrier(c**3 - c - laplacian(c)))

    if side == "rhodes":
        source = text("stencil", auxiliary={"mu": "c^3 - c - lap(c)"}, equations={"c": "lap(mu)"})
        yield Run("rhodes", stepping(rhodes.Model(source, grid=(n, n)), x0, 0.02, 200))
    else:
        yield Run("JAX", loop(f, x0, (), 0.02, 200))


def eight_fields(side: Side) -> Runs:
    """Species that compete in a cycle."""
    n = size(1024, 32)
    x0 = uniform(1, 8, n, n) / 4

    def f(u: Array, _: object) -> Array:
        diffusion = 0.1 * laplacian(u)
        return diffusion + u * (1 - u.sum(0) - 2 * jnp.roll(u, -1, 0) + jnp.roll(u, 1, 0))

    if side == "rhodes":
        equations = {
            f"u{k}": f"0.1 * lap(u{k}) + u{k} * (1 - all - 2 * u{(k + 1) % 8} + u{(k - 1) % 8})"
            for k in range(8)
        }
        source = text("stencil", definitions={"all": " + ".join(equations)}, equations=equations)
        yield Run("rhodes", stepping(rhodes.Model(source, grid=(n, n)), x0, 0.1, 200))
    else:
        yield Run("JAX", loop(f, x0, (), 0.1, 200))


def wave(side: Side) -> Runs:
    """In 3D, to fourth order, with a speed for each cell."""
    n = size(256, 16)
    x0 = np.stack([uniform(1, n, n, n), np.zeros((n, n, n))])
    speed = 1 + uniform(2, n, n, n) / 2
    weights = {1: 4 / 3, -1: 4 / 3, 2: -1 / 12, -2: -1 / 12}

    def f(x: Array, c: Array) -> Array:
        sides = (w * jnp.roll(x[0], s, axis) for axis in range(3) for s, w in weights.items())
        return jnp.stack([x[1], c * c * (sum(sides) - 7.5 * x[0])])

    if side == "rhodes":
        model = rhodes.Model("order = 4\n" + WAVE, grid=(n, n, n), parameters={"c": speed})
        yield Run("rhodes", stepping(model, x0, 0.1, 100))
    else:
        yield Run("JAX", loop(f, x0, speed, 0.1, 100))
