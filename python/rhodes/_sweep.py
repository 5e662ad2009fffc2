"""Many solves of one model at once."""

from __future__ import annotations

import functools
import math
import operator
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Doubles, entry_of
from ._errors import InputError, Note
from ._graph import Indices
from ._labels import as_pandas, is_frame, like
from ._members import KeptMembers, Members, Reports
from ._model import Model
from ._notes import with_notes
from ._options import Keywords, described, span_of, take_scipy_names, times_of
from ._points import Evenly, Points
from ._problem import Problem, Progress
from ._recorded import Recorded, arrays_of, give_data, number_sites, records
from ._resume import CheckpointFile, File, inherit, later_span, spare_output, store_options
from ._solve import Events, Solution, solve
from ._states import InOrder, Start, field_in

Member = int | Sequence[int] | NDArray[np.integer[Any]]
"""Its number, or its place in the sweep's shape."""


_NOT_KEPT = object()
"""In place of a past that only an earlier call had."""


class Summary(NamedTuple):
    """Of one quantity over each member's saves."""

    mean: Doubles
    min: Doubles
    max: Doubles
    last: Doubles


class _LastAlone(Summary):
    """Without saves, nothing is known of what lay between the two ends."""

    def _refuse(self) -> NoReturn:
        raise InputError("a mean, a min and a max are taken at the saves: give t_eval")

    mean = min = max = property(_refuse)


