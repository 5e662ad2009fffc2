"""A model on its device, with its graph or grid and its parameters."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import threading
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NoReturn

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
from ._errors import InputError, with_notes
from ._graph import Graph
from ._grid import Grid
from ._seeds import OF_PROCESS, Seeds

Start = Array | Mapping[str, Array] | None
Fields = dict[str, tuple[slice, tuple[int, ...]]]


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
    each edge, or a matrix; `formulation` and `separate` force how its coupling is summed.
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
        formulation: str = "auto",
        separate: bool | None = None,
        dtype: DTypeLike = np.float64,
        device: Device = "auto",
        threads: int = 0,
        seed: int | None = None,
    ) -> None:
        definition = definition_of(source)
        self._seeds = OF_PROCESS if seed is None else Seeds(seed)
        self._given: set[str] = set()
        seed = seed or 0
        self.name = definition.name
        self.dtype = precision_of(dtype)
        self.graph = graph if graph is None or isinstance(graph, Graph) else Graph(graph, seed=seed)
        self.grid = grid if grid is None or isinstance(grid, Grid) else Grid(grid)

        setting = _core.Setting(self.dtype == np.float32, seed)
        if self.graph is not None:
            lags = _delays_of(self.graph, delays)
            setting.on_graph(self.graph._core, formulation, separate, lags)
        elif delays is not None or formulation != "auto" or separate is not None:
            raise InputError("delays, formulation and separate need a graph")
        if self.grid is not None:
            self.grid._describe_in(setting)

        self._lock = threading.RLock()
        self._discarded: list[_core.Swept] = []
        self._context = open_context(device, threads)
        self._core = _core.Model(self._context, definition, setting)
        self._fields: Fields = {}
        self.size = 0
        """The values in a state: field after field."""
        for name, count in self._core.fields():
            shape = self.grid.shape if self.grid else () if self.graph is None else (count,)
            self._fields[name] = slice(self.size, self.size + count), shape
            self.size += count
        self.set(parameters or {})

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
            for name, is_number in self._core.parameters():
                values = self._core.get(name)
                values.flags.writeable = False
                shape = self.grid.shape if self.grid else -1
                found[name] = float(values[0]) if is_number else values.reshape(shape)
            return MappingProxyType(found)

    def set(self, parameters: Mapping[str, Array] | None = None, /, **named: Array) -> None:
        """Each is one number, or one for each node, edge or cell. Nothing is compiled again."""
        with self._lock, contextlib.ExitStack() as undo:
            changes = {**(parameters or {}), **named}
            for name, given in changes.items():
                values = on_host(given, f"the parameter {name!r}")
                if values.ndim > 1 and (self.grid is None or values.shape != self.grid.shape):
                    raise InputError(f"the parameter {name!r} cannot have the shape {values.shape}")
                undo.callback(self._core.set, name, self._core.get(name))
                self._core.set(name, values)
            undo.pop_all()
            self._given.update(changes)

    def start(self) -> Doubles:
        """The usual start, with the parameters as they are now."""
        with self._lock:
            return self._core.start()

    def __call__(self, t: float, y: Array) -> Array:
        """f(t, y), in the library and the shape of `y`. SciPy's solvers can call this."""
        with self._lock:
            state = self._state_of(y)
            exchange = Exchange(self._context, self.dtype, state)
            slope, finish = exchange.result(tuple(state.shape))
            self._core.evaluate(t, exchange.lend(state, "y"), slope)
            return finish()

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
            values = on_host(given, f"the {what} of {name!r}")
            if values.shape not in ((), shape, state[place].shape):
                raise InputError(
                    f"the {what} of {name!r} has the shape {values.shape}, not {shape}"
                )
            state[place] = values.ravel()
        return state

    def __reduce__(self) -> NoReturn:
        raise TypeError("a rhodes.Model cannot be pickled or copied: make one in each process")

    def __repr__(self) -> str:
        where = self._context.describe()
        return f"<rhodes.Model {self.name}: {self.size} values in {self.dtype} on the {where}>"


def field_in(states: Array, fields: Fields, name: str) -> Array:
    """From states along the last axis, with that axis in the field's own shape."""
    place, shape = entry_of(fields, name, "field")
    return states[..., place].reshape((*states.shape[:-1], *shape))


def _delays_of(graph: Graph, given: Array | None) -> Doubles:
    if given is None:
        return np.empty(0)
    delays = on_host(given.toarray() if hasattr(given, "toarray") else given, "the delays")
    if delays.ndim < 2 and delays.size > 0:
        return delays
    if delays.shape != (graph.nodes, graph.nodes):
        raise InputError(
            f"the delays are one number, one for each edge, or a matrix of {graph.nodes} by "
            f"{graph.nodes}, not of the shape {delays.shape}"
        )
    return graph._core.delays_from_matrix(delays)
