"""The workloads' inputs, bit for bit as workloads.cpp makes them."""

import numpy as np
from numpy.typing import NDArray


def splitmix(counters: NDArray[np.uint64]) -> NDArray[np.uint64]:
    z = counters + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: NDArray[np.uint64] = z ^ (z >> np.uint64(31))
    return mixed


def uniform(stream: int, count: int) -> NDArray[np.float64]:
    bits = splitmix(np.uint64(stream << 40) + np.arange(count, dtype=np.uint64)) >> np.uint64(11)
    return bits.astype(np.float64) * 2.0**-53


def phases(nodes: int) -> NDArray[np.float64]:
    return 2 * np.pi * uniform(1, nodes)


def frequencies(nodes: int) -> NDArray[np.float64]:
    return uniform(2, nodes)


def three_neighbours(nodes: int) -> NDArray[np.int32]:
    """A row for each of three perfect matchings."""
    places = np.arange(nodes)
    neighbours = np.empty((3, nodes), np.int32)
    for m in range(3):
        order = np.argsort(splitmix((3 * places + m).astype(np.uint64)))
        neighbours[m, order] = order[places ^ 1]
    return neighbours
