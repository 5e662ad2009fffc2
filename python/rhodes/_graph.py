"""Graphs from SciPy, NetworkX, NumPy, a file or a generator."""

from __future__ import annotations

import collections
import numbers
import os
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Doubles, library_of, on_host
from ._errors import InputError
from ._labels import (
    Labelled,
    as_pandas,
    by_name,
    counts_from_zero,
    is_frame,
    is_named,
    key_of,
    places_of,
    squared,
)
from ._notes import with_notes
from ._options import described

Indices = NDArray[np.int64]
Attributes = dict[str, dict[int, float]]
"""By name, and then by the number of the node or the edge."""


class Graph:
    """A list of edges, each from the node that drives to the node that is driven.

    `source` is one of:
    - a square matrix, dense or sparse, whose entry (i, j) is the weight with which j drives i;
      a frame's labels name the nodes;
    - a NetworkX graph, whose edge u → v means that u drives v; nodes keep their order,
      or take `order`;
    - a number of nodes, with no edges;
    - a file, or a generator such as "regular:n=1000,degree=3", which `seed` is for.

    `weight` names the edges' attribute or column. `directed` overrides what a file says, and
    `columns`, `header`, `form`, `both_ways` and `decimal` settle what it leaves open.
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
        order: Iterable[Hashable] | None = None,
        columns: Sequence[str | int] = (),
        header: bool | None = None,
        form: Literal["auto", "edges", "matrix"] = "auto",
        both_ways: Literal["auto", "once", "twice"] = "auto",
        decimal: Literal["auto", "point", "comma"] = "auto",
        seed: int = 0,
    ) -> None:
        self._names: Sequence[Hashable] | None = None
        self._normalise = normalise
        self._attributes: dict[str, Attributes] = {"node": {}, "edge": {}}
        self._edge_keys: list[Hashable] | None = None
        self._is_shuffled = False
        if order is not None and not hasattr(source, "is_multigraph"):
            raise InputError("'order' is for a graph of NetworkX")
        if isinstance(source, int | np.integer):
            source = f"empty:n={source}"
        if isinstance(source, _core.Graph):
            self._core = source
        elif isinstance(source, str | os.PathLike):
            options = {
                "directed": directed,
                "columns": columns,
                "weight": weight,
                "header": header,
                "graph_form": form,
                "both_ways": both_ways,
                "decimal": decimal,
                "normalise": normalise,
                "seed": seed,
            }
            self._core = _core.Graph.from_words(os.fspath(source), described(_core.GRAPH, options))
        elif directed is not None:
            raise InputError("'directed' is for a file: a matrix or NetworkX says that itself")
        elif columns or header is not None or {form, both_ways, decimal} != {"auto"}:
            raise InputError("columns, header, form, both_ways and decimal are for a file")
        elif hasattr(source, "is_multigraph"):
            self._take_networkx(source, weight, order)
        else:
            if is_frame(source := as_pandas(source)):
                if {"source", "from", "src"} & {
                    str(label).lower() for label in source.columns
                } and counts_from_zero(source.index):
                    raise InputError(
                        "the frame lists edges: use Graph.from_edges, or NetworkX's from_pandas_edgelist"
                    )
                source = squared(source, "the graph")
                labels = source.columns if counts_from_zero(source.index) else source.index
                self._names = None if counts_from_zero(labels) else list(labels)
            targets, sources, weights, size = _entries_of(source, "the graph")
            self._core = _listed(size, sources, targets, weights, True, normalise)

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
        return cls(
            _listed(nodes, sources, targets, weights, directed, normalise), normalise=normalise
        )

    @classmethod
    def _of_layers(
        cls, layers: dict[str, Graph], delays: dict[str, Doubles]
    ) -> tuple[Graph, Doubles]:
        """With the delays of its edges, if there are any."""
        first = next(iter(layers.values()))
        for name, layer in layers.items():
            if (layer._names or first._names) and list(layer.names) != list(first.names):
                raise InputError(
                    f"the layer {name!r} has other nodes than the first, or has them in another "
                    "order: give each all nodes, and rhodes.Graph(g, order=nodes)"
                )
        core, lengths = _core.Graph.from_layers(
            [(name, each._core, np.ravel(delays.get(name, ()))) for name, each in layers.items()]
        )
        made = cls(core)
        made._names, made._is_shuffled = first._names, first._is_shuffled
        for layer in reversed(layers.values()):
            made._attributes["node"].update(layer._attributes["node"])
        return made, lengths

    @property
    def nodes(self) -> int:
        return self._core.nodes

    @property
    def names(self) -> Sequence[Hashable]:
        """What NetworkX, the frame or the file calls each node, in the order of a state."""
        return self._names or self._core.names or self._core.ids or range(self.nodes)

    def edges(self) -> tuple[Indices, Indices, Doubles]:
        """Sources, targets and weights, in the order of an edge parameter."""
        return self._core.edges()

    def _take_networkx(
        self, source: Labelled, weight: str | None, order: Iterable[Hashable] | None
    ) -> None:
        names = self._names = list(source.nodes if order is None else order)
        if order is None:
            self._is_shuffled = _are_shuffled_numbers(names)
        else:
            places_of(source.nodes, names, "the order", lambda node: node)
        number = {node: k for k, node in enumerate(names)}
        edges = list(source.edges(data=True))
        if source.is_multigraph():
            self._edge_keys = [key for _, _, key in source.edges(keys=True)]
        self._attributes = {
            "node": _attributes_of(source.nodes[node] for node in names),
            "edge": _attributes_of(data for _, _, data in edges),
        }
        self._core = _listed(
            len(names),
            [number[u] for u, _, _ in edges],
            [number[v] for _, v, _ in edges],
            _weights_of([data for _, _, data in edges], weight),
            source.is_directed(),
            self._normalise,
        )

    def _attribute(self, kind: str, name: str, others: Container[str] = ()) -> list[float] | None:
        """Of each node or edge, if NetworkX had one of that name."""
        known = self._attributes.get(kind, {})
        values = known.get(name)
        alike = [each for each in known if str(each).lower() == name.lower() and each not in others]
        if values is None and alike:
            raise InputError(
                f"the {kind}s' attribute {alike[0]!r} may be the parameter {name!r}: rename it, or give that"
            )
        count = self.nodes if kind == "node" else self._core.count
        if values is not None and len(values) < count:
            raise InputError(
                f"only {len(values)} of the {count} {kind}s have a number for {name!r}"
            )
        return None if values is None else list(values.values())

    def _has_names_for(self, given: Array) -> bool:
        if isinstance(given, Mapping) or self._names or self._core.is_named:
            return is_named(given, self.names)
        # Its nodes are only counted, so other labels say something only if they are out of order.
        labels = given.index if is_named(given, self.names) else None
        return (
            labels is not None and labels.dtype.kind in "iu" and not labels.is_monotonic_increasing
        )

    def _by_node(self, given: Array, what: str) -> Array:
        """One value or row for each node, in their order."""
        return by_name(given, self.names, what) if self._has_names_for(given) else given

    def _by_edge(self, given: Array, what: str) -> Array:
        """The same for the edges, whose labels are pairs, or in a multigraph have its keys too."""
        is_paired = is_named(given, ()) and getattr(given, "index", None) is not None
        if not isinstance(given, Mapping) and not (is_paired and given.index.nlevels > 1):
            return given
        names = self.names
        sources, targets, _ = self.edges()
        keys = [] if self._edge_keys is None else [self._edge_keys]
        edges = list(
            zip((names[k] for k in sources), (names[k] for k in targets), *keys, strict=True)
        )

        def key(edge: Any) -> Hashable:  # noqa: ANN401
            if self._core.directed or not isinstance(edge, tuple):
                return key_of(edge)
            return frozenset(map(key_of, edge[:2])), key_of(edge[2:])

        return by_name(given, edges, what, key)

    def _with_weights(self, weights: Doubles) -> Graph:
        """One for all edges, or one for each."""
        sources, targets, own = self.edges()
        state = self.__getstate__()
        listed = sources, targets, np.broadcast_to(weights, own.shape)
        changed = Graph.__new__(Graph)
        changed.__setstate__({**state, "_core": (self.nodes, listed, self._core.directed)})
        return changed

    def __getstate__(self) -> dict[str, Any]:
        core = self._core
        listed = None if core.is_implicit else self.edges()
        names = self._names or core.names or core.ids or None
        own = {"_names": names, "_core": (core.nodes, listed, core.directed), "layers": core.layers}
        return {**vars(self), **own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        nodes, listed, directed = state["_core"]
        if listed is None:
            self._core = Graph(f"complete:n={nodes}", normalise=self._normalise)._core
        else:
            sources, targets, weights = listed
            self._core = _listed(nodes, sources, targets, weights, directed, self._normalise)
        self._core.layers = vars(self).pop("layers", [])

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


def _are_shuffled_numbers(names: Sequence[Hashable]) -> bool:
    """Whether the place of a value could be taken for the number of its node, and is not that."""
    if not all(str(name).isdecimal() for name in names):
        return False
    counted = [int(str(name)) for name in names]
    first = min(counted, default=0)
    in_order = list(range(first, first + len(counted)))
    return first <= 1 and counted != in_order and sorted(counted) == in_order


def _attributes_of(items: Iterable[Mapping[str, Any]]) -> Attributes:
    found: Attributes = collections.defaultdict(dict)
    for k, data in enumerate(items):
        for name, value in data.items():
            if name != "weight" and isinstance(value, numbers.Real):
                found[name][k] = float(value)
    return dict(found)


def _weights_of(edges: Sequence[Mapping[str, Any]], weight: str | None) -> list[Any]:
    if weight == "none":
        return []
    if weight:
        if lacking := sum(data.get(weight) is None for data in edges):
            raise InputError(f"{lacking} of the {len(edges)} edges have no attribute {weight!r}")
        return [data[weight] for data in edges]
    found = {name for name in set().union(*edges) if str(name).lower() in ("weight", "weights")}
    if len(found) > 1:
        raise InputError(f"the edges have the attributes {sorted(found)}: choose one as 'weight'")
    values = (data.get(next(iter(found), "weight")) for data in edges)
    return [1 if value is None else value for value in values]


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
