"""One solve, after `scipy.integrate.solve_ivp`."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import _core
from ._arrays import Array, Device, Doubles, entry_of
from ._errors import InputError, SolveError
from ._graph import Indices
from ._model import Model
from ._notes import with_notes
from ._options import Keywords, described, span_of, take_scipy_names, times_of
from ._problem import Function, Problem, Progress, lock_of
from ._recorded import Recorded, arrays_of, give_data, number_sites, records
from ._resume import (
    CheckpointFile,
    File,
    digest_of,
    inherit,
    later_span,
    spare_output,
    store_options,
)
from ._states import Fields, InOrder, Start, field_in


class Events(NamedTuple):
    """Those that took place, as columns."""

    member: Indices
    event: Indices
    """Its place among the functions given, and then among the model's own."""
    site: Indices
    """The node or the cell."""
    t: Doubles


class _Sequel(NamedTuple):
    """What a solve that resumes this one needs, beside its last state."""

    options: Keywords
    carried: _core.Continuation | None
    functions: tuple[str, ...]
    """Which of `args` and `events` it had. A pickle could not hold them."""
    member: int | None
    """If its model was that of one member of a sweep."""


@dataclass(frozen=True, eq=False)
class Solution:
    """Its states are arrays of the library and on the device of `y0`."""

    t: Doubles
    states: Array
    """A row for each time. It has none if quantities were observed or saved."""
    final: Array
    """The state at `t_final`, which is where the solve ended."""
    t_final: float
    observed: dict[str, Doubles]
    t_events: list[Doubles] | None
    events: Events
    status: int
    """0 at the end of the interval, -1 after a failure, and 1 after any other ending."""
    ending: str
    """Such as "reached", "event", "steady", "cancelled" or "not finite"."""
    message: str
    nfev: int
    steps: int
    rejections: int
    device: Device
    """Where it ran."""
    path: str
    reason: str
    """Why that path was taken."""
    formulation: str | None
    """How a network's coupling was summed."""
    seed: int | None
    """That of the noise, if there was any. Give it as `seed` to repeat the solve."""
    _fields: Fields = field(repr=False)
    _sequel: _Sequel = field(repr=False)
    saved: Recorded = field(default_factory=dict, repr=False)
    """What `save` named, and "loss", as NumPy's arrays."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"saved": {}, **state})

    @property
    def loss(self) -> float:
        return float(entry_of(self.saved, "loss", "saved quantity"))

    @functools.cached_property
    def y(self) -> Array:
        """A column for each time, as SciPy has them."""
        return self.states.T

    @property
    def changed_parameters(self) -> dict[str, float | Doubles]:
        """Those that events or a checkpoint had set by the end. The model keeps its own values."""
        return self._sequel.carried.changes() if self._sequel.carried else {}

    @property
    def success(self) -> bool:
        return self.status >= 0 and self.ending != "cancelled"

    def __getitem__(self, name: str) -> Array:
        """A field or a saved quantity at each time, in the shape of the grid, with time first."""
        if self.saved:
            return entry_of(self.saved, name, "saved quantity")
        return field_in(self.states, self._fields, name)


@with_notes
def solve(
    fun: Model | Function,
    t_span: Sequence[float],
    y0: Start = None,
    method: str | None = None,
    t_eval: Array | None = None,
    *,
    events: Function | Sequence[Function] | None = None,
    args: Sequence[Any] | None = None,
    resume: Solution | File | None = None,
    progress: Progress | None = None,
    keep_saves: bool = True,
    data: Mapping[str, Array] | None = None,
    **options: Any,  # noqa: ANN401
) -> Solution:
    """Integrates a `Model`, or a Python function f(t, y, *args), which runs on the CPU.

    `y0` is a state, which is left as it is; a dict of some fields; or None for the model's own
    start. The default method is dopri5. States are saved at `t_eval`, or else at the start and the
    end; without `keep_saves` they go only to the file `out`. `help(rhodes.Options)` lists the other
    keywords. Raises `SolveError` if it cannot go on.

    `save` names quantities to keep in place of the states, perhaps at some `sites` alone, and
    statistics of them such as "mean:v". `loss` is summed over those saves, with the names in `data`.

    `resume` is an earlier result that ended where `t_span` starts, or a file that `checkpoint`
    wrote. Its method and options hold, unless they are given. `progress(t, fraction)` is called up
    to twenty times a second, and cancels the rest by returning False.
    """
    span, times = span_of(t_span), times_of(t_eval)
    take_scipy_names(options, method)
    functions = ("args",) * (args is not None) + ("events",) * (events is not None)
    earlier = file = None
    with lock_of(fun):
        if isinstance(fun, Model):
            number_sites(fun, options)
        if isinstance(resume, Solution):
            earlier = resume._sequel
            span = later_span(span, resume.t_final)
            y0 = _later_start(fun, y0, resume, functions, options)
            inherit(options, earlier.options)
            spare_output(options, earlier.options)
        elif resume is not None:
            file = CheckpointFile(resume, "Solution")
            is_given = times is not None
            times = file.inherit(options, times)
            if not is_given and times is not None:
                times = _within(times, file.time, span[1])
        has_past = resume is not None or options.get("past") is not None
        problem = Problem(fun, y0, options, progress, events, args)
        if isinstance(fun, Model) and y0 is not None and not has_past:
            fun._refuse_restart(span[0], problem.start)
        run = described(_core.SOLVE, options)
        options.pop("past", None)
        run.over(problem.core, *span, times)
        seed, dtype = problem.choose_seed(run, options), problem.exchange.dtype
        if file is not None:
            if y0 is not None:
                file.require_start(problem.start, dtype)
            file.resume(run)
        if options.get("checkpoint"):
            began = file.stored.get("start") if file else digest_of(problem.start, dtype)
            store_options(run, options, t_eval=times, start=began)

        if data:
            give_data(run, data, len(run.save_times()))
        room = 2 if times is None else len(times)
        if not keep_saves or options.get("observe") or records(options):
            room = 0
        elif options.get("save_every") is not None:
            room = len(run.save_times())
        start = problem.exchange.lend(problem.start, "y0")
        end, finish_end = problem.exchange.result((problem.size,))
        saves, finish_saves = problem.exchange.result((room, problem.size))
        outcome = _core.solve(
            problem.core,
            run,
            problem.callbacks,
            start,
            end,
            saves if room else None,
            earlier is not None,
            earlier.carried if earlier else None,
        )
        final = finish_end()
        member = None
        if isinstance(fun, Model):
            fun._note_end(span[0], outcome.time, final)
            member = fun._member
    sequel = _Sequel(options, outcome.carried(), functions, member)
    shape = fun.grid.shape if isinstance(fun, Model) and fun.grid else None
    saved = arrays_of(outcome.take_recorded(), shape)
    return _solution_of(outcome, problem, finish_saves(), final, seed, sequel, saved)


def _within(times: Doubles, reached: float, end: float) -> Doubles | None:
    """A checkpoint's times to save at, unless none is left before this end."""
    direction = math.copysign(1, end - reached)
    times = times[direction * times <= direction * end]
    return times if (direction * times > direction * reached).any() else None


