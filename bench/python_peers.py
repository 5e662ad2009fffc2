"""The workloads in JAX, diffrax, PyTorch and torchdiffeq, on a GPU if there is one.

Usage: python_peers.py [WORKLOAD...]. It prints JSON of the form that rhodes_peers writes.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import diffrax
import jax
import jax.numpy as jnp
import numpy as np
import torch
import torchdiffeq
from inputs import frequencies, phases, three_neighbours, uniform
from jax import Array
from jax.lax import optimization_barrier
from jax.typing import ArrayLike

# PyTorch needs a share of the GPU.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax.config.update("jax_enable_x64", True)

Data = tuple[ArrayLike, ...]
Slope = Callable[[Array, Data], Array]
Step = Callable[[Callable[[Array], Array], Array, float], Array]
DT = 0.01
MEMBERS = 10_000
POINTS = np.arange(100) / 100
NORMALISER = len(POINTS) / 2 * float(np.log(2 * np.pi))


@dataclass
class Peer:
    who: str
    run: Callable[
        [], tuple[Array | torch.Tensor, int]
    ]  # Gives the result, and what to divide the time by.


def euler(f: Callable[[Array], Array], x: Array, dt: float) -> Array:
    return optimization_barrier(x + dt * f(x))


def rk4(f: Callable[[Array], Array], x: Array, dt: float) -> Array:
    """The barriers stop XLA from computing each stage again inside the next one's stencil."""
    k1 = f(optimization_barrier(x))
    k2 = f(optimization_barrier(x + dt / 2 * k1))
    k3 = f(optimization_barrier(x + dt / 2 * k2))
    return x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + f(optimization_barrier(x + dt * k3)))


def loop(
    f: Slope,
    start: ArrayLike,
    data: Data,
    steps: int,
    dt: float = DT,
    step: Step = rk4,
    who: str = "JAX",
) -> Peer:
    def solve(x: Array, data: Data) -> Array:
        return jax.lax.fori_loop(
            0, steps, lambda _, y: step(lambda z: f(z, data), y, dt), x, unroll=10
        )

    jitted, on_device = jax.jit(solve), jax.device_put((start, data))
    return Peer(who, lambda: (jitted(*on_device), steps))


def dopri5(f: Slope, start: Array, data: Data, end: float) -> tuple[Array, Array]:
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(lambda _, y, data: f(y, data)),
        diffrax.Dopri5(),
        t0=0.0,
        t1=end,
        dt0=DT,
        y0=start,
        args=data,
        stepsize_controller=diffrax.PIDController(rtol=1e-8, atol=1e-8),
        max_steps=100_000,
    )
    return solution.ys[0], solution.stats["num_steps"]


def for_torch(values: ArrayLike) -> torch.Tensor:
    return torch.from_dlpack(jnp.asarray(values))


def kuramoto(x: Array, data: Data) -> Array:
    neighbours, omega = data
    return omega + jnp.sin(x[neighbours] - x).sum(0)


