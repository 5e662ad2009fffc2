"""Sweeps of small systems, half of them with saves."""

from __future__ import annotations

from ..in_rhodes import text
from ..job import Array, uniform
from ..libraries import rhodes
from .draw import SCALE, Draw, Problem


class System(Problem):
    def __init__(self, draw: Draw) -> None:
        fields = draw.choice([2, 3, 6, 12, 24, 60])
        self.equations = draw.reactions(fields)
        self.work = fields
        self.members = draw.between(64, 4e6 * SCALE / fields)
        self.saves = draw.choice([0, 10])
        self.name = f"system/{fields}-fields"

    def start(self) -> Array:
        return 0.2 + uniform(1, len(self.equations))

    def data(self) -> Array:
        return ()

    def model(self, dtype: str) -> rhodes.Model:
        return rhodes.Model(text("ode", parameters={"g": 1}, equations=self.equations), dtype=dtype)

    def f(self, x: Array, g: Array, data: Array) -> Array:
        return self.evaluate_equations(x, g=g)
