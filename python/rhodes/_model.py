"""A model on its device, with its graph or grid and its parameters."""

from __future__ import annotations

import collections
import contextlib
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import (
    Array,
    Device,
    Doubles,
    Exchange,
    is_on_gpu,
    on_host,
    open_context,
    precision_of,
)
from ._errors import InputError
from ._graph import Graph
from ._grid import Grid
from ._labels import (
    as_pandas,
    is_frame,
    squared,
)
from ._notes import with_notes
from ._options import described
from ._seeds import OF_PROCESS, Seeds
from ._series import Series, packed, unpacked
from ._states import InOrder, States, unknown_order


def built_in_models() -> dict[str, str]:
    """The equations of each, by name."""
    return {each.name: each.text for each in _core.Definition.all_built_in()}


def definition_of(source: str | os.PathLike[str]) -> _core.Definition:
    if isinstance(source, str):
        return _core.Definition.from_words(source)
    return _core.Definition.read(os.fspath(source))


class Model(States):
    """`source` is a model's TOML text, a file of it, or a built-in name.

    A network needs `graph`: a `Graph`, or what that takes. `delays` are then one number, one for
    each edge, a matrix, or the name of an attribute of NetworkX's edges; `signal_speed` divides them.
    In place of `graph`, `layers` has one for each layer by its name, and `delays` likewise.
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
        layers: Mapping[str, Any] | None = None,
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
        if layers is not None:
            if graph is not None:
                raise InputError("give graph or layers, and not both")
            graph, delays = _layered(layers, delays, seed)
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
        self._on_cpu: tuple[_core.Context, _core.Model] | None = None
        """A second copy, for the jobs that are too small for the GPU."""
        self._most_on_cpu = 0
        if device == "auto" and self._context.on_gpu:
            self._most_on_cpu = definition.most_members_on_cpu()
        if self._most_on_cpu:
            context = open_context("cpu", threads)
            self._on_cpu = context, _core.Model(context, definition, run)
        summed = self._core.formulation() or (None, False, "")
        self.formulation: str | None = summed[0]
        """How a network's coupling is summed, such as "gather"."""
        self.separated = summed[1]
        """Whether that is in the coupling's separable form."""
        self.formulation_reason = summed[2]
        self._fields = {}
        self.size = 0
        """The values in a state: field after field."""
        for name, count in self._core.fields():
            shape = self.grid.shape if self.grid else () if self.graph is None else (count,)
            self._fields[name] = slice(self.size, self.size + count), shape
            self.size += count
        self._has_delays = self._core.has_delays
        self._kinds = {name: kind for name, kind, _ in self._core.parameters()}
        self._shown = weakref.WeakValueDictionary()
        self.set(parameters)
        for name, kind in self._kinds.items():
            if (
                self.graph
                and name not in self._given
                and (values := self.graph._attribute(kind, name, self._kinds))
            ):
                self.set({name: InOrder(_numbered(values, self._core.details(name)[0]))})

    @property
    def device(self) -> Device:
        """Where it runs, but for the small jobs that "auto" gives to the CPU."""
        return "gpu" if self._context.on_gpu else "cpu"

    @property
    def parameters(self) -> Mapping[str, float | Doubles | Series]:
        """Copies of their values. To change one, use `set`."""
        with self._lock:
            found: dict[str, float | Doubles | Series] = {}
            for name, kind, is_number in self._core.parameters():
                values = self._core.get(name)
                if kind == "series" and not is_number:
                    found[name] = unpacked(values)
                    continue
                values.flags.writeable = False
                shape = self.grid.shape if self.grid else -1
                found[name] = float(values[0]) if is_number else self._show(values.reshape(shape))
            return MappingProxyType(found)

    def set(self, parameters: Mapping[str, Array] | None = None, /, **named: Array) -> None:
        """Each is one number, or one for each node, edge or cell. Nothing is compiled again.

        A dict or a pandas Series is matched to the nodes or the edges by its labels. An input takes
        a `rhodes.Series` or one number, and `type` also the names of types.
        """
        with self._lock, contextlib.ExitStack() as undo:
            changes = {**({} if parameters is None else dict(parameters.items())), **named}
            cores = [self._core, *(self._on_cpu or ())[1:]]
            for name, given in changes.items():
                values = self._parameter_of(name, given)
                for core in cores:
                    undo.callback(core.set, name, core.get(name))
                    core.set(name, values)
            undo.pop_all()
            self._given.update(changes)
            for core in cores:
                core.note_given(list(changes))

    def _parameter_of(self, name: str, given: Array) -> Doubles:
        kind, what = self._kinds.get(name, ""), f"the parameter {name!r}"
        if kind == "series" and not isinstance(given, InOrder):
            return self._input_of(name, given)
        if isinstance(given, Series):
            raise InputError(f"{name!r} is no input: declare it under [inputs] to give it a Series")
        if kind == "node" and (choices := self._core.details(name)[0]):
            given = _numbered(given, choices)
        values = self._in_order(given, kind, what)
        if values.ndim > 1 and (self.grid is None or values.shape != self.grid.shape):
            raise InputError(f"{what} cannot have the shape {values.shape}")
        return values

    def _input_of(self, name: str, given: Array) -> Doubles:
        """One number, or a series as the library holds it."""
        what = f"the input {name!r}"
        if not isinstance(given, Series):
            if np.ndim(given) > 0:
                raise InputError(f"{what} takes rhodes.Series(times, values), or one number")
            return on_host(given, what)
        values, columns = given.values, self._core.details(name)[1]
        if self.graph is not None and columns and values.ndim == 2 and values.shape[1] > 1:
            kind = "edge" if columns == "edge" else "node"
            if given._frame is not None:
                values = self._in_order(given._frame.T, kind, what).T
            elif kind == "node":
                self._require_order(values, what)
        if values.ndim > 2 and (self.grid is None or values.shape[1:] != self.grid.shape):
            raise InputError(f"the rows of {what} cannot have the shape {values.shape[1:]}")
        return packed(given.times, values)

    def start(self) -> Doubles:
        """The usual start, with the parameters as they are now."""
        with self._lock:
            return self._show(self._core.start())

    def __call__(self, t: float, y: Array) -> Array:
        """f(t, y), in the library and the shape of `y`. SciPy's solvers can call this."""
        with self._lock:
            state = self._state_of(y if isinstance(y, np.ndarray) else self._labelled(y))
            context, core = self._place_for(state)
            exchange = Exchange(context, self.dtype, state)
            slope, finish = exchange.result(tuple(state.shape))
            core.evaluate(t, exchange.lend(state, "y"), slope)
            return finish()

    def _place_for(self, start: Array, members: int = 1) -> tuple[_core.Context, _core.Model]:
        """The copy that is faster for a job. One whose start is on the GPU stays there."""
        if self._on_cpu and members <= self._most_on_cpu and not is_on_gpu(start):
            return self._on_cpu
        return self._context, self._core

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
        if self._has_delays and t != t0:
            self._ends.append(self._end_of(t, final))

    def _refuse_restart(self, t: float, start: Array) -> None:
        """Of a run with delays from where another ended, which would forget the history."""
        if any(t == end for end, _ in self._ends) and self._end_of(t, start) in self._ends:
            raise InputError(
                f"this is where an earlier run ended, at t = {t}, but with delays its state is not "
                "all of it: give resume= to go on with the history, or past= to begin a new one"
            )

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


