"""What `solve` and `sweep` both take."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from typing import TypedDict

from . import _core
from ._arrays import Array, Doubles, on_host
from ._errors import InputError
from ._model import Model, Start


class Options(TypedDict, total=False):
    """The keywords of `solve` and `sweep`. docs/python.md describes them."""

    rtol: float | Array
    atol: float | Array
    dt: float | None
    first_step: float | None
    min_step: float
    max_step: float | None
    max_steps: int
    fixed_step: bool
    stop_at: Array
    steady: float | None
    noise: float | Array
    seed: int | None
    past: Start
    path: str


_SCIPY_NAMES = {"RK23": "bs3", "RK45": "dopri5", "DOP853": "dop853"}


def span_of(t_span: Sequence[float]) -> tuple[float, float]:
    times = on_host(t_span, "t_span")
    if times.shape != (2,):
        raise InputError("t_span is the first and the last time: give others as t_eval")
    return float(times[0]), float(times[1])


def times_of(t_eval: Array | None) -> Doubles | None:
    times = None if t_eval is None else on_host(t_eval, "t_eval")
    if times is not None and (times.ndim != 1 or times.size == 0):
        raise InputError("t_eval is a list of one time or more")
    return times


def is_noisy(model: _core.Model, given: Options) -> bool:
    return model.has_noise or given.get("noise") is not None


def adapt_to(model: Model, start: Array, given: Options) -> None:
    """Puts those that have labels in the model's order."""
    given["past"] = model._past_of(given.get("past"), start)
    for name in ("rtol", "atol", "noise"):
        if not isinstance(given.get(name), float | None):
            given[name] = model._by_field(given[name], name)


def options_of(method: str, times: Doubles | None, given: Options) -> _core.Options:
    if method in ("Radau", "BDF", "LSODA"):
        raise InputError(f"there is no {method}: for a stiff problem use 'rosenbrock' or 'rkc'")
    if given.get("dt") is not None and given.get("first_step") is not None:
        raise InputError("dt and first_step are the same: give one")
    made = _core.Options(str(_SCIPY_NAMES.get(method, method)), str(given.get("path", "auto")))
    if times is not None:
        made.set_saves(times)
    lists = {
        "rtol": made.set_rtols,
        "atol": made.set_atols,
        "noise": made.set_noises,
        "stop_at": made.set_stops,
        "past": made.set_past,
    }
    for name, value in given.items():
        if name not in Options.__annotations__:
            nearest = difflib.get_close_matches(name, Options.__annotations__, 1)
            raise TypeError(
                f"there is no option {name!r}" + "".join(f"; the nearest is {n!r}" for n in nearest)
            )
        if value is None or name == "path":
            continue
        if name in ("stop_at", "past") or (name in lists and not isinstance(value, float)):
            values = on_host(value, name)
            if values.ndim > 0 or name in ("stop_at", "past"):
                lists[name](values)
                continue
            value = float(values)
        try:
            setattr(made, "dt" if name == "first_step" else name, value)
        except TypeError:
            raise InputError(f"{name} cannot be {value!r}") from None
    return made
