"""Studies that sweep a parameter."""

import numpy as np

from ..in_jax import adaptive, jitted, loop, lorenz
from ..in_rhodes import arrays, graph_of, sweeping, text
from ..job import Array, Run, Runs, Side, neighbours, size, uniform
from ..libraries import jax, jnp, rhodes
from .grids import GRAY_SCOTT, gray_scott, gray_scott_start


def grids(side: Side) -> Runs:
    n, count, steps = size(64, 16), size(32, 2), size(500, 50)
    x0 = gray_scott_start(n)
    feed = np.linspace(0.02, 0.06, count)
    kill = np.linspace(0.05, 0.065, count)
    if side == "rhodes":
        model = rhodes.Model(GRAY_SCOTT, grid=(n, n))
        over = {"feed": feed, "kill": kill}
        yield Run("rhodes", sweeping(model, x0, steps, over=over, method="rk4", dt=1))
    else:
        rates = tuple(rate.reshape(-1, 1, 1) for rate in np.meshgrid(feed, kill, indexing="ij"))
        yield Run("JAX", loop(gray_scott, np.repeat(x0[:, None], count**2, 1), rates, 1.0, steps))


def power_grids(side: Side) -> Runs:
    """The swing equation."""
    n, count = size(5000, 100), size(512, 4)
    rows = neighbours(n, 3)
    power = 2 * uniform(2, n) - 1
    x0 = np.stack([uniform(1, n), np.zeros(n)])
    coupling = np.linspace(1, 8, count)

    def f(x: Array, data: Array) -> Array:
        rows, power, coupling = data
        return jnp.stack(
            [x[1], power[:, None] - 0.1 * x[1] + coupling * jnp.sin(x[0][rows] - x[0]).sum(0)]
        )

    if side == "rhodes":
        source = text(
            "network",
            parameters={"K": 1},
            node_parameters={"power": 0},
            edges={"flow": "weight * sin(a_j - a_i)"},
            equations={"a": "w", "w": "power - 0.1 * w + K * flow"},
        )
        model = rhodes.Model(source, graph=graph_of(rows), parameters={"power": power})
        yield Run("rhodes", sweeping(model, x0, 5, over={"K": coupling}, method="rk4", dt=0.01))
    else:
        starts = np.repeat(x0[..., None], count, 2)
        yield Run("JAX", loop(f, starts, (rows, power, coupling), 0.01, 500))


def dense_networks(side: Side) -> Runs:
    """Firing rates, with random weights."""
    n, count = size(400, 20), size(1024, 4)
    weights = (uniform(3, n, n) - 0.5) * (12 / n) ** 0.5
    x0 = uniform(1, n)
    gain = np.linspace(0.5, 2, count)

    def f(x: Array, data: Array) -> Array:
        weights, gain = data
        return gain * (weights @ jnp.tanh(x)) - x

    if side == "rhodes":
        source = text(
            "network",
            parameters={"gain": 1},
            edges={"drive": "weight * tanh(x_j)"},
            equations={"x": "gain * drive - x"},
        )
        model = rhodes.Model(source, graph=weights)
        yield Run("rhodes", sweeping(model, x0, 10, over={"gain": gain}, method="rk4", dt=0.05))
    else:
        yield Run("JAX", loop(f, np.repeat(x0[:, None], count, 1), (weights, gain), 0.05, 200))


def delayed_networks(side: Side) -> Runs:
    """Kuramoto's model. Each delay is a whole number of steps, so the peer need not interpolate."""
    n, degree, count, steps = size(400, 20), size(40, 4), size(256, 4), size(1000, 300)
    dt, slots = 2.0**-6, 256
    rows = neighbours(n, degree)
    lags = (1 + 199 * uniform(4, degree, n)).astype(np.int32)
    x0 = 6 * uniform(1, n)
    omega = uniform(2, n)
    coupling = np.linspace(0, 0.1, count)

    def solve(past: Array, rows: Array, lags: Array, omega: Array, coupling: Array) -> Array:
        def step(k: Array, carried: Array) -> Array:
            x, past = carried
            x += dt * (
                omega[:, None] + coupling * jnp.sin(past[(k - lags) % slots, rows] - x).sum(0)
            )
            return x, past.at[(k + 1) % slots].set(x)

        return jax.lax.fori_loop(0, steps, step, (past[0], past), unroll=5)[0]

    if side == "rhodes":
        model = rhodes.Model(
            "kuramoto", graph=graph_of(rows), delays=dt * lags.ravel(), parameters={"omega": omega}
        )
        over = {"coupling": coupling}
        yield Run("rhodes", sweeping(model, x0, dt * steps, over=over, method="euler", dt=dt))
    else:
        past = np.broadcast_to(x0[:, None], (slots, n, count))
        yield Run("JAX", jitted(solve, past, rows, lags, omega, coupling))


def lorenz_96(side: Side) -> Runs:
    n = 40
    x0 = 4 * uniform(1, n)
    forcing = np.linspace(4, 8, size(65536, 4))

    def f(x: Array, force: Array) -> Array:
        return (jnp.roll(x, -1) - jnp.roll(x, 2)) * jnp.roll(x, 1) - x + force

    if side == "rhodes":
        equations = {
            f"x{k}": f"(x{(k + 1) % n} - x{(k - 2) % n}) * x{(k - 1) % n} - x{k} + F"
            for k in range(n)
        }
        model = rhodes.Model(text("ode", parameters={"F": 8}, equations=equations))
        yield Run("rhodes", sweeping(model, x0, 2, over={"F": forcing}, method="dopri5"))
    else:
        solve = jax.vmap(lambda force: adaptive(f, x0, force, 2.0).ys)
        yield Run("diffrax", jitted(solve, forcing))


def saves(side: Side) -> Runs:
    """The time includes leaving every save on the GPU."""
    rho = np.linspace(0, 21, size(65536, 4))
    times = np.linspace(0, 2, 201)
    x0 = np.array([1.0, 0, 0])
    if side == "rhodes":
        model = rhodes.Model("lorenz")
        sweep = sweeping(model, x0, 2, over={"rho": rho}, method="dopri5", t_eval=times)
        yield Run("rhodes", lambda: arrays().asarray(sweep().states))
    else:
        solve = jax.vmap(lambda rho: adaptive(lorenz, x0, rho, 2.0, times=times).ys)
        yield Run("diffrax", jitted(solve, rho))