class Sweep:
    """Every array has members first. `shape` is that of their grid, with any repeats last.

    `final` has each member's last good state. It and `states` are in the library and on the device
    of `y0`. The other arrays are NumPy's, and most are fetched when they are first asked for.
    """

    def __init__(
        self,
        model: Model,
        problem: Problem,
        swept: _core.Swept,
        points: Points,
        span: tuple[float, float],
        options: Keywords,
        final: Array,
        t: Doubles | None,
        states: Array,
        seed: int | None,
    ) -> None:
        self._fields = model._fields
        self._members: Members | KeptMembers = Members(model, problem.core, swept, points.count)
        self._points = points
        self._span = span
        self._options = options
        self.shape = points.shape
        self.final = final
        self.t = t
        self.states = states
        """Members by times by values, if there are saves; NaN once a member has ended."""
        sites = model.grid.shape if model.grid else None
        self.saved: Recorded = arrays_of(swept.take_recorded(), sites, (points.count,))
        """What `save` named, and "loss"."""
        self.failure_count = swept.failure_count
        self.success = self.failure_count == 0 and not swept.is_cancelled
        self.device = problem.exchange.device
        """Where it ran."""
        self.path = swept.path
        self.reason = swept.reason
        """Why the members ran as they did."""
        self.formulation = swept.formulation or model.formulation
        self.seed = seed
        """That of the noise and the draws, if there were any. Give it as `seed` to repeat them."""

    def __getstate__(self) -> dict[str, Any]:
        members = self._members
        if isinstance(members, Members):
            members = KeptMembers(members, self._points.has_unlisted_values)
        left_out = ("_reports", "events", "summaries", "_options")
        return {**{k: v for k, v in vars(self).items() if k not in left_out}, "_members": members}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"saved": {}, **state})

    @property
    def loss(self) -> Doubles:
        found: Doubles = entry_of(self.saved, "loss", "saved quantity")
        return found

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, name: str) -> Array:
        """A saved quantity, or else one field of `final`."""
        if name in self.saved:
            return self.saved[name]
        return field_in(self.final, self._fields, name)

    def values(self, name: str) -> Doubles:
        """What each member had for a name that was varied, or that it drew."""
        if name in self._points.lines:
            return self._points.values(name)
        if not self._points.has_unlisted_values:
            entry_of(self._points.lines, name, "varied name")
        values = self._members.drawn(name)
        if values.size == 0:
            raise InputError(f"the members share {name!r}")
        return values

    def shaped(self, array: Array) -> Array:
        """One of the sweep's arrays, with the axes of `shape` in place of that of the members."""
        if tuple(array.shape[:1]) != (len(self),):
            raise InputError(
                f"the shape {tuple(array.shape)} does not start with {len(self)} members"
            )
        return array.reshape((*self.shape, *array.shape[1:]))

    def model(self, member: Member) -> Model:
        """A new model with one member's parameters, weights and delays."""
        members, number = self._live(), self._number_of(member)
        shared, own = members.model, members.own_values(number)
        with shared._lock:
            parameters = members.swept.parameters(members.core)
        parameters.update((name, own[name]) for name in parameters if name in own)
        others = {k: v for k, v in own.items() if k not in parameters and k not in self._fields}
        made = shared._variant(parameters, others.get("weight"), others.get("delay"))
        made._member = number
        return made

    def solve(self, member: Member, t_eval: Array | None = None, **options: Any) -> Solution:  # noqa: ANN401
        """Runs one member again, alone, with its parameters, start, draws and noise.

        It saves at `t_eval`, or else at the sweep's times, and takes the keywords of `rhodes.solve`.
        """
        members, number = self._live(), self._number_of(member)
        model, own = self.model(number), members.own_values(number)
        with members.model._lock:
            start = members.swept.start(number)
        settings = {**self._options, "member": number}
        for name in own.keys() - model._kinds.keys():
            if name in self._fields:
                start[self._fields[name][0]] = own[name]
            elif name == "seed":
                settings.update(seed=int(own[name][0]), member=0)
            elif name == "noise":
                settings["noise"] = own[name][0] * (
                    1 if settings.get(name) is None else settings[name]
                )
        take_scipy_names(options, options.pop("method", None))
        inherit(options, settings)
        if options.setdefault("past", settings.get("past")) is _NOT_KEPT:
            raise InputError(
                "the sweep's past was a function, which its checkpoint lacks: give past"
            )
        if t_eval is None and "save_every" not in options:
            t_eval = self.t
        return solve(model, self._span, InOrder(start), t_eval=t_eval, **options)

    def _live(self) -> Members:
        if not isinstance(self._members, Members):
            raise InputError("a sweep that has been pickled has no model, and so cannot run again")
        return self._members

    def _number_of(self, member: Member) -> int:
        given: Any = member if np.iterable(member) else (member,)
        shape = self.shape if np.iterable(member) else (len(self),)
        try:
            places = tuple(map(operator.index, given))
        except TypeError:
            raise InputError(
                f"a member is a whole number or a tuple of them, not {member!r}"
            ) from None
        if len(places) != len(shape) or not all(
            -n <= k < n for k, n in zip(places, shape, strict=True)
        ):
            raise InputError(f"there is no member {member} in a sweep of shape {self.shape}")
        return int(np.ravel_multi_index(places, shape, mode="wrap"))

    def _continued(self, model: Model) -> _core.Swept:
        """Checks that its members can go on from their last states."""
        members = self._live()
        if members.model is not model:
            raise InputError("the sweep to resume is of another model")
        if model._has_delays or model._core.events_set_parameters:
            raise InputError(
                "a sweep's result does not hold the history of delays, nor parameters that events "
                "set: give the sweep checkpoint=FILE, and resume that file"
            )
        if (ended := np.flatnonzero(self.endings != "reached")).size:
            raise InputError(
                f"member {ended[0]} did not reach the end ({self.endings[ended[0]]}), so the result "
                "cannot be resumed: give the sweep checkpoint=FILE, and resume that file"
            )
        return members.swept

    @functools.cached_property
    def _reports(self) -> Reports:
        return self._members.reports()

    @property
    def endings(self) -> NDArray[np.str_]:
        """Such as "reached", "event" or "not finite"."""
        return np.array(_core.endings)[self._reports[0]]

    @property
    def t_final(self) -> Doubles:
        return self._reports[1]

    @property
    def steps(self) -> Indices:
        return self._reports[2]

    @property
    def rejections(self) -> Indices:
        return self._reports[3]

    @functools.cached_property
    def events(self) -> Events:
        return Events(*self._members.events())

    @functools.cached_property
    def summaries(self) -> dict[str, Summary]:
        kind = _LastAlone if self.t is None else Summary
        return {name: kind(*each) for name, each in self._members.summaries().items()}

    def describe(self, member: Member) -> str:
        """How a member ended, and what to try after a failure."""
        return self._members.describe(self._number_of(member))

    def __repr__(self) -> str:
        return f"<rhodes.Sweep of shape {self.shape}, with {self.failure_count} failures>"


