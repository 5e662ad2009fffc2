"""The forms in which a model takes states and values, and how they are put in its order."""

from __future__ import annotations

import functools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ._arrays import Array, Doubles, Precision, entry_of, library_of, on_host
from ._errors import InputError
from ._graph import Graph
from ._grid import Grid
from ._labels import (
    as_pandas,
    by_name,
    counts_from_zero,
    in_grid_order,
    is_frame,
    is_named,
    is_series,
)

Start = Array | Mapping[str, Array] | None
Fields = dict[str, tuple[slice, tuple[int, ...]]]


class InOrder(NamedTuple):
    """Values that are known to be in the model's order."""

    values: Array


class States(ABC):
    """The part of `Model` that needs only its layout."""

    dtype: Precision
    graph: Graph | None
    grid: Grid | None
    size: int
    _fields: Fields
    _kinds: dict[str, str]
    _shown: weakref.WeakValueDictionary[int, Array]

    @abstractmethod
    def start(self) -> Doubles: ...

    @property
    def fields(self) -> list[str]:
        return list(self._fields)

    def _show(self, array: Doubles) -> Doubles:
        """Notes that an array is in the model's own order."""
        if self.graph is not None and self.graph._is_shuffled:
            self._shown[id(array)] = array
        return array

    def _changed(self, state: Array, given: Start) -> Array:
        """`state`, but for what `given` has of it."""
        given = self._start_of(given)
        if not isinstance(given, Mapping):
            return state if given is None else given
        return self._assembled(given, on_host(state, "the state").ravel().copy(), "start")

    def _kind_of(self, name: str) -> str:
        """What a name that a sweep varies may have a value for each of."""
        if name in self._kinds or self.graph is None:
            return self._kinds.get(name, "")
        if name in self._fields:
            return "node" if self._fields[name][1] == (self.graph.nodes,) else "link"
        return "edge" if name in ("weight", "delay") else ""

    def _require_order(self, given: Array, what: str) -> None:
        """Of an array without labels, where its places and the numbers of the nodes disagree."""
        if self.graph is None or not self.graph._is_shuffled or id(given) in self._shown:
            return
        values = on_host(given, what)
        if (
            values.size % self.graph.nodes == 0
            and np.ptp(values.reshape(-1, self.graph.nodes), 1).any()
        ):
            raise InputError(unknown_order(what))

    def _in_order(self, given: Array, kind: str, what: str) -> Doubles:
        if isinstance(given, InOrder):
            return on_host(given.values, what)
        given = as_pandas(given) if self.grid is None else in_grid_order(given)
        if self.graph is not None and is_frame(given) and given.shape[1] == 1:
            given = given.iloc[:, 0]
        if self.graph is not None and kind == "edge":
            given = self.graph._by_edge(given, what)
        elif self.graph is not None and kind == "node":
            if not is_named(given, self.graph.names):
                self._require_order(given, what)
            given = self.graph._by_node(given, what)
        return on_host(given, what)

    def _start_of(self, given: Start, members: int | None = None, what: str = "y0") -> Start:
        """What a caller has given as a state: a dict of fields, or an array in the model's order."""
        if isinstance(given, InOrder):
            return given.values
        start = self._labelled(given, members)
        if isinstance(start, Mapping):
            return self._by_parts(start)
        if start is given and given is not None:
            self._require_order(given, what)
        return start

    def _labelled(self, given: Start, members: int | None = None) -> Start:
        """A Series or a frame as a dict of fields, or with a row for each member as an array."""
        if given is None or type(given) is np.ndarray:
            return given
        if self.grid is not None:
            return in_grid_order(given)
        given, graph, fields = as_pandas(given), self.graph, self.fields
        if isinstance(given, Mapping) and graph and len(fields) == 1 and set(given) - set(fields):
            return {fields[0]: given} if len(given) == graph.nodes else given
        if not (is_series(given) or is_frame(given)):
            return given
        if is_series(given):
            if graph is not None and len(fields) == 1 and fields[0] not in given.index:
                return {fields[0]: given}
            return given if counts_from_zero(given.index) else dict(given.items())
        if graph is None and not counts_from_zero(given.columns):
            rows = by_name(given.T, fields, "a row of the start").T.to_numpy()
            return rows[0] if members is None and len(rows) == 1 else rows
        for table in (given, given.T):
            if graph is not None and set(table.columns) <= set(fields):
                return dict(table.items())
        if graph is not None and given.shape == (graph.nodes, 1) and len(fields) == 1:
            return {fields[0]: given}
        if graph is not None and is_named(given.T, graph.names):
            return graph._by_node(given.T, "a row of the start").T.to_numpy()
        if graph is not None and is_named(given, graph.names):
            return graph._by_node(given, "the start").T.to_numpy()
        return given

    def _by_field(self, given: Array, what: str) -> Array:
        return by_name(given, self.fields, what) if is_named(given, self.fields) else given

    def _state_of(self, given: Start, members: int | None = None, what: str = "y0") -> Array:
        """One whole state, or with `members` perhaps one for each."""
        if given is None or isinstance(given, Mapping):
            return self._assembled(given or {}, self.start(), "start")
        state = given
        if library_of(given) == "numpy":
            state = on_host(given, what, self.dtype)
            if state.ndim == 0:
                return np.full(self.size, state)
        found = tuple(state.shape)
        if found in self._shapes or (found[:1] == (members,) and found[1:] in self._shapes):
            return state
        listed = " or ".join(map(str, self._shapes))
        raise InputError(
            f"{'the state' if what == 'y0' else what} has the shape {found}, but needs {listed}"
            + ("" if members is None else f", or one of these for each of {members} members")
        )

    def _past_of(self, given: Start, start: Array) -> Array:
        """As a whole state, in which the fields that a dict leaves out are those of the start."""
        given = self._start_of(given, what="past")
        if not isinstance(given, Mapping):
            return given if given is None else self._state_of(given, what="past")
        return self._assembled(given, on_host(start, "y0").ravel()[: self.size].copy(), "past")

    def _left_out_of(self, past: Start) -> list[str]:
        """The fields of which a past says nothing."""
        given = self._start_of(past, what="past")
        named = given if isinstance(given, Mapping) else self._fields
        return [name for name in self._fields if name not in named]

    @functools.cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        """Those that a state may have."""
        allowed: list[tuple[int, ...]] = [(self.size,)]
        shape, *others = {shape for _, shape in self._fields.values()}
        if shape and not others:
            allowed.append((len(self._fields), *shape))
            allowed += [shape] if len(self._fields) == 1 and len(shape) > 1 else []
        return allowed

    def _by_parts(self, fields: Mapping[str, Array]) -> dict[str, Array]:
        """With the two parts of each complex variable in its place."""
        parts = {}
        for name, given in fields.items():
            if f"{name}.re" in self._fields:
                parts.update({f"{name}.re": np.real(given), f"{name}.im": np.imag(given)})
            else:
                parts[name] = given
        return parts

    def _assembled(self, fields: Mapping[str, Array], state: Doubles, what: str) -> Doubles:
        for name, given in fields.items():
            place, shape = entry_of(self._fields, name, "field")
            values = self._in_order(given, self._kind_of(name), f"the {what} of {name!r}")
            if values.shape not in ((), shape, state[place].shape):
                raise InputError(
                    f"the {what} of {name!r} has the shape {values.shape}, not {shape}"
                )
            state[place] = values.ravel()
        return state


def field_in(states: Array, fields: Fields, name: str) -> Array:
    """From states along the last axis, with that axis in the field's own shape."""
    if f"{name}.re" in fields:
        return field_in(states, fields, f"{name}.re") + 1j * field_in(states, fields, f"{name}.im")
    place, shape = entry_of(fields, name, "field")
    return states[..., place].reshape((*states.shape[:-1], *shape))


def unknown_order(what: str) -> str:
    return (
        f"the graph's nodes are numbered out of order, so {what} could follow their numbers or "
        "their order: give a dict or a Series by node, or say which by "
        "rhodes.Graph(g, order=sorted(g)) or order=list(g)"
    )
