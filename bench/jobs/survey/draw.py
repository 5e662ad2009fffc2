"""What the survey's families share: the random choices, and what a drawn problem provides."""

from __future__ import annotations

import random
from abc import ABC, abstractmethod

import numpy as np

from ..job import SMALL, Array
from ..libraries import jnp, rhodes

SCALE = 0.01 if SMALL else 1
KNOTS = np.linspace(-4, 4, 200)
CURVE = np.exp(-(KNOTS**2))
REACTIONS = [
    "g * {b} - {a}**3",
    "sin(g * {b}) - {a}",
    "{a} * (g - {a}**2 - {b}**2)",
    "g / (1 + exp(-{b})) - {a}",
]


class Draw(random.Random):
    def __init__(self, seed: int, number: int) -> None:
        super().__init__(1000 * seed + number)
        self.is_extended = number >= 36
        """A seed's first 36 jobs stay as they are, so further features come after them."""
        self.has_more_notation = number >= 48

    def between(self, low: float, high: float) -> int:
        """Uniform in its logarithm."""
        return int(low * (max(high, low) / low) ** self.random())

    def members(self, work: int) -> int:
        """Half of the jobs are sweeps, if there is room."""
        limit = min(4096, 3e7 * SCALE / work)
        return self.between(8, limit) if self.random() < 0.5 and limit >= 8 else 1

    def reactions(self, fields: int) -> dict[str, str]:
        """Bounded local dynamics for x0, x1 and so on, with the swept parameter g."""
        return {
            f"x{k}": self.choice(REACTIONS).format(a=f"x{k}", b=f"x{(k + 1) % fields}")
            for k in range(fields)
        }


def evaluate(expression: str, **names: object) -> Array:
    """In JAX, so that both sides read the same equations."""
    functions = {"sin": jnp.sin, "tanh": jnp.tanh, "atan": jnp.arctan, "exp": jnp.exp}
    functions["curve"] = lambda x: jnp.interp(x, KNOTS.astype(x.dtype), CURVE.astype(x.dtype))
    return eval(expression, functions | names)


class Problem(ABC):
    """A model and its size. Its arrays are made only when it is run."""

    name: str
    equations: dict[str, str]
    members: int
    work: int
    """A rough cost of one member's f."""
    saves = 0
    member_axis = -1
    """Where JAX's loop holds the members."""

    @abstractmethod
    def start(self) -> Array: ...

    @abstractmethod
    def data(self) -> Array:
        """The arrays that `f` reads."""

    @abstractmethod
    def model(self, dtype: str) -> rhodes.Model: ...

    @abstractmethod
    def f(self, x: Array, g: Array, data: Array) -> Array:
        """One member's derivative, in JAX."""

    def evaluate_equations(self, x: Array, **names: object) -> Array:
        def value(expression: str) -> Array:
            return evaluate(expression, **names, **dict(zip(self.equations, x, strict=True)))

        return jnp.stack([value(expression) for expression in self.equations.values()])