@with_notes
def sweep(
    model: Model,
    t_span: Sequence[float],
    y0: Start = None,
    method: str | None = None,
    t_eval: Array | None = None,
    *,
    over: Mapping[str, Array | Evenly] | None = None,
    paired: bool = False,
    repeats: int | None = None,
    members: int | None = None,
    resume: Sweep | File | None = None,
    progress: Progress | None = None,
    keep_saves: bool = True,
    data: Mapping[str, Array] | None = None,
    **options: Any,  # noqa: ANN401
) -> Sweep:
    """Solves every combination of the values in `over`, with the last name varying fastest.

    A name is a parameter, a field whose start it gives, "noise", "seed", "weight" or "delay". Its
    values are numbers, rows with a value for each node, edge or cell, or for an input each a
    `Series`. With `paired`, member k
    takes value k of each; a frame has a row for each member. `y0` is one state, or one for each
    member.

    Each point has `repeats` members, with their own noise, and their own draws of each start and
    parameter that is a distribution and has not been given. `members` is the same without `over`.

    `summarise` names quantities to keep in place of the states at `t_eval`: "order", "mean", "min"
    or "max". A member that fails ends alone, with a warning. The rest is as for `solve`. To resume a
    file, give the same `over` and `y0` again.
    """
    if not isinstance(model, Model):
        raise InputError("a sweep needs a rhodes.Model: write the equations as text")
    span, times = span_of(t_span), times_of(t_eval)
    take_scipy_names(options, method)
    earlier = file = None
    with model._lock:
        number_sites(model, options)
        if isinstance(resume, Sweep):
            if any(each is not None for each in (y0, over, repeats, members)):
                raise InputError("a resumed sweep has its members: give no y0, over or repeats")
            earlier, points, y0 = resume._continued(model), resume._points, InOrder(resume.final)
            span = later_span(span, resume._span[1])
            inherit(options, resume._options)
            spare_output(options, resume._options)
            run_axes = None
        else:
            points, run_axes, rows = Points.of(model, over, paired, repeats, members)
            y0 = _starts_of(model, y0, rows, points.count)
            if resume is not None:
                file = CheckpointFile(resume, "Sweep")
                times = file.inherit(options, times)
        past = options.get("past")
        problem = Problem(model, y0, options, progress, members=points.count)
        if y0 is not None and past is None and resume is None:
            model._refuse_restart(span[0], problem.start)
        options["paired"], options["repeats"] = points.is_paired, points.repeats
        run = described(_core.SWEEP, options)
        run.over(model._core, *span, times)
        for name, line in (run_axes or {}).items():
            if isinstance(line, Evenly):
                run.vary_evenly(name, *line)
            else:
                run.vary(name, line)
        started = () if y0 is None else y0 if isinstance(y0, dict) else model._fields
        run.given = [*started, *(model._given - points.names if earlier else model._given)]
        draws = points.repeats is not None and run.has_draws(model._core)
        seed = None
        if not points.varies("seed"):
            seed = problem.choose_seed(run, options, draws or points.varies("noise"))
        if file is not None:
            file.resume(run)
        has_function = callable(past) or bool(file and file.stored.get("has_function"))
        if options.get("checkpoint"):
            store_options(run, options, t_eval=times, has_function=has_function)
        if callable(past):
            problem.past_left_out = model._left_out_of(past(run.span[0]))
        run.keep_at_start(problem.past_left_out or [])
        if has_function:
            options["past"] = _NOT_KEPT if past is None else past
        elif past is not None:
            options["past"] = {
                name: InOrder(options["past"].ravel()[place])
                for name, (place, _) in model._fields.items()
                if name not in (problem.past_left_out or [])
            }

        if options.get("save_every") is not None:
            times = run.save_times()
        saves = finish_saves = None
        if data:
            give_data(run, data, len(run.save_times()))
        if times is None and records(options):
            times = run.save_times()
        if times is not None and keep_saves and not (options.get("summarise") or records(options)):
            saves, finish_saves = problem.exchange.result((points.count, len(times), model.size))
        lent = problem.exchange.lend(problem.start, "y0")
        ends, finish = problem.exchange.result((points.count, model.size))
        swept = _core.sweep(problem.core, run, problem.callbacks, lent, ends, saves, earlier)
        states = finish_saves() if finish_saves else None
        result = Sweep(
            model, problem, swept, points, run.span, options, finish(), times, states, seed
        )
        model._note_end(*span, result.final)
        del swept, earlier
    if (
        repeats is not None
        and over
        and seed is None
        and math.prod(problem.start.shape) == model.size
    ):
        warnings.warn("there is no noise and nothing to draw, so the repeats are alike", Note, 3)
    if result.failure_count:
        warnings.warn(
            f"{result.failure_count} of {points.count} members failed, and hold their last good state: "
            "see endings and describe()",
            Note,
            stacklevel=3,
        )
    return result


def _starts_of(model: Model, y0: Start, rows: Sequence[Any] | None, count: int) -> Start:
    """A dict of fields, or one state or one for each member, in the model's order."""
    if y0 is not None and model.grid is None and type(y0) is not np.ndarray:
        y0 = as_pandas(y0)
        if is_frame(y0) and not (model.graph and set(y0.columns) <= set(model.fields)):
            y0 = like(y0, rows, "y0")
    start = model._start_of(y0, count)
    return None if start is None else dict(start) if isinstance(start, Mapping) else InOrder(start)
