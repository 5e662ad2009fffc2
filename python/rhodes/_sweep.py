"""Many solves of one model at once."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Doubles, Exchange, entry_of, on_host
from ._errors import InputError, Note, with_notes
from ._graph import Indices
from ._labels import as_pandas, is_frame, like, rows_of
from ._members import KeptMembers, Members, Reports
from ._model import Model, Start, field_in
from ._options import Options, adapt_to, is_noisy, options_of, span_of, times_of
from ._solve import Events

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Evenly(NamedTuple):
    """The values of `numpy.linspace`, which are never stored."""

    first: float
    last: float
    num: int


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
    """Every array has members first. `shape` is that of their grid, to reshape by.

    `final` has each member's last good state, in the library and on the device of `y0`. The other
    arrays are NumPy's, and most are fetched when they are first asked for.
    """

    def __init__(
        self,
        model: Model,
        swept: _core.Swept,
        varied: Mapping[str, Doubles | Evenly],
        shape: tuple[int, ...],
        final: Array,
        t: Doubles | None,
        states: Array,
    ) -> None:
        self._fields = model._fields
        self._members: Members | KeptMembers = Members(model, swept)
        self._varied = varied
        self.shape = shape
        self.final = final
        self.t = t
        self.states = states
        """Members by times by values, if there is `t_eval`; NaN once a member has ended."""
        self.failure_count = swept.failure_count
        self.success = self.failure_count == 0
        self.path = swept.path
        self.seed: int | None = None
        """That of the noise and the draws, if there were any. Give it as `seed` to repeat them."""

    def __getstate__(self) -> dict[str, Any]:
        members = self._members
        kept = KeptMembers(members, not self._varied) if isinstance(members, Members) else members
        fetched = ("_reports", "events", "summaries")
        return {**{k: v for k, v in vars(self).items() if k not in fetched}, "_members": kept}

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, name: str) -> Array:
        """One field of `final`."""
        return field_in(self.final, self._fields, name)

    def values(self, name: str) -> Doubles:
        """What each member had for a name that was varied, or that it drew."""
        if not self._varied:
            return self._drawn(name)
        given = entry_of(self._varied, name, "varied name")
        line: Doubles = np.linspace(*given) if isinstance(given, Evenly) else given
        axis = list(self._varied).index(name) if len(self.shape) > 1 else 0
        inner = math.prod(self.shape[axis + 1 :])
        return np.tile(np.repeat(line, inner), math.prod(self.shape[:axis]))

    def _drawn(self, name: str) -> Doubles:
        values = self._members.drawn(name)
        if values.size == 0:
            raise InputError(f"the members share {name!r}")
        return values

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

    def describe(self, member: int) -> str:
        """How a member ended, and what to try after a failure."""
        return self._members.describe(member)

    def __repr__(self) -> str:
        return f"<rhodes.Sweep of shape {self.shape}, with {self.failure_count} failures>"


@with_notes
def sweep(
    model: Model,
    t_span: Sequence[float],
    y0: Start = None,
    method: str = "dopri5",
    t_eval: Array | None = None,
    *,
    over: Mapping[str, Array | Evenly] | None = None,
    paired: bool = False,
    members: int | None = None,
    summarise: str | Sequence[str] = (),
    summarise_from: float | None = None,
    **options: Unpack[Options],
) -> Sweep:
    """Solves every combination of the values in `over`, with the last name varying fastest.

    A name is a parameter, a field whose start it gives, or "noise". With `paired`, member k takes
    value k of each; a frame has a row for each member. Without `over`, give the number of `members`, each with its own noise, and
    its own draw of each start and parameter that is a distribution and has not been given. `y0` is
    one state, or one for each member.

    `summarise` names quantities to keep in place of the states at `t_eval`: "order", "mean", "min"
    or "max". A member that fails ends alone, with a warning.
    """
    if not isinstance(model, Model):
        raise InputError("a sweep needs a rhodes.Model: write the equations as text")
    paired = paired or is_frame(over)
    lines = {} if over is None else dict(over.items())
    rows = next(filter(None, map(rows_of, lines.values())), None) if paired else None
    varied = {
        name: _line_of(name, like(line, rows, f"the line {name!r}")) for name, line in lines.items()
    }
    request, shape = _members_of(varied, paired, members)
    count = math.prod(shape)
    request.summaries = [summarise] if isinstance(summarise, str) else list(summarise)
    request.summarise_from = summarise_from
    y0 = y0 if model.grid else as_pandas(y0)
    is_by_member = is_frame(y0) and not (model.graph and set(y0.columns) <= set(model.fields))
    y0 = model._start_of(like(y0, rows, "y0") if is_by_member else y0, count)
    started = [] if y0 is None else list(y0) if isinstance(y0, Mapping) else model.fields
    times = times_of(t_eval)
    states = None
    if times is not None and not request.summaries:
        states = np.full((count, len(times), model.size), np.nan, model.dtype)

    with model._lock:
        start = model._state_of(y0, count)
        adapt_to(model, start, options)
        settings = options_of(method, times, options)
        request.given = [*started, *model._given]
        draws = members is not None and request.draw_for(model._core)
        is_random = draws or "noise" in varied or is_noisy(model._core, options)
        if is_random and options.get("seed") is None:
            settings.seed = model._seeds.next()
        exchange = Exchange(model._context, model.dtype, start)
        lent = exchange.lend(start, "y0")
        ends, finish = exchange.result((count, model.size))
        swept = _core.sweep(model._core, request, lent, ends, states, span_of(t_span), settings)
        result = Sweep(model, swept, varied, shape, finish(), times, states)
        model._show(result.final)
        result.seed = settings.seed if is_random else None
        del swept
    if result.failure_count:
        warnings.warn(
            f"{result.failure_count} of {count} members failed, and hold their last good state: "
            "see endings and describe()",
            Note,
            stacklevel=3,
        )
    return result


def _line_of(name: str, given: Array | Evenly) -> Doubles | Evenly:
    if isinstance(given, Evenly):
        return given
    values = on_host(given, f"the values of {name!r}")
    if values.ndim != 1:
        raise InputError(f"the values of {name!r} must have one axis, not the shape {values.shape}")
    return values.copy()


def _members_of(
    varied: Mapping[str, Doubles | Evenly], paired: bool, members: int | None
) -> tuple[_core.SweepRequest, tuple[int, ...]]:
    if (members is None) == (not varied):
        raise InputError("a sweep needs either over={name: values} or members=count")
    if members is not None:
        return _core.SweepRequest.alike(members), (members,)
    axes = [
        _core.Axis.evenly(name, *line)
        if isinstance(line, Evenly)
        else _core.Axis.listed(name, line)
        for name, line in varied.items()
    ]
    sizes = tuple(line.num if isinstance(line, Evenly) else len(line) for line in varied.values())
    if paired:
        return _core.SweepRequest.table(axes), sizes[:1]
    return _core.SweepRequest.grid(axes), sizes
