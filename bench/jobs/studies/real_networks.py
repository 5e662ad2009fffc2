"""Sweeps of the networks that power engineers and neuroscientists have."""

import os
from pathlib import Path

import numpy as np

from ..in_jax import adaptive, jitted
from ..in_rhodes import sweeping
from ..job import Array, Run, Runs, Side, size, uniform
from ..libraries import jax, jnp, rhodes

POWER_GRID = "graphs/out.opsahl-powergrid"


def power_grid() -> tuple[Array, Array]:
    """The two ends of each line, from a file in KONECT's format."""
    if "RHODES_TEST_DATA" not in os.environ:
        raise ValueError(f"RHODES_TEST_DATA must name a folder that holds KONECT's {POWER_GRID}")
    path = Path(os.environ["RHODES_TEST_DATA"], POWER_GRID)
    ends = np.loadtxt(path, np.int32, comments="%", usecols=(0, 1)) - 1
    return ends[:, 0], ends[:, 1]


def outages(side: Side) -> Runs:
    """Each member loses one line of a grid that is at rest."""
    first, second = power_grid()
    n, lines, end = max(first.max(), second.max()) + 1, len(first), 10.0
    lost = np.arange(lines)[:: size(1, 200)]
    x0 = np.stack([0.5 * uniform(1, n), np.zeros(n)])
    flow = np.sin(x0[0, second] - x0[0, first])
    power = np.bincount(second, flow, n) - np.bincount(first, flow, n)

    def f(x: Array, line: Array) -> Array:
        flow = jnp.where(jnp.arange(lines) == line, 0, jnp.sin(x[0, second] - x[0, first]))
        taken = jax.ops.segment_sum(flow, first, n) - jax.ops.segment_sum(flow, second, n)
        return jnp.stack([x[1], power - 0.1 * x[1] + taken])

    if side == "rhodes":
        graph = rhodes.Graph.from_edges(n, first, second, directed=False)
        model = rhodes.Model("swing", graph=graph, parameters={"power": power})
        over = {"weight": (lost[:, None] != np.arange(lines)).astype(float)}
        yield Run("rhodes", sweeping(model, x0, end, over=over, rtol=1e-6, atol=1e-9))
    else:
        yield Run("diffrax", jitted(jax.vmap(lambda line: adaptive(f, x0, line, end).ys), lost))


def connectomes(side: Side) -> Runs:
    """Kuramoto's model on a full graph, whose delays fall between the steps."""
    n, count, steps = 200, size(256, 16), size(1000, 100)
    dt, slots = 2.0**-6, 128
    weights = uniform(3, n, n) / n
    lags = 1 + 120 * uniform(4, n, n)
    x0 = 6 * uniform(1, n)
    omega = uniform(2, n)
    coupling = np.linspace(0, 4, count)
    targets, sources = np.indices((n, n))

    def solve(past: Array, weights: Array, lags: Array, omega: Array, coupling: Array) -> Array:
        whole = lags.astype(jnp.int32)

        def step(k: Array, carried: Array) -> Array:
            x, past = carried
            newer, older = (past[(k - whole - back) % slots, sources] for back in (0, 1))
            seen = newer + (lags - whole)[..., None] * (older - newer)
            pull = (weights[..., None] * jnp.sin(seen - x[:, None])).sum(1)
            x += dt * (omega[:, None] + coupling * pull)
            return x, past.at[(k + 1) % slots].set(x)

        return jax.lax.fori_loop(0, steps, step, (past[0], past))[0]

    if side == "rhodes":
        graph = rhodes.Graph.from_edges(n, sources.ravel(), targets.ravel(), weights.ravel())
        model = rhodes.Model(
            "kuramoto", graph=graph, delays=dt * lags.ravel(), parameters={"omega": omega}
        )
        over = {"coupling": coupling}
        yield Run("rhodes", sweeping(model, x0, dt * steps, over=over, method="euler", dt=dt))
    else:
        past = np.broadcast_to(x0[:, None], (slots, n, count))
        yield Run("JAX", jitted(solve, past, weights, lags, omega, coupling))
