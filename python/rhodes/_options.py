"""Keywords, by the table of options that the command line and C read too."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from . import _core
from ._arrays import Array, Doubles, on_host
from ._errors import InputError

Keywords = dict[str, Any]

_ROWS = _core.options()
_TYPES = {name: kind for name, kind, _, _, _ in _ROWS}
_PLAIN = {float, int, str, bool, type(None)}
_SCIPY_NAMES = {"RK23": "bs3", "RK45": "dopri5", "DOP853": "dop853"}
_ANNOTATIONS = {
    "flag": bool,
    "maybe": bool,
    "whole": int,
    "number": float,
    "choice": str,
    "word": str,
    "file": str | os.PathLike,
    "names": str | Sequence,
}

OF_STEPS = {name for name, _, _, _, calls in _ROWS if calls & _core.INTEGRATOR} - {"past"}
"""The options that say how steps are taken, and not what is saved."""


def _list_options() -> Any:  # noqa: ANN401
    rows = [row for row in _ROWS if row[4] & (_core.SOLVE | _core.SWEEP)]
    types = {name: _ANNOTATIONS.get(kind, Any) for name, kind, _, _, _ in rows}
    listed: Any = TypedDict("Options", {**types, "first_step": float}, total=False)  # type: ignore[misc]
    listed.__doc__ = "The keywords of `solve` and `sweep`. None is the default.\n\n" + "\n".join(
        f"{name}: {words}" + (f" (default {usual})" if usual else "")
        for name, _, usual, words, _ in rows
    )
    return listed


Options = _list_options()


def span_of(t_span: Sequence[float]) -> tuple[float, float]:
    if type(t_span) is tuple and len(t_span) == 2 and {*map(type, t_span)} <= {int, float}:
        return t_span
    times = on_host(t_span, "t_span")
    if times.shape != (2,):
        raise InputError("t_span is the first and the last time: give others as t_eval")
    return float(times[0]), float(times[1])


def times_of(t_eval: Array | None) -> Doubles | None:
    times = None if t_eval is None else on_host(t_eval, "t_eval")
    if times is not None and (times.ndim != 1 or times.size == 0):
        raise InputError("t_eval is a list of one time or more")
    return times


def take_scipy_names(options: Keywords, method: str | None) -> None:
    """Puts the method among the options, and spells both as the table does."""
    if method in ("Radau", "BDF", "LSODA"):
        raise InputError(f"there is no {method}: for a stiff problem use 'rosenbrock' or 'rkc'")
    if method is not None:
        options["method"] = str(_SCIPY_NAMES.get(method, method))
    if (step := options.pop("first_step", None)) is not None:
        if options.get("dt") is not None:
            raise InputError("dt and first_step are the same: give one")
        options["dt"] = step


def described(call: int, options: Keywords) -> _core.Run:
    """It leaves `options` as plain values and arrays, which share nothing with the caller's."""
    for name, value in options.items():
        if type(value) not in _PLAIN and name in _TYPES:
            options[name] = _plain(name, value)
    return _core.Run(call, options)


def _plain(name: str, value: Any) -> object:  # noqa: ANN401
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if _TYPES[name] in ("names", "words") and np.iterable(value):
        return [str(each) for each in value] or None
    if _TYPES[name] in ("choice", "word", "file"):
        if not isinstance(value, str):
            raise InputError(f"{name} cannot be {value!r}: it needs a text")
        return str(value)
    values = on_host(value, name)
    return values.copy() if values.ndim else values.item()
