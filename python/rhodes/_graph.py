"""Graphs from SciPy, NetworkX, NumPy, a file or a generator."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Doubles, library_of, on_host
from ._errors import InputError, with_notes

Indices = NDArray[np.int64]


class Graph:
    """A list of edges, each from the node that drives to the node that is driven.

    `source` is one of:
    - a square matrix, dense or sparse, whose entry (i, j) is the weight with which j drives i;
    - a NetworkX graph, whose edge u → v means that u drives v; nodes keep their order;
    - a file, or a generator such as "regular:n=1000,degree=3", which `seed` is for.

    `weight` names the edges' attribute or column. `directed` overrides what a file says.
    `normalise` divides each weight by the number of edges into its target.
    """

    @with_notes
    def __init__(
        self,
        source: Any,  # noqa: ANN401
        *,
        weight: str | None = None,
        directed: bool | None = None,
        normalise: bool = False,
        seed: int = 0,
    ) -> None:
        self._names: Sequence[Hashable] | None = None
        if isinstance(source, _core.Graph):
            self._core = source
        elif isinstance(source, str | os.PathLike):
            words = os.fspath(source)
            self._core = _core.Graph.from_words(words, directed, weight or "", seed, normalise)
        elif directed is not None:
            raise InputError("'directed' is for a file: a matrix or NetworkX says that itself")
        elif hasattr(source, "is_multigraph"):
            self._names = list(source.nodes)
            self._core = _of_networkx(source, weight, normalise)
        else:
            rows, columns, weights, size = _entries_of(source, "the graph")
            self._core = _listed(size, columns, rows, weights, True, normalise)

    @classmethod
    def from_edges(
        cls,
        nodes: int,
        sources: Array,
        targets: Array,
        weights: Array | None = None,
        *,
        directed: bool = True,
        normalise: bool = False,
    ) -> Graph:
        """Nodes count from 0. Edges keep their order, and repeated ones each act."""
        weights = () if weights is None else weights
        return cls(_listed(nodes, sources, targets, weights, directed, normalise))

    @property
    def nodes(self) -> int:
        return self._core.nodes

    @property
    def names(self) -> Sequence[Hashable]:
        """What NetworkX or the file calls each node, in the order of a state."""
        return self._names or self._core.names or self._core.ids or range(self.nodes)

    def edges(self) -> tuple[Indices, Indices, Doubles]:
        """Sources, targets and weights, in the order of an edge parameter."""
        return self._core.edges()

    def __repr__(self) -> str:
        way = "directed" if self._core.directed else "undirected"
        return f"<rhodes.Graph of {self.nodes} nodes and {self._core.count} {way} edges>"


def _entries_of(matrix: Array, what: str) -> tuple[Array, Array, Array, int]:
    """Rows, columns and values of what is not zero, row after row; and the size."""
    if library_of(matrix) == "torch" and "strided" not in str(matrix.layout):
        raise InputError(f"{what} is a sparse tensor: use Graph.from_edges")
    is_sparse = hasattr(matrix, "tocsr")
    matrix = matrix if is_sparse else on_host(matrix, what)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{what} must be a square matrix, not of shape {matrix.shape}: "
            "for a list of edges, use Graph.from_edges"
        )
    if not is_sparse:
        rows, columns = np.nonzero(matrix)
        return rows, columns, matrix[rows, columns], len(matrix)
    ordered = matrix.tocsr(copy=True)
    ordered.sum_duplicates()
    ordered.eliminate_zeros()
    listed = ordered.tocoo()
    return listed.row, listed.col, listed.data, matrix.shape[0]


def _of_networkx(source: Any, weight: str | None, normalise: bool) -> _core.Graph:  # noqa: ANN401
    number = {node: k for k, node in enumerate(source.nodes)}
    edges = list(source.edges(data=weight or "weight"))
    lacking = sum(value is None for _, _, value in edges)
    if weight and lacking:
        raise InputError(f"{lacking} of the {len(edges)} edges have no attribute {weight!r}")
    return _listed(
        len(number),
        [number[u] for u, _, _ in edges],
        [number[v] for _, v, _ in edges],
        [1 if value is None else value for _, _, value in edges],
        source.is_directed(),
        normalise,
    )


def _listed(
    nodes: int, sources: Array, targets: Array, weights: Array, directed: bool, normalise: bool
) -> _core.Graph:
    def node_numbers(given: Array, what: str) -> NDArray[np.int32]:
        values = on_host(given, what)
        if values.ndim != 1 or not np.all((values >= 0) & (values < nodes) & (values % 1 == 0)):
            raise InputError(f"{what} must be a list of whole numbers from 0 to {nodes - 1}")
        return values.astype(np.int32)

    return _core.Graph.from_edges(
        nodes,
        node_numbers(sources, "the sources"),
        node_numbers(targets, "the targets"),
        on_host(weights, "the weights"),
        directed,
        normalise,
    )