def _numbered(given: Array, choices: list[str]) -> Array:
    """With the number of each type in place of its name."""

    def number(each: object) -> object:
        if isinstance(each, str) and each not in choices:
            raise InputError(f"there is no type {each!r}; there are {', '.join(choices)}")
        return choices.index(each) if isinstance(each, str) else each

    if not choices or isinstance(given, InOrder):
        return given
    if isinstance(given, Mapping):
        return {node: number(each) for node, each in given.items()}
    if hasattr(given, "map"):
        return given.map(number)
    return number(given) if np.ndim(given) == 0 else [number(each) for each in given]


def _layered(
    layers: Mapping[str, Any], delays: Array | None, seed: int
) -> tuple[Graph, Doubles | None]:
    if not layers or not isinstance(delays, Mapping | None) or set(delays or ()) - set(layers):
        raise InputError(
            "layers is a dict of graphs, and delays then a dict with some of its names"
        )
    # Two layers from one generator must differ.
    graphs = {
        name: each if isinstance(each, Graph) else Graph(each, seed=seed + k)
        for k, (name, each) in enumerate(layers.items())
    }
    lengths = {name: _delays_of(graphs[name], each) for name, each in (delays or {}).items()}
    graph, joined = Graph._of_layers(graphs, {k: v for k, v in lengths.items() if v is not None})
    return graph, joined if joined.size else None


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
        raise InputError(unknown_order("a matrix of delays"))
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
