"""Timing every formulation of a network."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from . import _core
from ._arrays import on_host
from ._model import Model
from ._notes import with_notes
from ._states import Start


class Timing(NamedTuple):
    obstacle: str
    """Why it could not run. If it did, this is empty and the rest is set."""
    separated: bool
    path: str
    evaluation_seconds: float
    step_seconds: float
    """Of RK4, for all members."""
    set_up_seconds: float
    bytes: int
    difference: float
    """The largest from the reference's f, over the largest magnitude in that."""


@dataclass(frozen=True)
class Comparison:
    """It prints as a table."""

    formulations: dict[str, Timing]
    fastest: str
    automatic: str
    _table: str = field(repr=False)

    def __str__(self) -> str:
        return self._table


@with_notes
def compare(model: Model, y: Start = None, *, members: int = 1, seconds: float = 0.1) -> Comparison:
    """At the state `y`, or at random values. Each timing takes about `seconds`.

    With several `members`, a step is that of a sweep of so many.
    """
    with model._lock:
        state = on_host(() if y is None else model._state_of(model._start_of(y)), "y")
        rows, fastest, automatic, table = _core.compare(model._core, state, seconds, members)
    return Comparison({row[0]: Timing(*row[1:]) for row in rows}, fastest, automatic, table)
