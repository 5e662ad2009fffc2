"""Draws a method and a precision for a problem, and runs it on either side."""

import numpy as np

from ..in_jax import adaptive, euler, heun, jitted, rk4
from ..in_rhodes import solving, sweeping
from ..job import Array, Call, Run, Runs, Side, size
from ..libraries import jax, jnp
from .draw import SCALE, Draw, Problem

DT = 2.0**-5
FIXED = {"euler": euler, "heun": heun, "rk4": rk4}


class Solve:
    def __init__(self, problem: Problem, draw: Draw) -> None:
        self.problem = problem
        self.method = draw.choice(["euler", "heun", "rk4", "rk4", "dopri5", "dopri5", "tsit5"])
        self.dtype = draw.choice(["float64", "float64", "float32"])
        self.tolerance = 1e-6 if self.dtype == "float64" else 1e-4
        tens = 4e7 * SCALE / (problem.work * problem.members)
        self.steps = 10 * int(np.clip(tens, 5, size(100, 20)))
        self.end = self.steps * DT if self.method in FIXED else min(4 * self.steps * DT, 10)
        self.times = np.linspace(0, self.end, problem.saves + 1) if problem.saves else None
        self.name = f"{problem.name}/{problem.members}-members/{self.method}/{self.dtype}"
        if problem.saves:
            self.name += "/saves"

    def runs(self, side: Side) -> Runs:
        x0 = self.problem.start().astype(self.dtype)
        gain = np.linspace(0.5, 1.5, self.problem.members)
        if side == "rhodes":
            yield Run("rhodes", self.in_rhodes(x0, gain))
            return
        data = jax.tree.map(self.in_precision, self.problem.data())
        if self.method in FIXED:
            solve = jitted(self.in_jax, x0, self.in_precision(gain), data)
            yield Run("JAX", lambda: solve()[0])
        else:
            solve = jitted(self.in_diffrax, x0, self.in_precision(gain), data)
            yield Run("diffrax", lambda: solve()[:, -1])

    def in_precision(self, values: Array) -> Array:
        return values.astype(self.dtype) if values.dtype.kind == "f" else values

    def in_rhodes(self, x0: Array, gain: Array) -> Call:
        model = self.problem.model(self.dtype)
        tolerances = {"rtol": self.tolerance, "atol": self.tolerance}
        control = {"dt": DT} if self.method in FIXED else tolerances
        options = {"method": self.method, "t_eval": self.times, **control}
        if self.problem.members > 1:
            return sweeping(model, x0, self.end, over={"g": gain}, **options)
        model.set(g=gain[0])
        return solving(model, x0, self.end, **options)

    def in_jax(self, x0: Array, gain: Array, data: Array) -> tuple[Array, Array]:
        """The final states, and the saves."""
        problem = self.problem
        axis = problem.member_axis
        intervals = problem.saves or 1

        def f(x: Array) -> Array:
            if problem.members == 1:
                return problem.f(x, gain[0], data)
            return jax.vmap(problem.f, (axis, 0, None), axis)(x, gain, data)

        def step(_: Array, x: Array) -> Array:
            return FIXED[self.method](f, x, DT)

        def interval(x: Array, _: None) -> tuple[Array, Array]:
            x = jax.lax.fori_loop(0, self.steps // intervals, step, x, unroll=5)
            return x, x if problem.saves else None

        if problem.members > 1:
            x0 = jnp.repeat(jnp.expand_dims(x0, axis), problem.members, axis)
        final, saved = jax.lax.scan(interval, x0, length=intervals)
        return final, saved

    def in_diffrax(self, x0: Array, gain: Array, data: Array) -> Array:
        """The saves of each member."""

        def member(g: Array) -> Array:
            return adaptive(
                lambda x, _: self.problem.f(x, g, data),
                x0,
                (),
                jnp.asarray(self.end, self.dtype),
                rtol=self.tolerance,
                atol=self.tolerance,
                solver=self.method.capitalize(),
                times=None if self.times is None else self.in_precision(self.times),
            ).ys

        return jax.vmap(member)(gain) if self.problem.members > 1 else member(gain[0])[None]
