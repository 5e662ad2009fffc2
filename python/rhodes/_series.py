"""Recorded inputs."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._arrays import Array, Doubles, on_host
from ._errors import InputError
from ._labels import as_pandas, is_frame, is_series


class Series:
    """What a model's input is given: rising `times`, and `values` with a row for each.

    A row is one number, or one for each node, edge or cell. A pandas Series or frame may stand for
    both, with the times as its index; a frame's columns are then matched to the nodes.
    """

    def __init__(self, times: Array, values: Array | None = None) -> None:
        if values is None:
            values = as_pandas(times)
            if not (is_series(values) or is_frame(values)):
                raise InputError("a Series takes times and values")
            times = values.index
        if _is_dated(times):
            raise InputError("the times of a Series are numbers: convert dates to the model's unit")
        self._frame = values if is_frame(values) else None
        self.times = on_host(times, "the times of a Series").copy()
        self.values = on_host(values, "the values of a Series").copy()
        if self.times.ndim != 1 or self.values.shape[:1] != self.times.shape:
            raise InputError(
                f"a Series needs a row of values for each time, but the shapes are "
                f"{self.times.shape} and {self.values.shape}"
            )

    def __repr__(self) -> str:
        return f"<rhodes.Series of {len(self.times)} times, with rows of shape {self.values.shape[1:]}>"


def _is_dated(times: Any) -> bool:  # noqa: ANN401
    return getattr(getattr(times, "dtype", None), "kind", "") in ("M", "m")


def packed(times: Doubles, values: Doubles) -> Doubles:
    """As the library holds a series."""
    width = values.size // len(times) if len(times) else 1
    return np.concatenate([[len(times), width], times, values.ravel()])


def unpacked(data: Doubles) -> Series:
    count, width = int(data[0]), int(data[1])
    values = data[2 + count : 2 + count * (1 + width)]
    return Series(data[2 : 2 + count], values.reshape(count, width) if width > 1 else values)
