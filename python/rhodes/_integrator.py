"""A solve that is advanced by hand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Doubles, on_host
from ._errors import InputError
from ._model import Model
from ._notes import with_notes
from ._options import described, take_scipy_names
from ._problem import Function, Problem, Progress, lock_of
from ._solve import Events
from ._states import Start, field_in


class Integrator:
    """It keeps its state on the device, with its step size, history, noise and events.

    Between calls of `advance_to`, assign to `y` or to a field, or `set` the model's parameters. It
    takes the arguments of `solve`, but for those of saves and files.
    """

    @with_notes
    def __init__(
        self,
        fun: Model | Function,
        t0: float = 0,
        y0: Start = None,
        method: str | None = None,
        *,
        events: Function | Sequence[Function] | None = None,
        args: Sequence[Any] | None = None,
        progress: Progress | None = None,
        **options: Any,  # noqa: ANN401
    ) -> None:
        self._fun = fun
        self._is_busy = False
        if (start := on_host(t0, "t0")).ndim != 0:
            raise InputError("t0 is the first time alone: give the later ones to advance_to")
        take_scipy_names(options, method)
        with lock_of(fun):
            has_past = options.get("past") is not None
            self._problem = problem = Problem(fun, y0, options, progress, events, args)
            if isinstance(fun, Model) and y0 is not None and not has_past:
                fun._refuse_restart(float(start), problem.start)
            run = described(_core.INTEGRATOR, options)
            run.over(problem.core, float(start), float(start), None)
            self.seed = problem.choose_seed(run, options)
            """That of the noise, if there is any."""
            self.device = problem.exchange.device
            self.formulation = problem.formulation
            lent = problem.exchange.lend(problem.start, "y0")
            self._core = _core.Stepper(problem.core, run, problem.callbacks, lent)

    def __del__(self) -> None:
        if isinstance(model := vars(self).get("_fun"), Model):
            model._discard(vars(self), "_core")

    def __reduce__(self) -> str:
        raise TypeError("an Integrator cannot be pickled or copied: a Solution can, to resume from")

    @with_notes
    def advance_to(self, t: float) -> str:
        """Steps to exactly `t`, and returns "reached"; or else "event", "steady" or "cancelled".

        Raises `SolveError` if it cannot go on, and then holds the last good state.
        """
        with lock_of(self._fun):
            self._require_rest()
            self._is_busy = True
            try:
                self._core.advance_to(float(t))
            finally:
                self._is_busy = False
            return self._core.statistics.ending

    def _require_rest(self) -> None:
        if self._is_busy:
            raise InputError(
                "the integrator is within advance_to, and cannot be used until it ends"
            )

    @property
    def y(self) -> Array:
        """A copy of the state, in the library and on the device of `y0`."""
        with lock_of(self._fun):
            self._require_rest()
            state, finish = self._problem.exchange.result((self._problem.size,))
            self._core.read(state)
            copy = finish()
            if isinstance(copy, np.ndarray):
                # Writing to it would change nothing.
                copy.flags.writeable = False
            return self._fun._show(copy) if isinstance(self._fun, Model) else copy

    @y.setter
    def y(self, given: Start) -> None:
        """In any form of `y0`. Fields that a dict leaves out stay as they are."""
        with lock_of(self._fun):
            if isinstance(model := self._fun, Model):
                state = model._state_of(model._changed(self.y, given))
                if self.device != model.device:
                    state = on_host(state, "y", model.dtype)
            else:
                self._require_rest()
                state = on_host(given, "y")
            self._core.write(self._problem.exchange.lend(state, "y"))

    def __getitem__(self, name: str) -> Array:
        """A copy of one field."""
        return field_in(self.y, self._problem.fields, name)

    def __setitem__(self, name: str, given: Array) -> None:
        self.y = {name: given}

    @property
    def t(self) -> float:
        return self._core.statistics.time

    @property
    def steps(self) -> int:
        """This and the rest are of all calls so far."""
        return self._core.statistics.steps

    @property
    def rejections(self) -> int:
        return self._core.statistics.rejections

    @property
    def nfev(self) -> int:
        return self._core.statistics.evaluations

    @property
    def events(self) -> Events:
        with lock_of(self._fun):
            return Events(*self._core.statistics.events())

    @property
    def changed_parameters(self) -> dict[str, float | Doubles]:
        """What events have set, as of the last `advance_to`. The model keeps its own values."""
        with lock_of(self._fun):
            return self._core.changes()

    @property
    def path(self) -> str:
        with lock_of(self._fun):
            return self._core.statistics.path

    @property
    def reason(self) -> str:
        with lock_of(self._fun):
            return self._core.statistics.reason

    def __repr__(self) -> str:
        return f"<rhodes.Integrator at t = {self.t}, after {self.steps} steps>"
