"""What a sweep knows of its members: on the model's device, or after pickling as plain arrays."""

from __future__ import annotations

import math

import numpy as np

from . import _core
from ._arrays import Doubles, entry_of
from ._errors import InputError
from ._graph import Indices
from ._model import Model

Reports = tuple[Indices, Doubles, Indices, Indices]
Columns = tuple[Indices, Indices, Indices, Doubles]
Summaries = dict[str, tuple[Doubles, Doubles, Doubles, Doubles]]


class Members:
    def __init__(self, model: Model, swept: _core.Swept) -> None:
        self._model = model
        self._swept = swept

    def __del__(self) -> None:
        # Its memory goes back to the model's context, which another thread may be using.
        model = self._model
        model._discarded.append(vars(self).pop("_swept"))
        if model._lock.acquire(blocking=False):
            model._discarded.clear()
            model._lock.release()

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of one member's values for each parameter and field."""
        found = {name: np.shape(value) for name, value in self._model.parameters.items()}
        found.update((name, shape) for name, (_, shape) in self._model._fields.items())
        return found

    def drawn(self, name: str) -> Doubles:
        """Empty for a name that they share."""
        shape = entry_of(self.shapes(), name, "parameter or field")
        return self._swept.drawn(name, math.prod(shape)).reshape(-1, *shape)

    def reports(self) -> Reports:
        with self._model._lock:
            return self._swept.reports()

    def events(self) -> Columns:
        return self._swept.events()

    def summaries(self) -> Summaries:
        with self._model._lock:
            return {name: self._swept.summary(name) for name in self._swept.summaries}

    def describe(self, member: int) -> str:
        with self._model._lock:
            return self._swept.describe(member)


class KeptMembers:
    """The same without the model, so that it can be unpickled where there is no GPU."""

    def __init__(self, members: Members, has_draws: bool) -> None:
        self._drawn = {name: members.drawn(name) for name in members.shapes() if has_draws}
        self._reports = members.reports()
        self._events = members.events()
        self._summaries = members.summaries()
        failed = np.flatnonzero(self._reports[0] >= _core.endings.index("not finite"))
        self._failures = {member: members.describe(member) for member in failed.tolist()}

    def drawn(self, name: str) -> Doubles:
        values: Doubles = entry_of(self._drawn, name, "parameter or field")
        return values

    def reports(self) -> Reports:
        return self._reports

    def events(self) -> Columns:
        return self._events

    def summaries(self) -> Summaries:
        return self._summaries

    def describe(self, member: int) -> str:
        endings, times, _, _ = self._reports
        if not 0 <= member < len(times):
            raise InputError(f"there is no member {member} among {len(times)}")
        usual = f"member {member}: {_core.endings[endings[member]]} at t = {times[member]:g}"
        return self._failures.get(member, usual)
