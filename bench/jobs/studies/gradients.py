"""Gradients through a solve. The check is of the gradient. The solve alone is timed too."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from results.rows import SOLVE_ALONE

from ..in_jax import Function, adaptive, jitted, laplacian, rk4
from ..in_rhodes import arrays, graph_of, stepping, sweeping, text
from ..job import Array, Call, Run, Runs, Side, blobs, neighbours, size, uniform
from ..libraries import diffrax, jax, jnp, rhodes
from .grids import WAVE


def gradient(model: rhodes.Model, x0: Array, end: float, wrt: list[str], **options: Any) -> Call:
    differentiate = getattr(rhodes, "gradient", None)
    if differentiate is None:
        raise NotImplementedError("Rhodes has no gradients")
    start = arrays().asarray(x0)

    def call() -> Array:
        found = differentiate(model, (0, end), start, wrt=wrt, **options)
        return arrays().stack([found[name] for name in wrt])

    return call


def through_rk4(
    f: Callable[[Array, Array, Any], Array],
    x0: Array,
    wrt: Array,
    data: object,
    dt: float,
    steps: int,
    loss: Function,
) -> Runs:
    """f(x, wrt, data), with every stage kept for the backward pass, and with each step repeated."""

    def total(wrt: Array, start: Array, data: Array, *, remat: bool) -> Array:
        def step(x: Array, _: None) -> tuple[Array, None]:
            return rk4(lambda y: f(y, wrt, data), x, dt), None

        body = jax.checkpoint(step) if remat else step
        return loss(jax.lax.scan(body, start, length=steps, unroll=5)[0])

    for who, remat in (("JAX", False), ("JAX with remat", True)):
        yield Run(who, jitted(jax.grad(partial(total, remat=remat)), wrt, x0, data))


def network(side: Side, n: int, steps: int) -> Runs:
    """Of the sum of cos(x) at the end, by every edge's weight."""
    dt = 0.01
    rows = neighbours(n, 3)
    x0 = 6 * uniform(1, n)
    omega = uniform(2, n)

    def f(x: Array, weights: Array, data: Array) -> Array:
        rows, omega = data
        return omega + (weights * jnp.sin(x[rows] - x)).sum(0)

    if side == "rhodes":
        model = rhodes.Model("kuramoto", graph=graph_of(rows), parameters={"omega": omega})
        yield Run(SOLVE_ALONE, stepping(model, x0, dt, steps))
        call = gradient(model, x0, dt * steps, ["weight"], loss="cos(x)", method="rk4", dt=dt)
        yield Run("rhodes", call)
    else:
        weights = np.ones((3, n))
        yield from through_rk4(f, x0, weights, (rows, omega), dt, steps, lambda x: jnp.cos(x).sum())


def small_network(side: Side) -> Runs:
    return network(side, size(1000, 20), size(1000, 20))


def large_network(side: Side) -> Runs:
    return network(side, size(100_000, 40), size(500, 20))


def wave(side: Side) -> Runs:
    """Of the sum of u squared at the end, by every cell's speed."""
    n, dt, steps = size(1024, 16), 0.2, size(300, 20)
    x0 = np.stack([blobs(n), np.zeros((n, n))])
    speed = 1 + uniform(2, n, n) / 2

    def f(x: Array, c: Array, _: object) -> Array:
        return jnp.stack([x[1], c * c * laplacian(x[0])])

    if side == "rhodes":
        model = rhodes.Model(WAVE, grid=(n, n), parameters={"c": speed})
        yield Run(SOLVE_ALONE, stepping(model, x0, dt, steps))
        yield Run("rhodes", gradient(model, x0, dt * steps, ["c"], loss="u^2", method="rk4", dt=dt))
    else:
        yield from through_rk4(f, x0, speed, (), dt, steps, lambda x: (x[0] ** 2).sum())


def sweep(side: Side) -> Runs:
    """Of each member's sum of (x - 1) squared over 21 saves, by Lotka and Volterra's four rates."""
    rates = np.array([1.5, 1, 3, 1]) * (0.8 + 0.4 * uniform(1, size(65536, 4), 4))
    times = np.linspace(0, 10, 21)
    x0 = np.ones(2)

    def f(x: Array, p: Array) -> Array:
        return jnp.stack([p[0] * x[0] - p[1] * x[0] * x[1], p[3] * x[0] * x[1] - p[2] * x[1]])

    def total(p: Array, *, adjoint: object) -> Array:
        found = adaptive(f, x0, p, 10.0, 1e-8, 1e-8, times=times, adjoint=adjoint, max_steps=512)
        return ((found.ys - 1) ** 2).sum()

    if side == "rhodes":
        over = dict(zip("abcd", rates.T, strict=True))
        equations = {"x": "a * x - b * x * y", "y": "d * x * y - c * y"}
        model = rhodes.Model(text("ode", parameters=dict.fromkeys(over, 1), equations=equations))
        options = {"over": over, "paired": True, "rtol": 1e-8, "atol": 1e-8}
        yield Run(SOLVE_ALONE, sweeping(model, x0, 10, method="dopri5", **options))
        loss = "(x - 1)^2 + (y - 1)^2"
        yield Run("rhodes", gradient(model, x0, 10, list(over), loss=loss, t_eval=times, **options))
    else:
        reverse = partial(total, adjoint=diffrax.RecursiveCheckpointAdjoint(checkpoints=512))
        forward = partial(total, adjoint=diffrax.ForwardMode())
        yield Run("diffrax reverse", jitted(jax.vmap(jax.grad(reverse)), rates))
        yield Run("diffrax forward", jitted(jax.vmap(jax.jacfwd(forward)), rates))
