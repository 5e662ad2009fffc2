"""What Rhodes raises, and how it warns."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import numpy as np

from . import _core

if TYPE_CHECKING:
    from ._solve import Solution

P = ParamSpec("P")
R = TypeVar("R")


class Error(Exception):
    """The base of Rhodes's exceptions."""


class InputError(Error, ValueError):
    """A bad argument, text or file. Nothing has been changed."""


class DeviceError(Error, RuntimeError):
    """The GPU or a compiler is absent, or has failed."""


class OutOfMemoryError(Error, MemoryError):
    """The problem does not fit the device."""


class SolveError(Error, RuntimeError):
    """A solve could not go on. `result` has its saves so far, and the last good state."""

    result: Solution | None = None


class MemberError(Error, np.linalg.LinAlgError):
    """Some matrices of a batch failed. `result` has NaN for them, and is good for the others."""

    failures: dict[tuple[int, ...], str]
    result: Any


class Note(UserWarning):
    """Something that may not be what was meant, or that rounding may spoil."""


def with_notes(function: Callable[P, R]) -> Callable[P, R]:
    """Turns the notes that the library has kept during a call into warnings."""

    @functools.wraps(function)
    def noting(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        finally:
            for note in _core.take_notes():
                warnings.warn(note, Note, stacklevel=2)

    return noting