def _later_start(
    fun: Model | Function, y0: Start, found: Solution, functions: tuple[str, ...], options: Keywords
) -> Start:
    """The last state of `found`, but for what `y0` gives."""
    for name in set(found._sequel.functions) - set(functions):
        raise InputError(f"the solve to resume had {name}: give them again, or {name}=()")
    if options.get("past") is not None:
        raise InputError("a resumed solve has its own history, and so takes no past")
    if found._fields != (fun._fields if isinstance(fun, Model) else {}):
        raise InputError("the result to resume is of a model with other fields or sizes")
    if not isinstance(fun, Model):
        return found.final if y0 is None else y0
    member = found._sequel.member
    if member is not None and member != fun._member:
        raise InputError(f"the result is a sweep's member: resume it with Sweep.model({member})")
    return InOrder(fun._changed(found.final, y0))


def _solution_of(
    outcome: _core.Outcome,
    problem: Problem,
    states: Array,
    final: Array,
    seed: int | None,
    sequel: _Sequel,
    saved: Recorded,
) -> Solution:
    t, ending, failure = outcome.times(), outcome.ending, outcome.failure
    events = Events(*outcome.events())
    count = len(problem.callbacks[2]) + problem.core.events
    observed = {}
    if names := outcome.observed_names:
        observed = dict(zip(names, outcome.observed().reshape(len(t), len(names)).T, strict=True))
    solution = Solution(
        t=t,
        states=states if len(t) >= states.shape[0] else states[: len(t)],
        final=final,
        t_final=outcome.time,
        observed=observed,
        t_events=[events.t[events.event == k] for k in range(count)] or None,
        events=events,
        status=-1 if failure else 0 if ending == "reached" else 1,
        ending=ending,
        message=failure or _MESSAGES[ending],
        nfev=outcome.evaluations,
        steps=outcome.steps,
        rejections=outcome.rejections,
        device=problem.exchange.device,
        path=outcome.path,
        reason=outcome.reason,
        formulation=problem.formulation,
        seed=seed,
        _fields=problem.fields,
        _sequel=sequel,
        saved=saved,
    )
    if failure:
        error = SolveError(failure)
        error.result = solution
        raise error
    return solution


_MESSAGES = {
    "reached": "the solve reached the end of the interval",
    "event": "an event ended the solve",
    "steady": "the state came to rest",
    "cancelled": "the function for progress cancelled the solve",
}
