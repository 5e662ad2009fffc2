"""What a sweep knows of its members: on the model's device, or after pickling as plain arrays."""

from __future__ import annotations

import numpy as np

from . import _core
from ._arrays import Array, Doubles, entry_of
from ._errors import InputError
from ._graph import Indices
from ._model import Model

Reports = tuple[Indices, Doubles, Indices, Indices]
Columns = tuple[Indices, Indices, Indices, Doubles]
Summaries = dict[str, tuple[Doubles, ...]]

_CANCELLED = _core.endings.index("cancelled")


class Members:
    def __init__(self, model: Model, core: _core.Model, swept: _core.Swept, count: int) -> None:
        self.model = model
        self.core = core
        self.swept = swept
        self._count = count

    def __del__(self) -> None:
        self.model._discard(vars(self), "swept")

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of one member's values for each parameter and field."""
        model = self.model
        sites = model.grid.shape if model.grid else (-1,)
        found = {name: sites if kind else () for name, kind in model._kinds.items()}
        found.update((name, (-1,)) for name, kind in model._kinds.items() if kind == "series")
        found.update((name, shape) for name, (_, shape) in model._fields.items())
        return {"weight": sites, "delay": sites, **found} if model.graph else found

    def drawn(self, name: str) -> Doubles:
        """Empty for a name that they share."""
        shape = entry_of(self.shapes(), name, "parameter or field")
        with self.model._lock:
            values = self.swept.values(self.core, name, 0, self._count)
        return values.reshape(self._count, *shape) if values.size else values

    def own_values(self, member: int) -> dict[str, Doubles]:
        """Of each name that the members differ in."""
        with self.model._lock:
            core = self.core
            return {name: self.swept.values(core, name, member, 1) for name in self.swept.varied()}

    def reports(self) -> Reports:
        with self.model._lock:
            endings, times, steps, rejections = self.swept.reports()
        return (
            self._padded(endings, _CANCELLED),
            self._padded(times, np.nan),
            self._padded(steps, 0),
            self._padded(rejections, 0),
        )

    def _padded(self, values: Array, absent: float) -> Array:
        """For the members that a cancelled sweep had not begun."""
        missing = self._count - len(values)
        return np.pad(values, (0, missing), constant_values=absent) if missing else values

    def events(self) -> Columns:
        return self.swept.events()

    def summaries(self) -> Summaries:
        with self.model._lock:
            found: Summaries = {name: self.swept.summary(name) for name in self.swept.summaries}
        if not self.swept.is_cancelled:
            return found
        is_cut_short = self.reports()[0] == _CANCELLED
        return {
            name: tuple(np.where(is_cut_short, np.nan, self._padded(each, 0)) for each in columns)
            for name, columns in found.items()
        }

    def describe(self, member: int) -> str:
        if (
            self.swept.is_cancelled
            and 0 <= member < self._count
            and np.isnan(self.reports()[1][member])
        ):
            return f"member {member}: cancelled before it began"
        with self.model._lock:
            return self.swept.describe(member)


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
