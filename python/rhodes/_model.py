"""A model on its device, with its graph or grid and its parameters."""

from __future__ import annotations

import collections
import contextlib
import functools
import math
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import (
    Array,
    Device,
    Doubles,
    Exchange,
    entry_of,
    library_of,
    on_host,
    open_context,
    precision_of,
)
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
    squared,
)
from ._notes import with_notes
from ._options import described
from ._seeds import OF_PROCESS, Seeds

Start = Array | Mapping[str, Array] | None
Fields = dict[str, tuple[slice, tuple[int, ...]]]


class InOrder(NamedTuple):
    """Values that are known to be in the model's order."""

    values: Array


def built_in_models() -> dict[str, str]:
    """The equations of each, by name."""
    return {each.name: each.text for each in _core.Definition.all_built_in()}


def definition_of(source: str | os.PathLike[str]) -> _core.Definition:
    if isinstance(source, str):
        return _core.Definition.from_words(source)
    return _core.Definition.read(os.fspath(source))


class Model:
    """`source` is a model's TOML text, a file of it, or a built-in name.

    A network needs `graph`: a `Graph`, or what that takes. `delays` are then one number, one for
    each edge, a matrix, or the name of an attribute of NetworkX's edges; `signal_speed` divides them.
    `formulation` and `separate` force how its coupling is summed.
    A stencil needs `grid`: a `Grid`, or its shape.

    `seed` is for a generated graph, for parameters and starts that are distributions, and for the
    noise of its solves.
    `threads` are the CPU's; 0 is all. Threads that share a model take turns.
    """

    @with_notes
    def __init__(
        self,
        source: str | os.PathLike[str],
        *,
        graph: Any = None,  # noqa: ANN401
        grid: Grid | int | Sequence[int] | None = None,
        parameters: Mapping[str, Array] | None = None,
        delays: Array | None = None,
        dtype: DTypeLike = np.float64,
        device: Device = "auto",
        threads: int = 0,
        seed: int | None = None,
        **options: Any,  # noqa: ANN401
    ) -> None:
        definition = source if isinstance(source, _core.Definition) else definition_of(source)
        self._source = definition
        self._arguments = {
            **options,
            "dtype": precision_of(dtype),
            "device": device,
            "threads": threads,
            "seed": seed,
        }
        self._seeds = OF_PROCESS if seed is None else Seeds(seed)
        self._given: set[str] = set()
        seed = seed or 0
        self.name = definition.name
        self.dtype = precision_of(dtype)
        self.graph = graph if graph is None or isinstance(graph, Graph) else Graph(graph, seed=seed)
        self.grid = grid if grid is None or isinstance(grid, Grid) else Grid(grid)

        if self.graph is None and delays is not None:
            raise InputError("delays need a graph")
        self._delays = None if self.graph is None else _delays_of(self.graph, delays)
        options = {k: None if isinstance(v, str) and v == "auto" else v for k, v in options.items()}
        run = described(_core.MODEL, {**options, "delays": self._delays, "seed": seed})
        if self.dtype == np.float32:
            run.in_float()
        if self.graph is not None:
            run.on_graph(self.graph._core)
        if self.grid is not None:
            self.grid._describe_in(run)

        self._lock = threading.RLock()
        self._discarded: list[object] = []
        self._ends: collections.deque[tuple[float, int]] = collections.deque(maxlen=64)
        self._member: int | None = None
        self._context = open_context(device, threads)
        self._core = _core.Model(self._context, definition, run)
        summed = self._core.formulation() or (None, False, "")
        self.formulation: str | None = summed[0]
        """How a network's coupling is summed, such as "gather"."""
        self.separated = summed[1]
        """Whether that is in the coupling's separable form."""
        self.formulation_reason = summed[2]
        self._fields: Fields = {}
        self.size = 0
        """The values in a state: field after field."""
        for name, count in self._core.fields():
            shape = self.grid.shape if self.grid else () if self.graph is None else (count,)
            self._fields[name] = slice(self.size, self.size + count), shape
            self.size += count
        self._kinds = {name: kind for name, kind, _ in self._core.parameters()}
        self._shown: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        self.set(parameters)
        for name, kind in self._kinds.items():
            if (
                self.graph
                and name not in self._given
                and (values := self.graph._attribute(kind, name, self._kinds))
            ):
                self.set({name: InOrder(values)})

    @property
    def fields(self) -> list[str]:
        return list(self._fields)

    @property
    def device(self) -> Device:
        return "gpu" if self._context.on_gpu else "cpu"

    @property
    def parameters(self) -> Mapping[str, float | Doubles]:
        """Copies of their values. To change one, use `set`."""
        with self._lock:
            found: dict[str, float | Doubles] = {}
            for name, _, is_number in self._core.parameters():
                values = self._core.get(name)
                values.flags.writeable = False
                shape = self.grid.shape if self.grid else -1
                found[name] = float(values[0]) if is_number else self._show(values.reshape(shape))
            return MappingProxyType(found)

    def set(self, parameters: Mapping[str, Array] | None = None, /, **named: Array) -> None:
        """Each is one number, or one for each node, edge or cell. Nothing is compiled again.

        A dict or a Series is matched to the nodes or the edges by its labels.
        """
        with self._lock, contextlib.ExitStack() as undo:
            changes = {**({} if parameters is None else dict(parameters.items())), **named}
            for name, given in changes.items():
                values = self._in_order(given, self._kinds.get(name, ""), f"the parameter {name!r}")
                if values.ndim > 1 and (self.grid is None or values.shape != self.grid.shape):
                    raise InputError(f"the parameter {name!r} cannot have the shape {values.shape}")
                undo.callback(self._core.set, name, self._core.get(name))
                self._core.set(name, values)
            undo.pop_all()
            self._given.update(changes)

    def start(self) -> Doubles:
        """The usual start, with the parameters as they are now."""
        with self._lock:
            return self._show(self._core.start())

    def __call__(self, t: float, y: Array) -> Array:
        """f(t, y), in the library and the shape of `y`. SciPy's solvers can call this."""
        with self._lock:
            state = self._state_of(y if isinstance(y, np.ndarray) else self._labelled(y))
            exchange = Exchange(self._context, self.dtype, state)
            slope, finish = exchange.result(tuple(state.shape))
            self._core.evaluate(t, exchange.lend(state, "y"), slope)
            return finish()

    def _show(self, array: Doubles) -> Doubles:
        """Notes that an array is in the model's own order."""
        if self.graph is not None and self.graph._is_shuffled:
            self._shown[id(array)] = array
        return array

    def _discard(self, holder: dict[str, Any], name: str) -> None:
        """Frees what holds memory of the context, once no other thread is using that."""
        self._discarded.append(holder.pop(name, None))
        if self._lock.acquire(blocking=False):
            self._discarded.clear()
            self._lock.release()

    def _end_of(self, t: float, states: Array) -> tuple[float, int]:
        first = states.reshape(-1)[: self.size]
        return t, hash(on_host(first, "the state", self.dtype).tobytes())

    def _note_end(self, t0: float, t: float, final: Array) -> None:
        """Of a solve, or of a sweep's members."""
        self._show(final)
        if self._delays is not None and t != t0:
            self._ends.append(self._end_of(t, final))

    def _refuse_restart(self, t: float, start: Array) -> None:
        """Of a run with delays from where another ended, which would forget the history."""
        if any(t == end for end, _ in self._ends) and self._end_of(t, start) in self._ends:
            raise InputError(
                f"this is where an earlier run ended, at t = {t}, but with delays its state is not "
                "all of it: give resume= to go on with the history, or past= to begin a new one"
            )

    def _changed(self, state: Array, given: Start) -> Array:
        """`state`, but for what `given` has of it."""
        given = self._start_of(given)
        if not isinstance(given, Mapping):
            return state if given is None else given
        return self._assembled(given, on_host(state, "the state").ravel().copy(), "start")

    def _variant(
        self, parameters: Mapping[str, Doubles], weights: Doubles | None, delays: Doubles | None
    ) -> Model:
        """A new model with these in place of its own."""
        graph = self.graph
        arguments: dict[str, Any] = {
            **self._arguments,
            "graph": graph if graph is None or weights is None else graph._with_weights(weights),
            "grid": self.grid,
            "delays": self._delays if delays is None else delays,
            "parameters": {name: InOrder(values) for name, values in parameters.items()},
        }
        return Model(self._source, **arguments)  # type: ignore[arg-type]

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
            raise InputError(_unknown_order(what))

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
        if start is given and given is not None and not isinstance(given, Mapping):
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
        if math.prod(start.shape) != self.size and set(given) != set(self._fields):
            raise InputError("members that have their own starts need a past for every field")
        return self._assembled(given, on_host(start, "y0").ravel()[: self.size].copy(), "past")

    @functools.cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        """Those that a state may have."""
        allowed: list[tuple[int, ...]] = [(self.size,)]
        shape, *others = {shape for _, shape in self._fields.values()}
        if shape and not others:
            allowed.append((len(self._fields), *shape))
            allowed += [shape] if len(self._fields) == 1 and len(shape) > 1 else []
        return allowed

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

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            where = {"graph": self.graph, "grid": self.grid, "delays": self._delays}
            return {
                "source": self._source,
                "arguments": {**self._arguments, **where},
                "parameters": {name: self._core.get(name) for name in self._given},
                "seed": self._seeds.spawn(),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        given = {name: InOrder(values) for name, values in state["parameters"].items()}
        Model.__init__(self, state["source"], parameters=given, **state["arguments"])
        self._seeds = Seeds(state["seed"])

    def __repr__(self) -> str:
        where = self._context.describe()
        return f"<rhodes.Model {self.name}: {self.size} values in {self.dtype} on the {where}>"


def field_in(states: Array, fields: Fields, name: str) -> Array:
    """From states along the last axis, with that axis in the field's own shape."""
    place, shape = entry_of(fields, name, "field")
    return states[..., place].reshape((*states.shape[:-1], *shape))


def _unknown_order(what: str) -> str:
    return (
        f"the graph's nodes are numbered out of order, so {what} could follow their numbers or "
        "their order: give a dict or a Series by node, or say which by "
        "rhodes.Graph(g, order=sorted(g)) or order=list(g)"
    )


def _delays_of(graph: Graph, given: Array | None) -> Doubles | None:
    if given is None:
        return None
    if isinstance(given, str):
        name, given = given, graph._attribute("edge", given)
        if given is None:
            raise InputError(f"the graph's edges have no attribute {name!r}")
    elif is_frame(given := as_pandas(given)):
        rows = graph._by_node(squared(given, "the delays"), "the delays")
        given = graph._by_node(rows.T, "a row of the delays").T
    elif graph._is_shuffled and len(getattr(given, "shape", None) or np.shape(given)) == 2:
        raise InputError(_unknown_order("a matrix of delays"))
    else:
        given = graph._by_edge(given, "the delays")
    delays = on_host(given.toarray() if hasattr(given, "toarray") else given, "the delays")
    if delays.ndim < 2 and delays.size > 0:
        return delays.copy()
    if delays.shape != (graph.nodes, graph.nodes):
        raise InputError(
            f"the delays are one number, one for each edge, or a matrix of {graph.nodes} by "
            f"{graph.nodes}, not of the shape {delays.shape}"
        )
    return graph._core.delays_from_matrix(delays)
