"""The peers' side of a job: compiled loops of JAX, and diffrax."""

from collections.abc import Callable
from typing import Any

from .job import SMALL, Array, Call
from .libraries import diffrax, jax, jnp

Function = Callable[[Array], Array]
Rhs = Callable[[Array, Any], Array]
"""f(x, data), where data are the arrays that are arguments of the compiled function."""


def jitted(function: Callable[..., Any], *arguments: object) -> Call:
    if not SMALL and jax.default_backend() != "gpu":
        raise RuntimeError("JAX finds no GPU; SMALL=1 shrinks the jobs for a CPU")
    compiled = jax.jit(function)
    on_device = jax.tree.map(jnp.asarray, arguments)
    return lambda: compiled(*on_device)


def barrier(x: Array) -> Array:
    """Stops XLA from computing a stage again inside the next one."""
    return jax.lax.optimization_barrier(x)


def laplacian(u: Array, axes: tuple[int, ...] = (-2, -1)) -> Array:
    sides = (jnp.roll(u, shift, axis) for axis in axes for shift in (1, -1))
    return sum(sides) - 2 * len(axes) * u


def lorenz(x: Array, rho: Array) -> Array:
    return jnp.stack([10 * (x[1] - x[0]), x[0] * (rho - x[2]) - x[1], x[0] * x[1] - 8 / 3 * x[2]])


def euler(f: Function, x: Array, dt: float) -> Array:
    return x + dt * f(barrier(x))


def heun(f: Function, x: Array, dt: float) -> Array:
    k = f(barrier(x))
    return x + dt / 2 * (k + f(barrier(x + dt * k)))


def rk4(f: Function, x: Array, dt: float) -> Array:
    k1 = f(barrier(x))
    k2 = f(barrier(x + dt / 2 * k1))
    k3 = f(barrier(x + dt / 2 * k2))
    return x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + f(barrier(x + dt * k3)))


def loop(
    f: Rhs,
    x0: Array,
    data: object,
    dt: float,
    steps: int,
    method: Callable[[Function, Array, float], Array] = rk4,
    unroll: int = 5,
) -> Call:
    def solve(start: Array, data: Array) -> Array:
        def step(_: Array, x: Array) -> Array:
            return method(lambda y: f(y, data), x, dt)

        return jax.lax.fori_loop(0, steps, step, start, unroll=unroll)

    return jitted(solve, x0, data)


def adaptive(
    f: Rhs,
    x0: Array,
    data: object,
    end: float,
    rtol: float = 1e-6,
    atol: float = 1e-9,
    solver: str = "Dopri5",
    times: Array | None = None,
    dt: float | None = None,
    max_steps: int = 4096,
    **options: object,
) -> Any:
    """diffrax's solution, saved at `times` or else at the end."""
    return diffrax.diffeqsolve(
        diffrax.ODETerm(lambda _, x, data: f(x, data)),
        getattr(diffrax, solver)(),
        t0=0.0,
        t1=end,
        dt0=dt,
        y0=jnp.asarray(x0),
        args=data,
        saveat=diffrax.SaveAt(t1=True) if times is None else diffrax.SaveAt(ts=times),
        stepsize_controller=diffrax.PIDController(rtol=rtol, atol=atol),
        max_steps=max_steps,
        **options,
    )
