"""Networks of even, skewed or full degree."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..in_rhodes import graph_of, text
from ..job import Array, neighbours, uniform
from ..libraries import jax, jnp, rhodes
from .draw import CURVE, KNOTS, SCALE, Draw, Problem, evaluate

COUPLINGS = {
    "sine": "sin(x0_j - x0_i)",
    "linear": "x0_j - x0_i",
    "rate": "tanh(x0_j)",
    "atan": "atan(x0_j - x0_i)",
    "bounded": "(x0_j - x0_i) * exp(-(x0_j - x0_i)**2)",
}

EXTRA_TERMS = {"mean": " - mean(x0**2) * x0", "table": " + curve(x0)"}


class Network(Problem):
    def __init__(self, draw: Draw) -> None:
        self.shape = draw.choice(["even", "even", "skewed", "dense"])
        fields = draw.choice([1, 1, 2, 4, 8])
        self.coupling = draw.choice(list(COUPLINGS))
        self.degree = draw.choice([3, 5, 12, 40])
        dense = self.shape == "dense"
        self.nodes = 2 * draw.between(25, 1000 * SCALE**0.5 if dense else 4e6 * SCALE / self.degree)
        self.equations = draw.reactions(fields)
        self.equations["x0"] += " + pull"
        self.work = self.nodes * (self.nodes if dense else self.degree) + 4 * self.nodes * fields
        self.members = draw.members(self.work)
        shape = "dense" if dense else f"{self.shape}-{self.degree}"
        self.name = f"network/{self.nodes}-nodes/{shape}/{self.coupling}/{fields}-fields"
        self.extra = draw.choice(list(EXTRA_TERMS)) if draw.has_more_notation else ""
        if self.extra:
            self.equations["x0"] += EXTRA_TERMS[self.extra]
            self.name += f"/{self.extra}"

    def start(self) -> Array:
        return 0.2 + uniform(1, len(self.equations), self.nodes)

    def data(self) -> Array:
        """A matrix of weights; rows of neighbours; or sources, targets and weights."""
        n = self.nodes
        if self.shape == "dense":
            return uniform(3, n, n) / n
        if self.shape == "even":
            return neighbours(n, self.degree)
        sources = (n * uniform(5, n * self.degree)).astype(np.int32)
        targets = np.sort((n * uniform(4, n * self.degree) ** 2).astype(np.int32))
        return sources, targets, 1 / np.bincount(targets)[targets]

    def model(self, dtype: str) -> rhodes.Model:
        edge = f"weight * ({COUPLINGS[self.coupling]})"
        graph = self.data()
        if self.shape == "even":
            edge += f" / {self.degree}"
            graph = graph_of(graph)
        elif self.shape == "skewed":
            graph = rhodes.Graph.from_edges(self.nodes, *graph)
        source = text(
            "network", parameters={"g": 1}, edges={"pull": edge}, equations=self.equations
        )
        if self.extra != "table":
            return rhodes.Model(source, graph=graph, dtype=dtype)
        source += '\n[inputs]\ncurve = { outside = "hold" }'
        curve = rhodes.Series(KNOTS, CURVE)
        return rhodes.Model(source, graph=graph, dtype=dtype, parameters={"curve": curve})

    def pull(self, u: Array, data: Array) -> Array:
        """A dense network's separable couplings are matrix products."""
        edge = partial(evaluate, COUPLINGS[self.coupling])
        if self.shape == "even":
            return edge(x0_i=u, x0_j=u[data]).sum(0) / self.degree
        if self.shape == "skewed":
            sources, targets, weights = data
            terms = weights * edge(x0_i=u[targets], x0_j=u[sources])
            return jax.ops.segment_sum(terms, targets, self.nodes, indices_are_sorted=True)
        product = partial(jnp.dot, data, precision="highest")
        if self.coupling == "rate":
            return product(jnp.tanh(u))
        if self.coupling == "linear":
            return product(u) - data.sum(1) * u
        if self.coupling == "sine":
            return product(jnp.sin(u)) * jnp.cos(u) - product(jnp.cos(u)) * jnp.sin(u)
        return (data * edge(x0_i=u[:, None], x0_j=u)).sum(1)

    def f(self, x: Array, g: Array, data: Array) -> Array:
        return self.evaluate_equations(x, g=g, mean=jnp.mean, pull=self.pull(x[0], data))