def network(nodes: int, steps: int) -> Iterator[Peer]:
    data = three_neighbours(nodes), frequencies(nodes)
    yield loop(kuramoto, phases(nodes), data, steps)

    start, neighbours, omega, times = map(
        for_torch, (phases(nodes), *data, np.array([0, DT * steps]))
    )

    def slope(_: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        return omega + torch.sin(x[neighbours] - x).sum(0)

    solve = partial(torchdiffeq.odeint, method="rk4", options={"step_size": DT})
    yield Peer("torchdiffeq", lambda: (solve(slope, start, times)[-1], steps))


def adaptive_network(nodes: int) -> Iterator[Peer]:
    solve = jax.jit(lambda x, data: dopri5(kuramoto, x, data, 10.0))
    on_device = jax.device_put((phases(nodes), (three_neighbours(nodes), frequencies(nodes))))
    yield Peer("diffrax", lambda: solve(*on_device))


def network_sweep(nodes: int = 1000, members: int = 1024) -> Iterator[Peer]:
    def plain(x: Array, data: Data) -> Array:
        neighbours, omega, coupling = data
        return omega + coupling * jnp.sin(x[neighbours] - x).sum(0)

    def expanded(x: Array, data: Data) -> Array:
        neighbours, omega, coupling = data
        sin, cos = optimization_barrier((jnp.sin(x), jnp.cos(x)))
        return omega + coupling * (sin[neighbours].sum(0) * cos - cos[neighbours].sum(0) * sin)

    start = np.tile(phases(nodes)[:, None], (1, members))
    data = three_neighbours(nodes), frequencies(nodes)[:, None], np.arange(1, members + 1) / members
    yield loop(plain, start, data, 1000)
    yield loop(expanded, start, data, 1000, who="JAX with the sine expanded")


def hubs(nodes: int = 10**6) -> Iterator[Peer]:
    def consensus(x: Array, data: Data) -> Array:
        targets, sources, degree, omega = data
        terms = jnp.tanh(x[sources] - x[targets])
        return omega + jax.ops.segment_sum(terms, targets, nodes, indices_are_sorted=True) / degree

    u = uniform(6, 8 * nodes)
    ends = (np.stack([u * u * u, uniform(7, 8 * nodes)]) * nodes).astype(np.int32)
    targets, sources = jax.lax.sort((ends.ravel(), ends[::-1].ravel()), num_keys=2)
    degree = jnp.maximum(jnp.bincount(targets, length=nodes), 1).astype(jnp.float64)
    yield loop(consensus, phases(nodes), (targets, sources, degree, frequencies(nodes)), 20)


def laplacian(u: Array) -> Array:
    sides = (jnp.roll(u, shift, axis) for axis in range(u.ndim) for shift in (1, -1))
    return sum(sides) - 2 * u.ndim * u


def gray_scott(x: Array, _: Data) -> Array:
    u, v = x
    reaction = u * v * v
    return jnp.stack(
        [0.16 * laplacian(u) - reaction + 0.04 * (1 - u), 0.08 * laplacian(v) + reaction - 0.1 * v]
    )


def heat(diffusivity: float) -> Slope:
    return lambda u, _: diffusivity * laplacian(u)


def grid(f: Slope, shape: tuple[int, ...], steps: int, dt: float, step: Step) -> Iterator[Peer]:
    yield loop(f, uniform(1, int(np.prod(shape))).reshape(shape), (), steps, dt, step)


def covariance(amplitude: ArrayLike, length: ArrayLike, noise: ArrayLike) -> Array:
    distance = (POINTS[:, None] - POINTS) / length
    return amplitude * jnp.exp(-0.5 * distance**2) + noise * jnp.eye(len(POINTS))


def lengths() -> Array:
    return jnp.asarray(0.05 + 0.25 * uniform(3, MEMBERS))


def observations() -> Array:
    return jnp.sin(6 * POINTS) + 0.3 * (uniform(4, len(POINTS)) - 0.5)


def log_density(k: Array, y: Array) -> Array:
    factor = jax.lax.linalg.cholesky(k, symmetrize_input=False)
    z = jax.scipy.linalg.solve_triangular(factor, y, lower=True)
    return -0.5 * z @ z - jnp.log(jnp.diag(factor)).sum() - NORMALISER


def log_densities(precision: str) -> Iterator[Peer]:
    k = jax.vmap(lambda length: covariance(1.0, length, 0.1))(lengths()).astype(precision)
    y = observations().astype(precision)
    jitted = jax.jit(jax.vmap(log_density, (0, None)))
    yield Peer("JAX", lambda: (jitted(k, y), 1))

    torch_k, torch_y = for_torch(k), for_torch(y)[:, None]

    def in_torch() -> tuple[torch.Tensor, int]:
        factor = torch.linalg.cholesky_ex(torch_k).L
        z = torch.linalg.solve_triangular(factor, torch_y, upper=False)[..., 0]
        return -0.5 * (z * z).sum(1) - factor.diagonal(dim1=1, dim2=2).log().sum(1) - NORMALISER, 1

    yield Peer("PyTorch", in_torch)


def gradients() -> Iterator[Peer]:
    gradient = jax.grad(lambda theta, y: log_density(covariance(*jnp.exp(theta)), y))
    jitted = jax.jit(jax.vmap(gradient, (0, None)))
    theta = jnp.log(jnp.stack([jnp.ones(MEMBERS), lengths(), jnp.full(MEMBERS, 0.1)], 1))
    y = observations()
    yield Peer("JAX", lambda: (jitted(theta, y), 1))


def inverses() -> Iterator[Peer]:
    a = for_torch(uniform(5, 1024 * 100 * 100).reshape(1024, 100, 100).astype(np.float32))
    yield Peer("PyTorch", lambda: (torch.linalg.inv_ex(a).inverse[0], 1))


def lorenz_sweep(members: int = 2**20) -> Iterator[Peer]:
    def lorenz(x: Array, data: Data) -> Array:
        (rho,) = data
        return jnp.stack(
            [10 * (x[1] - x[0]), x[0] * (rho - x[2]) - x[1], x[0] * x[1] - 8 / 3 * x[2]]
        )

    jitted = jax.jit(jax.vmap(lambda rho: dopri5(lorenz, jnp.array([1.0, 0, 0]), (rho,), 1.0)[0]))
    rho = 21 * jnp.arange(members) / members
    yield Peer("diffrax", lambda: (jitted(rho), 1))


WORKLOADS: dict[str, Callable[[], Iterator[Peer]]] = {
    "net-1k": partial(network, 1000, 1000),
    "net-100k": partial(network, 10**5, 1000),
    "net-10m": partial(network, 10**7, 20),
    "net-hubs": hubs,
    "net-sweep": network_sweep,
    "net-1k-adaptive": partial(adaptive_network, 1000),
    "net-100k-adaptive": partial(adaptive_network, 10**5),
    "heat-1000": partial(grid, heat(1e-3), (1000, 1000), 4800, 1.0, euler),
    "heat-8192": partial(grid, heat(1e-3), (8192, 8192), 240, 1.0, euler),
    "gray-scott-8192": partial(grid, gray_scott, (2, 8192, 8192), 10, 0.5, rk4),
    "heat-512x3": partial(grid, heat(0.1), (512, 512, 512), 10, 0.5, rk4),
    "logpdf-f32": partial(log_densities, "float32"),
    "logpdf-f64": partial(log_densities, "float64"),
    "gp-gradient": gradients,
    "inverse-f32": inverses,
    "lorenz-sweep": lorenz_sweep,
}


def measure(peer: Peer) -> dict[str, float]:
    """The median time of three runs after a warm-up, and the mean square of the result."""
    seconds = []
    for _ in range(4):
        began = time.perf_counter()
        result, units = jax.block_until_ready(peer.run())
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    wide = result.double() if torch.is_tensor(result) else result.astype(jnp.float64)
    return {
        "us": 1e6 * statistics.median(seconds[1:]) / int(units),
        "check": float((wide * wide).mean()),
    }


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in WORKLOADS]:
        sys.exit(f"There is no workload {unknown[0]}. There are: {', '.join(WORKLOADS)}")
    runs = [
        {"name": f"peer/{name}/{peer.who}", **measure(peer)}
        for name in names or WORKLOADS
        for peer in WORKLOADS[name]()
    ]
    json.dump({"context": {"device": jax.default_backend()}, "benchmarks": runs}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1:])
