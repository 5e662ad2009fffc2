from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Doubles: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.int64]
_Events: TypeAlias = tuple[_Indices, _Indices, _Indices, _Doubles]
_Failures: TypeAlias = list[tuple[int, str]]
_Span: TypeAlias = tuple[float, float]

version: str
endings: list[str]

def take_notes() -> list[str]: ...

class Context:
    on_gpu: bool
    stream: int
    device_id: int
    def __init__(self, device: int, threads: int, /) -> None: ...
    def describe(self) -> str: ...

class CardMemory:
    def __init__(self, context: Context, shape: Sequence[int], in_float: bool, /) -> None: ...
    def capsule(self) -> object: ...

class FileOptions:
    def __init__(
        self,
        directed: bool | None,
        columns: Sequence[str],
        weight: str,
        header: bool | None,
        form: int,
        both_ways: int,
        decimal: int,
        /,
    ) -> None: ...

class Graph:
    nodes: int
    count: int
    directed: bool
    is_implicit: bool
    is_named: bool
    names: list[str]
    ids: list[int]
    @staticmethod
    def from_edges(
        nodes: int,
        sources: NDArray[np.int32],
        targets: NDArray[np.int32],
        weights: _Doubles,
        directed: bool,
        normalise: bool,
        /,
    ) -> Graph: ...
    @staticmethod
    def from_words(words: str, options: FileOptions, seed: int, normalise: bool, /) -> Graph: ...
    def edges(self) -> tuple[_Indices, _Indices, _Doubles]: ...
    def delays_from_matrix(self, matrix: _Doubles, /) -> _Doubles: ...

class Definition:
    name: str
    text: str
    @staticmethod
    def from_words(given: str, /) -> Definition: ...
    @staticmethod
    def read(file: str, /) -> Definition: ...
    @staticmethod
    def all_built_in() -> list[Definition]: ...

class Setting:
    def __init__(self, in_float: bool, seed: int, /) -> None: ...
    def on_graph(
        self, graph: Graph, formulation: str, separate: bool | None, delays: _Doubles, /
    ) -> None: ...
    def on_grid(
        self,
        from_x_on: Sequence[tuple[int, float, float]],
        on_nodes: bool,
        boundaries: Sequence[str],
        mask: _Doubles,
        /,
    ) -> None: ...

class Options:
    seed: int
    def __init__(self, method: str, path: str, /) -> None: ...
    def set_rtols(self, values: _Doubles, /) -> None: ...
    def set_atols(self, values: _Doubles, /) -> None: ...
    def set_noises(self, values: _Doubles, /) -> None: ...
    def set_saves(self, values: _Doubles, /) -> None: ...
    def set_stops(self, values: _Doubles, /) -> None: ...
    def set_past(self, values: _Doubles, /) -> None: ...

class Outcome:
    steps: int
    rejections: int
    evaluations: int
    time: float
    failure: str
    observed_names: list[str]
    path: str
    ending: str
    def times(self) -> _Doubles: ...
    def observed(self) -> _Doubles: ...
    def events(self) -> _Events: ...

class Model:
    events: int
    has_noise: bool
    def __init__(self, context: Context, definition: Definition, setting: Setting, /) -> None: ...
    @staticmethod
    def of_function(
        context: Context,
        size: int,
        function: Callable[[float, _Doubles], _Doubles],
        reads_time: bool,
        /,
    ) -> Model: ...
    def fields(self) -> list[tuple[str, int]]: ...
    def parameters(self) -> list[tuple[str, str, bool]]: ...
    def get(self, name: str, /) -> _Doubles: ...
    def set(self, name: str, values: _Doubles, /) -> None: ...
    def start(self) -> _Doubles: ...
    def evaluate(self, t: float, x: object, dxdt: object, /) -> None: ...
    def solve(
        self,
        start: object,
        end: object,
        saves: object,
        span: _Span,
        options: Options,
        observed: Sequence[str],
        events: Sequence[tuple[Callable[..., Any], int, bool]],
        /,
    ) -> Outcome: ...

class Axis:
    @staticmethod
    def listed(name: str, values: _Doubles, /) -> Axis: ...
    @staticmethod
    def evenly(name: str, first: float, last: float, count: int, /) -> Axis: ...

class SweepRequest:
    summaries: list[str]
    summarise_from: float | None
    given: list[str]
    def draw_for(self, model: Model, /) -> bool: ...
    @staticmethod
    def alike(count: int, /) -> SweepRequest: ...
    @staticmethod
    def grid(axes: Sequence[Axis], /) -> SweepRequest: ...
    @staticmethod
    def table(axes: Sequence[Axis], /) -> SweepRequest: ...

class Swept:
    summaries: list[str]
    def drawn(self, name: str, sites: int, /) -> _Doubles: ...
    failure_count: int
    path: str
    def events(self) -> _Events: ...
    def describe(self, member: int, /) -> str: ...
    def reports(self) -> tuple[_Indices, _Doubles, _Indices, _Indices]: ...
    def summary(self, name: str, /) -> tuple[_Doubles, _Doubles, _Doubles, _Doubles]: ...

class Process:
    @staticmethod
    def make(
        context: Context,
        written: Definition | None,
        built_in: str,
        inputs: _Doubles,
        y: _Doubles,
        mean: float,
        starts: int,
        /,
    ) -> Process: ...
    def bound(self, name: str, low: float, high: float, /) -> None: ...
    def fit(self, seed: int, max_steps: int, /) -> tuple[dict[str, float], float, str]: ...
    def predict(
        self, values: Sequence[float], inputs: _Doubles, /
    ) -> tuple[_Doubles, _Doubles, _Doubles]: ...

def sweep(
    model: Model,
    request: SweepRequest,
    starts: object,
    ends: object,
    saves: object,
    span: _Span,
    options: Options,
    /,
) -> Swept: ...
def compare(
    model: Model, state: _Doubles, seconds: float, /
) -> tuple[list[tuple[Any, ...]], str, str, str]: ...
def cholesky(context: Context, k: object, out: object, jitter: float, /) -> _Failures: ...
def inverse(context: Context, a: object, out: object, /) -> _Failures: ...
def log_density(
    context: Context, k: object, y: object, mean: object, out: object, jitter: float, /
) -> _Failures: ...
