"""Rhodes's side of a job: models as text, and calls that start from a state on the GPU."""

from __future__ import annotations

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from .job import SMALL, Array, Call
from .libraries import rhodes


def arrays() -> ModuleType:
    if SMALL:
        return np
    import cupy

    module: ModuleType = cupy
    return module


def text(kind: str, **sections: Mapping[str, str | float]) -> str:
    lines = [f'kind = "{kind}"']
    for section, entries in sections.items():
        lines += [f"[{section}]", *(f"{name} = {value!r}" for name, value in entries.items())]
    return "\n".join(lines)


def graph_of(neighbours: Array) -> rhodes.Graph:
    degree, nodes = neighbours.shape
    return rhodes.Graph.from_edges(nodes, neighbours.ravel(), np.tile(np.arange(nodes), degree))


def solving(model: rhodes.Model, x0: Array, end: float, **options: Any) -> Call:
    start = arrays().asarray(x0)
    return lambda: rhodes.solve(model, (0, end), start, **options)


def stepping(model: rhodes.Model, x0: Array, dt: float, steps: int, method: str = "rk4") -> Call:
    return solving(model, x0, dt * steps, method=method, dt=dt)


def sweeping(model: rhodes.Model, x0: Array, end: float, **options: Any) -> Call:
    start = arrays().asarray(x0)
    return lambda: rhodes.sweep(model, (0, end), start, **options)
