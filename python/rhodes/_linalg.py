"""Batches of matrices, in the last two axes of an array.

The work is done where the matrices are, unless `device` says otherwise, and the result is an array
of their library. float32 stays so, and other NumPy arrays become float64. A member that fails
raises `MemberError`, or with `check=False` just gets NaN.
"""

from __future__ import annotations

import threading
from collections.abc import Callable

import numpy as np

from . import _core
from ._arrays import (
    Array,
    Device,
    Exchange,
    is_on_gpu,
    library_of,
    on_host,
    open_context,
    precision_of,
)
from ._errors import InputError, MemberError
from ._labels import like, rows_of, squared
from ._notes import with_notes

_of_thread = threading.local()


@with_notes
def cholesky(
    k: Array, *, jitter: float = 0, check: bool = True, device: Device | None = None
) -> Array:
    """L with K = L Lᵀ, from the lower triangle of K.

    If `jitter` is positive, a member that is not positive definite is tried again with that on its
    diagonal, then with ten times as much, up to six times.
    """
    batch = _Batch(k, device, check)
    return batch.run(
        batch.shape, lambda out: _core.cholesky(batch.context, batch.lent, out, jitter)
    )


@with_notes
def inverse(a: Array, *, check: bool = True, device: Device | None = None) -> Array:
    """By partial pivoting."""
    batch = _Batch(a, device, check)
    return batch.run(batch.shape, lambda out: _core.inverse(batch.context, batch.lent, out))


@with_notes
def log_density(
    k: Array,
    y: Array,
    mean: Array | None = None,
    *,
    jitter: float = 0,
    check: bool = True,
    device: Device | None = None,
) -> Array:
    """Of a Gaussian with the covariance K, of which the lower triangle is read, at the vectors y.

    Each argument has the same leading axes, or none, and is then shared by all members.
    """
    batch = _Batch(k, device, check)
    points = batch.vectors(y, "y")
    centres = None if mean is None else batch.vectors(mean, "the mean")
    return batch.run(
        batch.members,
        lambda out: _core.log_density(batch.context, batch.lent, points, centres, out, jitter),
    )


class _Batch:
    def __init__(self, matrices: Array, device: Device | None, check: bool) -> None:
        self._labels = rows_of(matrices)
        if library_of(matrices) == "numpy":
            matrices = squared(matrices, "the matrix")
            is_float = getattr(matrices, "dtype", None) == np.float32
            matrices = on_host(matrices, "the matrices", np.float32 if is_float else np.float64)
        self.shape = tuple(matrices.shape)
        if len(self.shape) < 2 or self.shape[-1] != self.shape[-2] or self.shape[-1] == 0:
            raise InputError(
                f"the last two axes must be a square matrix, but the shape is {self.shape}"
            )
        self.members = self.shape[:-2]
        self.context = _context_for(device or ("gpu" if is_on_gpu(matrices) else "cpu"), matrices)
        self._exchange = Exchange(self.context, precision_of(matrices.dtype), matrices)
        self.lent = self._exchange.lend(matrices, "the matrices")
        self._check = check

    def vectors(self, given: Array, what: str) -> object:
        if rows_of(given) is not None:
            given = like(given.T, self._labels, what).T
        shape = tuple(np.shape(given))
        if shape[-1:] != self.shape[-1:] or (shape[:-1] and self.members not in ((), shape[:-1])):
            raise InputError(
                f"{what} has the shape {shape}, which does not suit {(*self.members, *self.shape[-2:])}"
            )
        self.members = self.members or shape[:-1]
        return self._exchange.lend(given, what)

    def run(self, shape: tuple[int, ...], work: Callable[[object], list[tuple[int, str]]]) -> Array:
        out, finish = self._exchange.result(shape)
        failures = [] if 0 in shape else work(out)
        if not failures or not self._check:
            return finish()
        places = {
            tuple(int(i) for i in np.unravel_index(member, self.members)): cause
            for member, cause in failures
        }
        first, cause = next(iter(places.items()))
        error = MemberError(
            f"{len(places)} of the matrices failed; the first, at {first}, is {cause}"
        )
        error.failures, error.result = places, finish()
        raise error


def _context_for(device: str, matrices: Array) -> _core.Context:
    contexts = vars(_of_thread)
    key = f"{device} {matrices.__dlpack_device__() if is_on_gpu(matrices) else ''}"
    if key not in contexts:
        contexts[key] = open_context(device)
    found: _core.Context = contexts[key]
    return found
