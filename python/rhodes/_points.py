"""What `over` and `repeats` ask of a sweep."""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ._arrays import Array, Doubles, on_host
from ._errors import InputError
from ._labels import as_pandas, is_frame, like, rows_of
from ._model import Model
from ._series import Series

_MAX_SEED = 2**53


class Evenly(NamedTuple):
    """The values of `numpy.linspace`, which are never stored."""

    first: float
    last: float
    num: int


Axes = dict[str, Doubles | Evenly]


class Points(NamedTuple):
    shape: tuple[int, ...]
    count: int  # type: ignore[assignment]
    is_paired: bool
    repeats: int | None
    lines: dict[str, tuple[int, Doubles | Evenly]]
    """The place in `shape` and the values of each name that has one number for each member."""
    has_unlisted_values: bool
    """Rows or draws, which the library holds."""
    others: frozenset[str]
    """The names that are neither parameters nor fields."""
    names: frozenset[str]
    """All that `over` had."""

    @classmethod
    def of(
        cls,
        model: Model,
        over: Mapping[str, Array | Evenly] | None,
        paired: bool,
        repeats: int | None,
        members: int | None,
    ) -> tuple[Points, Axes, Sequence[Hashable] | None]:
        """With the values of each name, and the members' labels if they have any."""
        if over is not None and not hasattr(over, "items"):
            raise InputError("over is a dict or a frame, as in over={name: values}")
        paired = bool(paired) or is_frame(over)
        given = {} if over is None else dict(over.items())
        if members is not None and (given or repeats is not None):
            raise InputError("members=count is for a sweep without over=; with that, give repeats=")
        repeats = _count_of(repeats if members is None else members)
        if not given and repeats is None:
            raise InputError("a sweep needs either over={name: values} or members=count")
        labels = next(filter(None, map(rows_of, given.values())), None) if paired else None
        axes: Axes = {}
        lines, sizes = {}, []
        for place, (name, line) in enumerate(given.items()):
            line = axes[name] = _axis_of(model, name, like(line, labels, f"the line {name!r}"))
            sizes.append(line.num if isinstance(line, Evenly) else len(line))
            if isinstance(line, Evenly) or line.ndim == 1:
                lines[name] = 0 if paired else place, line
        shape = (*(sizes[:1] if paired else sizes), *(() if repeats is None else (repeats,)))
        unlisted = repeats is not None or len(lines) < len(axes)
        others = frozenset(axes.keys() - model._kinds.keys() - model._fields.keys())
        count = math.prod(shape)
        made = cls(shape, count, paired, repeats, lines, unlisted, others, frozenset(axes))
        return made, axes, labels

    def varies(self, name: str) -> bool:
        """Whether it varies the noise or the seed, and not a parameter of that name."""
        return name in self.others

    def values(self, name: str) -> Doubles:
        place, given = self.lines[name]
        line: Doubles = np.linspace(*given) if isinstance(given, Evenly) else given
        inner = math.prod(self.shape[place + 1 :])
        return np.tile(np.repeat(line, inner), math.prod(self.shape[:place]))


def _count_of(given: int | None) -> int | None:
    if given is None:
        return None
    if not hasattr(given, "__index__") or operator.index(given) < 1:
        raise InputError(f"members and repeats are whole numbers from 1, not {given!r}")
    return operator.index(given)


def _axis_of(model: Model, name: str, given: Array | Evenly) -> Doubles | Evenly:
    """One number for each place, or a row in the model's order."""
    if isinstance(given, Evenly):
        return given
    what, kind = f"the values of {name!r}", model._kind_of(name)
    if kind == "series" and np.iterable(given) and any(isinstance(each, Series) for each in given):
        if not all(isinstance(each, Series) for each in given):
            raise InputError(f"{what} must all be a rhodes.Series, or all be numbers")
        rows = [model._input_of(name, each) for each in given]
        padded = np.zeros((len(rows), max(map(len, rows))))
        for row, own in zip(padded, rows, strict=True):
            row[: len(own)] = own
        return padded
    if isinstance(given, Series) or (kind == "series" and np.ndim(given) > 1):
        raise InputError(f"to sweep an input, give {name!r} a list with a rhodes.Series for each")
    if model.grid is None and type(given) is not np.ndarray and is_frame(given := as_pandas(given)):
        values = model._in_order(given.T, kind, what).T.reshape(len(given), -1)
    else:
        values = on_host(given, what)
        if values.ndim > 1 and kind == "node":
            model._require_order(given, what)
    if values.ndim == 0:
        raise InputError(f"{what} must have one axis, or a row for each member, not the shape ()")
    if name == "seed" and values.size and np.max(on_host(given, what, np.longdouble)) > _MAX_SEED:
        raise InputError("the seeds of a sweep are whole numbers up to 2^53")
    if values.ndim > 2 and (model.grid is None or values.shape[1:] != model.grid.shape):
        each = f"the grid's shape {model.grid.shape}" if model.grid else "one axis"
        order = ", in the order of model.graph.edges()" if kind == "edge" else ""
        raise InputError(f"{what} have the shape {values.shape}, but each row needs {each}{order}")
    width = math.prod(values.shape[1:])
    if width == 1:
        return values.ravel().copy()
    return np.ascontiguousarray(values.reshape(len(values), width))
