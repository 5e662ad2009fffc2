"""Fitting a Gaussian process's hyperparameters."""

from __future__ import annotations

import os
import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _core
from ._arrays import Array, Device, Doubles, on_host, open_context
from ._errors import InputError, SolveError
from ._labels import as_pandas, counts_from_zero, is_frame, is_series, like, places_of, rows_of
from ._model import definition_of
from ._notes import with_notes


class Prediction(NamedTuple):
    mean: Doubles
    variance: Doubles
    """Of the function."""
    observed_variance: Doubles
    """Of a new observation, with its noise."""


class _Problem(NamedTuple):
    written: _core.Definition | None
    built_in: str
    points: Doubles
    values: Doubles
    mean: float
    device: Device

    def process(self, starts: int) -> _core.Process:
        return _core.Process.make(
            open_context(self.device),
            self.written,
            self.built_in,
            self.points,
            self.values,
            self.mean,
            starts,
        )


class Fit:
    """The best of the starts."""

    def __init__(
        self,
        process: _core.Process,
        problem: _Problem,
        columns: Sequence[Hashable] | None,
        parameters: dict[str, float],
        log_likelihood: float,
    ) -> None:
        self._process = process
        self._problem = problem
        self._columns = columns
        self._lock = threading.Lock()
        self.parameters = parameters
        self.log_likelihood = log_likelihood

    def predict(self, x: Array) -> Prediction:
        """A frame's columns are matched to the data's by name."""
        x = as_pandas(x)
        if self._columns is not None and is_frame(x) and not counts_from_zero(x.columns):
            x = x.iloc[:, places_of(self._columns, x.columns, "a row of x")]
        points, inputs = _points_of(x), self._problem.points.shape[1]
        if points.shape[1] != inputs:
            raise InputError(f"x has {points.shape[1]} columns, but the data had {inputs}")
        with self._lock:
            return Prediction(*self._process.predict(list(self.parameters.values()), points))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_process": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _process=state["_problem"].process(1), _lock=threading.Lock())

    def __repr__(self) -> str:
        return f"<rhodes.Fit at log likelihood {self.log_likelihood}, with {self.parameters}>"


@with_notes
def fit(
    covariance: str | os.PathLike[str],
    x: Array,
    y: Array,
    *,
    mean: float | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    starts: int = 64,
    max_steps: int = 1000,
    device: Device = "auto",
    seed: int = 0,
) -> Fit:
    """Maximises the likelihood from many starts at once, in float64.

    `covariance` is a text of kind "covariance", a file of it, or built-in functions such as
    "se + noise". `x` has a row for each observation. `mean` is by default that of y. Equal bounds
    fix a parameter. Raises `SolveError` if the best start is still climbing.
    """
    x, y = as_pandas(x), as_pandas(y)
    points, values = _points_of(x), on_host(like(y, rows_of(x), "y"), "y")
    if values.shape != (len(points),) or values.size == 0:
        raise InputError(f"y has the shape {values.shape}, but x has {len(points)} rows")
    is_built_in = isinstance(covariance, str) and not set(covariance) & set("=./")
    problem = _Problem(
        None if is_built_in else definition_of(covariance),
        str(covariance),
        points.copy(),
        values.copy(),
        float(values.mean()) if mean is None else mean,
        device,
    )
    process = problem.process(starts)
    for name, (low, high) in (bounds or {}).items():
        process.bound(name, low, high)
    parameters, height, status = process.fit(seed, max_steps)
    if status not in ("converged", "stalled"):
        raise SolveError("the best start was still climbing: raise max_steps")
    x = x.to_frame() if is_series(x) else x
    columns = list(x.columns) if is_frame(x) and not counts_from_zero(x.columns) else None
    return Fit(process, problem, columns, parameters, height)


def _points_of(x: Array) -> Doubles:
    points = on_host(x, "x")
    if points.ndim > 2:
        raise InputError(f"x has a row for each observation, not the shape {points.shape}")
    return points if points.ndim == 2 else points.reshape(-1, 1)
