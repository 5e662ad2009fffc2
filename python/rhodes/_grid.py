"""The cells of a stencil."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Literal

import numpy as np

from . import _core
from ._arrays import Array, Doubles, on_host
from ._errors import InputError
from ._labels import in_grid_order


class Grid:
    """A box of one to three axes. `shape` is an array's, so x is last.

    `spacing` and `origin` are one number, or one for each axis in that order. `boundaries` are
    texts such as "dirichlet=0" or "u:x-low:neumann=1"; they override the model's own, and a later
    one an earlier. Cells at which `mask` is 0 are out of the domain. The sides are half a spacing
    from the values, or a whole one if `centring` is "nodes".
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        *,
        spacing: float | Sequence[float] = 1,
        origin: float | Sequence[float] = 0,
        boundaries: str | Sequence[str] = (),
        mask: Array | None = None,
        centring: Literal["cells", "nodes"] = "cells",
    ) -> None:
        self.shape = tuple(operator.index(cells) for cells in np.atleast_1d(shape))
        if not 1 <= len(self.shape) <= 3 or min(self.shape) < 1:
            raise InputError(f"a grid has one to three axes with cells, not the shape {self.shape}")
        if centring not in ("cells", "nodes"):
            raise InputError(f"the centring is 'cells' or 'nodes', not {centring!r}")
        self._spacing = self._for_each_axis(spacing, "the spacing")
        self._origin = self._for_each_axis(origin, "the origin")
        self._boundaries = [boundaries] if isinstance(boundaries, str) else list(boundaries)
        self._mask = on_host(() if mask is None else in_grid_order(mask), "the mask").copy()
        if mask is not None and self._mask.shape != self.shape:
            raise InputError(f"the mask has the shape {self._mask.shape}, not {self.shape}")
        self._on_nodes = centring == "nodes"

    def coordinates(self) -> tuple[Doubles, ...]:
        """x, y and z, as far as there are any, of every cell."""
        margin = 1 if self._on_nodes else 0.5
        lines = [origin + (np.arange(cells) + margin) * h for cells, h, origin in self._axes()]
        return tuple(np.meshgrid(*lines, indexing="ij"))[::-1]

    def _for_each_axis(self, given: float | Sequence[float], what: str) -> list[float]:
        values = on_host(given, what)
        if values.shape not in ((), (len(self.shape),)):
            raise InputError(f"{what} is one number, or one for each of {len(self.shape)} axes")
        return [float(value) for value in np.broadcast_to(values, len(self.shape))]

    def _axes(self) -> list[tuple[int, float, float]]:
        return list(zip(self.shape, self._spacing, self._origin, strict=True))

    def _describe_in(self, run: _core.Run) -> None:
        run.on_grid(self._axes()[::-1], self._on_nodes, self._boundaries, self._mask)

    def __repr__(self) -> str:
        return f"<rhodes.Grid of shape {self.shape}>"
