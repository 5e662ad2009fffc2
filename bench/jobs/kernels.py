"""The kernels' peers in JAX, diffrax, PyTorch and torchdiffeq. Rhodes's side is rhodes_bench."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from inputs import frequencies, phases, three_neighbours, uniform

from .in_jax import Function, Rhs, adaptive, barrier, jitted, laplacian, loop, lorenz, rk4
from .job import Array, Call, Run, Runs
from .libraries import jax, jnp, torch, torchdiffeq

Data = tuple[Array, ...]
Method = Callable[[Function, Array, float], Array]
DT = 0.01
MEMBERS = 10_000
POINTS = np.arange(100) / 100
NORMALISER = len(POINTS) / 2 * float(np.log(2 * np.pi))


def jax_run(who: str, call: Call, steps: int = 1) -> Run:
    return Run(who, call, steps, wait=jax.block_until_ready)


def torch_run(who: str, call: Call, steps: int = 1) -> Run:
    return Run(who, call, steps, wait=lambda _: torch.cuda.synchronize())


def euler(f: Function, x: Array, dt: float) -> Array:
    return barrier(x + dt * f(x))


def stepped(
    f: Rhs,
    start: Array,
    data: Data,
    steps: int,
    dt: float = DT,
    method: Method = rk4,
    who: str = "JAX",
) -> Run:
    return jax_run(who, loop(f, start, data, dt, steps, method, unroll=10), steps)


def dopri5(f: Rhs, start: Array, data: object, end: float) -> Any:
    return adaptive(f, start, data, end, rtol=1e-8, atol=1e-8, dt=DT, max_steps=100_000)


def for_torch(values: Array) -> Array:
    return torch.from_dlpack(jnp.asarray(values))


def kuramoto(x: Array, data: Data) -> Array:
    neighbours, omega = data
    return omega + jnp.sin(x[neighbours] - x).sum(0)


def network(nodes: int, steps: int) -> Runs:
    data = three_neighbours(nodes), frequencies(nodes)
    yield stepped(kuramoto, phases(nodes), data, steps)

    start, neighbours, omega, times = map(
        for_torch, (phases(nodes), *data, np.array([0, DT * steps]))
    )

    def f(_: Array, x: Array) -> Array:
        return omega + torch.sin(x[neighbours] - x).sum(0)

    solve = partial(torchdiffeq.odeint, method="rk4", options={"step_size": DT})
    yield torch_run("torchdiffeq", lambda: solve(f, start, times)[-1], steps)


def adaptive_network(nodes: int) -> Runs:
    def solve(x: Array, data: Data) -> tuple[Array, Array]:
        solution = dopri5(kuramoto, x, data, 10.0)
        return solution.ys[0], solution.stats["num_steps"]

    call = jitted(solve, phases(nodes), (three_neighbours(nodes), frequencies(nodes)))
    yield jax_run("diffrax", lambda: call()[0], int(call()[1]))


def network_sweep(nodes: int = 1000, members: int = 1024) -> Runs:
    def plain(x: Array, data: Data) -> Array:
        neighbours, omega, coupling = data
        return omega + coupling * jnp.sin(x[neighbours] - x).sum(0)

    def expanded(x: Array, data: Data) -> Array:
        neighbours, omega, coupling = data
        sin, cos = barrier((jnp.sin(x), jnp.cos(x)))
        return omega + coupling * (sin[neighbours].sum(0) * cos - cos[neighbours].sum(0) * sin)

    start = np.tile(phases(nodes)[:, None], (1, members))
    data = three_neighbours(nodes), frequencies(nodes)[:, None], np.arange(1, members + 1) / members
    yield stepped(plain, start, data, 1000)
    yield stepped(expanded, start, data, 1000, who="JAX with the sine expanded")


def hubs(nodes: int = 10**6) -> Runs:
    def consensus(x: Array, data: Data) -> Array:
        targets, sources, degree, omega = data
        terms = jnp.tanh(x[sources] - x[targets])
        return omega + jax.ops.segment_sum(terms, targets, nodes, indices_are_sorted=True) / degree

    u = uniform(6, 8 * nodes)
    ends = (np.stack([u * u * u, uniform(7, 8 * nodes)]) * nodes).astype(np.int32)
    targets, sources = jax.lax.sort((ends.ravel(), ends[::-1].ravel()), num_keys=2)
    degree = jnp.maximum(jnp.bincount(targets, length=nodes), 1).astype(jnp.float64)
    yield stepped(consensus, phases(nodes), (targets, sources, degree, frequencies(nodes)), 20)


def gray_scott(x: Array, _: Data) -> Array:
    u, v = x
    reaction = u * v * v
    return jnp.stack(
        [0.16 * laplacian(u) - reaction + 0.04 * (1 - u), 0.08 * laplacian(v) + reaction - 0.1 * v]
    )


def heat(diffusivity: float) -> Rhs:
    return lambda u, _: diffusivity * laplacian(u, tuple(range(u.ndim)))


def grid(f: Rhs, shape: tuple[int, ...], steps: int, dt: float, method: Method) -> Runs:
    yield stepped(f, uniform(1, int(np.prod(shape))).reshape(shape), (), steps, dt, method)


def covariance(amplitude: Array, length: Array, noise: Array) -> Array:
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


def log_densities(precision: str) -> Runs:
    k = jax.vmap(lambda length: covariance(1.0, length, 0.1))(lengths()).astype(precision)
    y = observations().astype(precision)
    yield jax_run("JAX", jitted(jax.vmap(log_density, (0, None)), k, y))

    torch_k, torch_y = for_torch(k), for_torch(y)[:, None]

    def in_torch() -> Array:
        factor = torch.linalg.cholesky_ex(torch_k).L
        z = torch.linalg.solve_triangular(factor, torch_y, upper=False)[..., 0]
        return -0.5 * (z * z).sum(1) - factor.diagonal(dim1=1, dim2=2).log().sum(1) - NORMALISER

    yield torch_run("PyTorch", in_torch)


def gradients() -> Runs:
    gradient = jax.grad(lambda theta, y: log_density(covariance(*jnp.exp(theta)), y))
    theta = jnp.log(jnp.stack([jnp.ones(MEMBERS), lengths(), jnp.full(MEMBERS, 0.1)], 1))
    yield jax_run("JAX", jitted(jax.vmap(gradient, (0, None)), theta, observations()))


def inverses() -> Runs:
    a = for_torch(uniform(5, 1024 * 100 * 100).reshape(1024, 100, 100).astype(np.float32))
    yield torch_run("PyTorch", lambda: torch.linalg.inv_ex(a).inverse[0])


def lorenz_sweep(members: int = 2**20) -> Runs:
    solve = jax.vmap(lambda rho: dopri5(lorenz, jnp.array([1.0, 0, 0]), rho, 1.0).ys[0])
    yield jax_run("diffrax", jitted(solve, 21 * jnp.arange(members) / members))


KERNEL_PEERS: dict[str, Callable[[], Runs]] = {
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
