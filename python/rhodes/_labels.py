"""Putting the values of dicts and of pandas objects in the order of their names."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeGuard

from ._errors import InputError

Labelled = Any
"""An object of pandas or NetworkX."""


def is_series(given: object) -> TypeGuard[Labelled]:
    return isinstance(given, getattr(sys.modules.get("pandas"), "Series", ()))


def is_frame(given: object) -> TypeGuard[Labelled]:
    return isinstance(given, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def as_pandas(given: Labelled) -> Labelled:
    """A list of Series as a frame with a row for each, and an array of xarray as pandas has it."""
    if isinstance(given, list | tuple) and given and all(map(is_series, given)):
        first = list(given[0].index)
        rows = [like(row, first, "a row").to_numpy() for row in given]
        return sys.modules["pandas"].DataFrame(rows, columns=given[0].index)
    return given.to_pandas() if _is_xarray(given) and 1 <= given.ndim <= 2 else given


def _is_xarray(given: object) -> TypeGuard[Labelled]:
    return isinstance(given, getattr(sys.modules.get("xarray"), "DataArray", ()))


def in_grid_order(given: Labelled) -> Labelled:
    """With x last, and with positions that rise along each axis."""
    if _is_xarray(given):
        axes = [axis for axis in "zyx" if axis in given.dims]
        return given.transpose(..., *axes).sortby([axis for axis in axes if axis in given.coords])
    for axis, labels in enumerate(given.axes if is_series(given) or is_frame(given) else ()):
        if labels.dtype.kind in "iuf":
            given = given.sort_index(axis=axis)
    return given


def counts_from_zero(labels: Sequence[Hashable]) -> bool:
    """As pandas numbers what has no labels."""
    return all(label == k for k, label in enumerate(labels))


def key_of(label: Hashable) -> Hashable:
    """A file's node 7 may be 7 or "7" in a table, and an accent may be composed or not."""
    if isinstance(label, tuple):
        return tuple(map(key_of, label))
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return unicodedata.normalize("NFC", str(label))


def places_of(
    names: Iterable[Hashable],
    labels: Iterable[Hashable],
    what: str,
    key: Callable[[Any], Hashable] = key_of,
) -> list[int]:
    """Where each name is among the labels, which must be the same set."""
    unused: dict[Hashable, tuple[int, Hashable]] = {}
    for k, label in enumerate(labels):
        if unused.setdefault(key(label), (k, label))[0] != k:
            raise InputError(f"{what} has {label!r} twice")
    places = []
    for name in names:
        if key(name) not in unused:
            raise InputError(f"{what} has no value for {name!r}")
        places.append(unused.pop(key(name))[0])
    if unused:
        raise InputError(f"{what} has a value for the unknown {next(iter(unused.values()))[1]!r}")
    return places


def by_name(
    given: Labelled | Mapping[Any, Any],
    names: Sequence[Hashable],
    what: str,
    key: Callable[[Any], Hashable] = key_of,
) -> Labelled:
    """The values of a dict or a Series, or the rows of a frame, in the order of `names`."""
    if not isinstance(given, Mapping):
        return given.iloc[places_of(names, given.index, what, key)]
    values = list(given.values())
    return [values[k] for k in places_of(names, given, what, key)]


def is_named(given: object, names: Sequence[Hashable]) -> bool:
    """Whether its labels count: those that pandas made up do only if they are the names."""
    if isinstance(given, Mapping):
        return True
    labels = rows_of(given)
    if labels is None:
        return False
    return not counts_from_zero(labels) or set(map(key_of, labels)) == set(map(key_of, names))


def like(given: Labelled, names: Sequence[Hashable] | None, what: str) -> Labelled:
    """In the order of `names`, which are another object's labels, if both have real ones."""
    if names is None or not (is_series(given) or is_frame(given)):
        return given
    if list(given.index) == list(names):
        return given
    is_shuffled = set(map(key_of, given.index)) == set(map(key_of, names))
    if is_shuffled or not (counts_from_zero(names) or counts_from_zero(given.index)):
        return by_name(given, names, what)
    return given


def rows_of(given: object) -> Sequence[Hashable] | None:
    return list(given.index) if is_series(given) or is_frame(given) else None


def squared(frame: Labelled, what: str) -> Labelled:
    """A matrix with its columns in the order of its rows."""
    if not is_frame(frame) or frame.shape[0] != frame.shape[1]:
        return frame
    return like(frame.T, list(frame.index), f"a row of {what}").T
