"""A model or a Python function with its start, as `solve`, `sweep` and `Integrator` take them."""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Doubles, Exchange, on_host, open_context
from ._errors import InputError
from ._model import Model
from ._options import Keywords
from ._seeds import OF_PROCESS
from ._states import Fields, Start

Function = Callable[..., Any]
Progress = Callable[[float, float], object]
"""It is told the time and the fraction done, and cancels the run by returning False."""


def lock_of(fun: Model | Function) -> contextlib.AbstractContextManager[object]:
    return fun._lock if isinstance(fun, Model) else contextlib.nullcontext()


class Problem:
    """It puts those of `options` that have labels in the model's order. Hold `lock_of(fun)`."""

    __slots__ = (
        "_slope",
        "callbacks",
        "core",
        "exchange",
        "fields",
        "formulation",
        "past_left_out",
        "seeds",
        "size",
        "start",
    )

    def __init__(
        self,
        fun: Model | Function,
        y0: Start,
        options: Keywords,
        progress: Progress | None,
        events: Function | Sequence[Function] | None = None,
        args: Sequence[Any] | None = None,
        members: int | None = None,
    ) -> None:
        extra = () if args is None else tuple(args)
        past = None
        self.past_left_out: list[str] | None = None
        """The fields that the past has left out, once it has been looked at."""
        if isinstance(fun, Model):
            if extra:
                raise InputError("args are for a Python function: a model has set()")
            self._take_model(fun, y0, members)
            past = self._adapt(fun, options) if options else None
        else:
            self._take_function(fun, y0, extra)
            if options.get("past") is not None:
                raise InputError("a past is for a rhodes.Model with delays, and not for a function")
        watched = [] if events is None else _watched(events, extra)
        self.callbacks = (None if progress is None else _asking(progress), past, watched)

    def _take_model(self, model: Model, y0: Start, members: int | None) -> None:
        self.start: Array = model._state_of(model._start_of(y0, members), members)
        context, self.core = model._place_for(self.start, members or 1)
        self.exchange = Exchange(context, model.dtype, self.start)
        self.size = model.size
        self.fields: Fields = model._fields
        self.seeds = model._seeds
        self.formulation = model.formulation

    def _take_function(self, fun: Function, y0: Start, extra: tuple[Any, ...]) -> None:
        if not callable(fun):
            raise InputError(f"this takes a rhodes.Model or a function, not {type(fun).__name__}")
        if y0 is None:
            raise InputError("a function needs y0, which also gives the size of its state")
        self.start = on_host(y0, "y0")
        if self.start.ndim != 1:
            raise InputError(f"y0 must have one axis, not the shape {self.start.shape}")
        context = open_context("cpu")
        self._slope = lambda t, y: on_host(fun(t, y, *extra), "what the function returns")
        self.exchange = Exchange(context, self.start.dtype, self.start)
        self.core = _core.Model.of_function(context, self.start.size, self._slope, _reads_time(fun))
        self.size = self.start.size
        self.fields = {}
        self.seeds = OF_PROCESS
        self.formulation = None

    def _adapt(self, model: Model, options: Keywords) -> Callable[[float], Doubles] | None:
        """Returns the past, if that is a function."""
        for name in ("rtol", "atol", "noise"):
            if not isinstance(options.get(name), float | None):
                options[name] = model._by_field(options[name], name)
        past = options.get("past")
        if past is None:
            return None
        if not callable(past):
            self.past_left_out = model._left_out_of(past)
            options["past"] = model._past_of(past, self.start)
            return None
        del options["past"]
        start = self.start

        def state_at(t: float) -> Doubles:
            if (state := past(t)) is None:
                raise InputError(f"the past at t = {t} is None")
            if self.past_left_out not in (None, model._left_out_of(state)):
                raise InputError(f"the past at t = {t} has other fields than at the start")
            return on_host(model._past_of(state, start), "the past")

        return state_at

    def choose_seed(self, run: _core.Run, options: Keywords, is_random: bool = False) -> int | None:
        """That of the noise, if there is any. Unless it was given, it is a new one."""
        if not (is_random or options.get("noise") is not None or self.core.has_noise):
            return None
        if options.get("seed") is None:
            run.seed = options["seed"] = self.seeds.next()
        return run.seed


def _asking(progress: Progress) -> Callable[[float, float], bool]:
    if not callable(progress):
        raise InputError("progress is a function of the time and the fraction done")

    def goes_on(t: float, fraction: float) -> bool:
        answer = progress(t, fraction)
        return not isinstance(answer, bool | np.bool_) or bool(answer)

    return goes_on


def _reads_time(function: Function) -> bool:
    """False only for a plain function whose code never names its first argument."""
    if not inspect.isfunction(function) or function.__code__.co_argcount == 0:
        return True
    return _names_first_argument(function.__code__)


@functools.lru_cache(maxsize=64)
def _names_first_argument(code: CodeType) -> bool:
    name = code.co_varnames[0]
    if name in code.co_cellvars or {"locals", "vars", "eval", "exec"} & set(code.co_names):
        return True
    return any(
        name in each.argval if isinstance(each.argval, tuple) else name == each.argval
        for each in dis.get_instructions(code)
        if "FAST" in each.opname
    )


def _watched(
    events: Function | Sequence[Function], extra: tuple[Any, ...]
) -> list[tuple[Function, int, bool]]:
    def described(event: Function) -> tuple[Function, int, bool]:
        terminal = getattr(event, "terminal", False)
        if terminal not in (None, False, True):
            raise InputError("an event's terminal is True or False")
        return (
            lambda t, y: float(on_host(event(t, y, *extra), "what an event returns").item()),
            int(np.sign(getattr(event, "direction", 0))),
            bool(terminal),
        )

    return [described(each) for each in ([events] if callable(events) else events)]
