"""Turning the library's notes into warnings."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _core
from ._errors import Note

P = ParamSpec("P")
R = TypeVar("R")


def with_notes(function: Callable[P, R]) -> Callable[P, R]:
    """Warns of the notes that the library has kept during a call."""

    @functools.wraps(function)
    def noting(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        finally:
            for note in _core.take_notes():
                warnings.warn(note, Note, stacklevel=2)

    return noting
