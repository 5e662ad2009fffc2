"""What Rhodes raises, and how it warns."""

from __future__ import annotations

from typing import Any

import numpy as np


class Error(Exception):
    """The base of Rhodes's exceptions."""


class InputError(Error, ValueError):
    """A bad argument, text or file. Nothing has been changed."""


class DeviceError(Error, RuntimeError):
    """The GPU or a compiler is absent, or has failed."""


class OutOfMemoryError(Error, MemoryError):
    """The problem does not fit the device."""


class SolveError(Error, RuntimeError):
    """A solve could not go on. `result` is the `Solution` up to the last good state."""

    result: Any = None


class MemberError(Error, np.linalg.LinAlgError):
    """Some matrices of a batch failed. `result` has NaN for them, and is good for the others."""

    failures: dict[tuple[int, ...], str]
    result: Any


class Note(UserWarning):
    """Something that may not be what was meant, or that rounding may spoil."""
