"""Integrate-and-fire neurons, whose thresholds are tested at the end of each step."""

import numpy as np

from ..in_jax import jitted
from ..in_rhodes import graph_of, stepping, text
from ..job import Array, Run, Runs, Side, neighbours, size, uniform
from ..libraries import jax, jnp, rhodes

SPIKE = """
[[events]]
when = "v > 1"
check = "each step"
set = { v = "0", s = "s + 1" }"""


def neurons(side: Side) -> Runs:
    n, dt, steps = size(4000, 40), 0.005, 1000
    rows = neighbours(n, 40)
    drive = 1.2 + uniform(2, n)
    x0 = np.stack([uniform(1, n), np.zeros(n)])

    def solve(start: Array, rows: Array, drive: Array) -> Array:
        def step(_: Array, x: Array) -> Array:
            v = x[0] + dt * (drive - x[0] - 0.02 * x[1][rows].sum(0))
            s = x[1] * (1 - 5 * dt)
            return jnp.stack([jnp.where(v > 1, 0, v), s + (v > 1)])

        return jax.lax.fori_loop(0, steps, step, start, unroll=10)

    if side == "rhodes":
        source = text(
            "network",
            node_parameters={"drive": 0},
            edges={"heard": "weight * s_j"},
            equations={"v": "drive - v - 0.02 * heard", "s": "-5 * s"},
        )
        model = rhodes.Model(source + SPIKE, graph=graph_of(rows), parameters={"drive": drive})
        yield Run("rhodes", stepping(model, x0, dt, steps, "euler"))
    else:
        yield Run("JAX", jitted(solve, x0, rows, drive))
