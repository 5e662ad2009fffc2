"""What a job is, and the sizes and inputs that both sides share."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

SMALL = os.environ.get("SMALL", "0") not in ("", "0")

Array: TypeAlias = Any
"""Of NumPy, CuPy, JAX or PyTorch."""
Call = Callable[[], Any]
"""Returns an array, or a result of Rhodes."""
Side = Literal["rhodes", "peers"]


def read_first(values: Array) -> None:
    float(values.ravel()[0])


@dataclass(frozen=True)
class Run:
    who: str
    call: Call
    steps: int = 1
    """What the time is divided by."""
    wait: Callable[[Array], object] = read_first
    """Returns once the device has computed the result."""


Runs = Iterator[Run]
Job = Callable[[Side], Runs]


def size(whole: int, small: int) -> int:
    return small if SMALL else whole


def uniform(seed: int, *shape: int) -> Array:
    return np.random.default_rng(seed).random(shape)


def neighbours(nodes: int, degree: int) -> Array:
    """Row m holds each node's partner in the m-th random perfect matching."""
    rows = np.empty((degree, nodes), np.int32)
    for m in range(degree):
        order = np.random.default_rng(m).permutation(nodes)
        rows[m, order] = order[np.arange(nodes) ^ 1]
    return rows


def blobs(n: int) -> Array:
    """Round bumps on n × n cells, 32 cells apart."""
    wave = np.sin(2 * np.pi * np.arange(n) / min(64, n))
    return (wave[:, None] * wave) ** 8
