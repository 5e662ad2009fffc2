"""One solve, after `scipy.integrate.solve_ivp`."""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, Doubles, Exchange, on_host, open_context
from ._errors import InputError, SolveError, with_notes
from ._graph import Indices
from ._model import Fields, Model, Start, field_in
from ._options import Options, adapt_to, is_noisy, options_of, span_of, times_of
from ._seeds import OF_PROCESS, Seeds

if TYPE_CHECKING:
    from typing_extensions import Unpack

Function = Callable[..., Any]


class Events(NamedTuple):
    """Those that took place, as columns."""

    member: Indices
    event: Indices
    """Its place among the functions given, and then among the model's own."""
    site: Indices
    """The node or the cell."""
    t: Doubles


@dataclass(frozen=True, eq=False)
class Solution:
    """Its states are arrays of the library and on the device of `y0`."""

    t: Doubles
    states: Array
    """A row for each time. It has none if quantities were observed."""
    final: Array
    """The state at `t_final`, which is where the solve ended."""
    t_final: float
    observed: dict[str, Doubles]
    t_events: list[Doubles] | None
    events: Events
    status: int
    """0 at the end of the interval, 1 after an event or at rest, and -1 after a failure."""
    ending: str
    """Such as "reached", "event", "steady" or "not finite"."""
    message: str
    nfev: int
    steps: int
    rejections: int
    path: str
    seed: int | None
    """That of the noise, if there was any. Give it as `seed` to repeat the solve."""
    _fields: Fields = field(repr=False)

    @functools.cached_property
    def y(self) -> Array:
        """A column for each time, as SciPy has them."""
        return self.states.T

    @property
    def success(self) -> bool:
        return self.status >= 0

    def __getitem__(self, name: str) -> Array:
        """One field at each time, in the shape of the grid, with time first."""
        return field_in(self.states, self._fields, name)


@with_notes
def solve(
    fun: Model | Function,
    t_span: Sequence[float],
    y0: Start = None,
    method: str = "dopri5",
    t_eval: Array | None = None,
    *,
    events: Function | Sequence[Function] | None = None,
    args: Sequence[Any] | None = None,
    observe: str | Sequence[str] = (),
    **options: Unpack[Options],
) -> Solution:
    """Integrates a `Model`, or a Python function f(t, y, *args), which runs on the CPU.

    `y0` is a state, which is left as it is; a dict of some fields; or None for the model's own
    start. States are saved at `t_eval`, or else at the start and the end. `observe` names what to
    save in their place: "order", "mean", "min" or "max". Raises `SolveError` if it cannot go on.
    """
    extra = () if args is None else tuple(args)
    if isinstance(fun, Model):
        if extra:
            raise InputError("args are for a Python function: a model has set()")
        with fun._lock:
            state = fun._state_of(fun._start_of(y0))
            adapt_to(fun, state, options)
            problem = _Problem(
                fun._core,
                Exchange(fun._context, fun.dtype, state),
                state,
                fun.size,
                fun._fields,
                fun._core.events,
                fun._seeds,
            )
            found = _solve(problem, t_span, method, t_eval, _watched(events, ()), observe, options)
            fun._show(found.final)
            return found
    if not callable(fun):
        raise InputError(f"solve takes a rhodes.Model or a function, not {type(fun).__name__}")

    def slope(t: float, y: Doubles) -> Doubles:
        return on_host(fun(t, y, *extra), "what the function returns")

    state = on_host(y0, "y0")
    if state.ndim != 1:
        raise InputError(f"y0 must have one axis, not the shape {state.shape}")
    context = open_context("cpu")
    model = _core.Model.of_function(context, state.size, slope, _reads_time(fun))
    problem = _Problem(
        model, Exchange(context, state.dtype, state), state, state.size, {}, 0, OF_PROCESS
    )
    return _solve(problem, t_span, method, t_eval, _watched(events, extra), observe, options)


class _Problem(NamedTuple):
    model: _core.Model
    exchange: Exchange
    start: Array
    size: int
    fields: Fields
    own_events: int
    seeds: Seeds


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
    events: Function | Sequence[Function] | None, extra: tuple[Any, ...]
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

    return [described(each) for each in ([events] if callable(events) else events or ())]


def _solve(
    problem: _Problem,
    t_span: Sequence[float],
    method: str,
    t_eval: Array | None,
    watched: list[tuple[Function, int, bool]],
    observe: str | Sequence[str],
    options: Options,
) -> Solution:
    times = times_of(t_eval)
    settings = options_of(method, times, options)
    is_random = is_noisy(problem.model, options)
    if is_random and options.get("seed") is None:
        settings.seed = problem.seeds.next()
    names = [observe] if isinstance(observe, str) else list(observe)
    room = 0 if names else 2 if times is None else len(times)
    start = problem.exchange.lend(problem.start, "y0")
    end, finish_end = problem.exchange.result((problem.size,))
    saves, finish_saves = problem.exchange.result((room, problem.size))
    outcome = problem.model.solve(
        start, end, saves if room else None, span_of(t_span), settings, names, watched
    )

    t = outcome.times()
    states = finish_saves()
    events = Events(*outcome.events())
    count = len(watched) + problem.own_events
    observed = outcome.observed().reshape(len(t), len(outcome.observed_names))
    solution = Solution(
        t=t,
        states=states if len(t) >= room else states[: len(t)],
        final=finish_end(),
        t_final=outcome.time,
        observed=dict(zip(outcome.observed_names, observed.T, strict=True)),
        t_events=[events.t[events.event == k] for k in range(count)] or None,
        events=events,
        status=-1 if outcome.failure else 0 if outcome.ending == "reached" else 1,
        ending=outcome.ending,
        message=outcome.failure or _MESSAGES[outcome.ending],
        nfev=outcome.evaluations,
        steps=outcome.steps,
        rejections=outcome.rejections,
        path=outcome.path,
        seed=settings.seed if is_random else None,
        _fields=problem.fields,
    )
    if outcome.failure:
        failure = SolveError(outcome.failure)
        failure.result = solution
        raise failure
    return solution


_MESSAGES = {
    "reached": "the solve reached the end of the interval",
    "event": "an event ended the solve",
    "steady": "the state came to rest",
}
