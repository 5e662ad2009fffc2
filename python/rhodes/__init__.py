"""Ordinary differential equations on a GPU, from a few lines of equations."""

from . import _core
from ._compare import Comparison, Timing, compare
from ._errors import (
    DeviceError,
    Error,
    InputError,
    MemberError,
    Note,
    OutOfMemoryError,
    SolveError,
)
from ._fit import Fit, Prediction, fit
from ._graph import Graph
from ._grid import Grid
from ._integrator import Integrator
from ._linalg import cholesky, inverse, log_density
from ._model import Model, built_in_models
from ._options import Options
from ._points import Evenly
from ._series import Series
from ._solve import Events, Solution, solve
from ._sweep import Summary, Sweep, sweep

__version__ = _core.version

__all__ = [
    "Comparison",
    "DeviceError",
    "Error",
    "Evenly",
    "Events",
    "Fit",
    "Graph",
    "Grid",
    "InputError",
    "Integrator",
    "MemberError",
    "Model",
    "Note",
    "Options",
    "OutOfMemoryError",
    "Prediction",
    "Series",
    "Solution",
    "SolveError",
    "Summary",
    "Sweep",
    "Timing",
    "built_in_models",
    "cholesky",
    "compare",
    "fit",
    "inverse",
    "log_density",
    "solve",
    "sweep",
]
