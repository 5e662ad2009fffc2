"""Reaction and diffusion on one to three axes, or with a mask, a pass, a mean or a flux."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..in_rhodes import text
from ..job import Array, uniform
from ..libraries import jax, jnp, rhodes
from .draw import SCALE, Draw, Problem

EXTRA_TERMS = {
    "auxiliary": " - 0.1 * lap(w)",
    "coefficient": " + c * lap(x0)",
    "mean": " - level * x0",
    "divergence": " + div(0.2 * exp(-x0**2) * grad(x0))",
}
EXTRA_SECTIONS: dict[str, dict[str, dict[str, str | float]]] = {
    "auxiliary": {"auxiliary": {"w": "lap(x0) - x0**3"}},
    "coefficient": {"cell_parameters": {"c": 1}},
    "mean": {"auxiliary": {"level": "mean(x0**2)"}},
}


class Stencil(Problem):
    member_axis = 0

    def __init__(self, draw: Draw) -> None:
        axes = draw.choice([1, 2, 2, 2, 3])
        fields = draw.choice([1, 2, 2, 3, 5, 10])
        self.boundaries = draw.choice(["periodic", "neumann=0"])
        further = "mean" if draw.is_extended else "plain"
        first = "divergence" if draw.has_more_notation else "plain"
        self.extra = draw.choice([first, further, "mask", "auxiliary", "coefficient"])
        side = draw.between(2000, 3e7 * SCALE / fields) ** (1 / axes)
        self.shape = tuple(int(side * (0.8 + 0.4 * draw.random())) for _ in range(axes))
        diffusing = draw.randint(1, fields)
        self.equations = draw.reactions(fields)
        for k in range(diffusing):
            self.equations[f"x{k}"] += f" + lap(x{k})"
        self.equations["x0"] += EXTRA_TERMS.get(self.extra, "")
        self.work = math.prod(self.shape) * fields
        self.members = draw.members(self.work)
        cells = "x".join(map(str, self.shape))
        boundaries = self.boundaries.removesuffix("=0")
        self.name = f"stencil/{cells}/{boundaries}/{self.extra}/{fields}-fields"

    def start(self) -> Array:
        return 0.2 + uniform(1, len(self.equations), *self.shape)

    def data(self) -> Array:
        """The mask, or the coefficient."""
        if self.extra == "mask":
            index = np.indices(self.shape, sparse=True)
            blocks = np.sin(index[-1] * 9 / self.shape[-1]) * np.sin(index[0] * 7 / self.shape[0])
            return np.broadcast_to(blocks < 0.7, self.shape).copy()
        return uniform(2, *self.shape) if self.extra == "coefficient" else ()

    def model(self, dtype: str) -> rhodes.Model:
        sections = EXTRA_SECTIONS.get(self.extra, {})
        source = text("stencil", parameters={"g": 1}, **sections, equations=self.equations)
        mask = self.data() if self.extra == "mask" else None
        grid = rhodes.Grid(self.shape, boundaries=self.boundaries, mask=mask)
        parameters = {"c": self.data()} if self.extra == "coefficient" else {}
        return rhodes.Model(source, grid=grid, dtype=dtype, parameters=parameters)

    def shifted(self, u: Array) -> Iterator[Array]:
        """Each cell's neighbours, two for each axis."""
        for axis in range(len(self.shape)):
            cut = partial(jax.lax.slice_in_dim, u, axis=axis)
            if self.boundaries == "periodic":
                low, high = cut(-1, None), cut(0, 1)
            else:
                low, high = cut(0, 1), cut(-1, None)
            yield from (
                jnp.concatenate([low, cut(0, -1)], axis),
                jnp.concatenate([cut(1, None), high], axis),
            )

    def f(self, x: Array, g: Array, data: Array) -> Array:
        def lap(u: Array) -> Array:
            if self.extra == "mask":
                sides = zip(self.shifted(data), self.shifted(u), strict=True)
                return sum(jnp.where(inside, v - u, 0) for inside, v in sides)
            return sum(self.shifted(u)) - 2 * len(self.shape) * u

        def spread(k: Array) -> Array:
            sides = zip(self.shifted(k), self.shifted(x[0]), strict=True)
            return sum((k + there) / 2 * (v - x[0]) for there, v in sides)

        w = lap(x[0]) - x[0] ** 3 if self.extra == "auxiliary" else 0
        level = jnp.mean(x[0] ** 2) if self.extra == "mean" else 0
        derivative = self.evaluate_equations(
            x, g=g, lap=lap, w=w, c=data, level=level, div=spread, grad=lambda _: 1
        )
        return jnp.where(data, derivative, 0) if self.extra == "mask" else derivative
