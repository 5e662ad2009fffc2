"""Times three workloads as text from Python, beside the built-in models in rhodes_bench.

Usage: text_models.py RHODES_BENCH. It needs a GPU and CuPy. Each workload runs in two new
processes: one with an empty cache, and one with what that left.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cupy
import numpy as np
import rhodes
from numpy.typing import NDArray

MODELS = Path(__file__).parents[1] / "examples/models"
Job = tuple[Callable[[], cupy.ndarray], int]


def splitmix(counters: NDArray[np.uint64]) -> NDArray[np.uint64]:
    z = counters + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: NDArray[np.uint64] = z ^ (z >> np.uint64(31))
    return mixed


def uniform(stream: int, count: int) -> NDArray[np.float64]:
    """As in workloads.cpp."""
    bits = splitmix(np.uint64(stream << 40) + np.arange(count, dtype=np.uint64)) >> np.uint64(11)
    return bits.astype(np.float64) * 2.0**-53


def network() -> Job:
    nodes = np.arange(1000)
    neighbours = np.empty((3, 1000), int)
    for m in range(3):
        order = np.argsort(splitmix((3 * nodes + m).astype(np.uint64)))
        neighbours[m, order] = order[nodes ^ 1]
    graph = rhodes.Graph.from_edges(1000, neighbours.ravel(), np.tile(nodes, 3))
    model = rhodes.Model(
        MODELS / "kuramoto.toml", graph=graph, parameters={"omega": uniform(2, 1000)}
    )
    start = cupy.asarray(2 * np.pi * uniform(1, 1000))
    return lambda: rhodes.solve(model, (0, 10), start, "rk4", dt=0.01).final, 1000


def heat() -> Job:
    model = rhodes.Model(MODELS / "heat.toml", grid=(1000, 1000), parameters={"diffusivity": 1e-3})
    start = cupy.asarray(uniform(1, model.size))
    return lambda: rhodes.solve(model, (0, 4800), start, "euler", dt=1).final, 4800


def lorenz() -> Job:
    model = rhodes.Model(MODELS / "lorenz.toml")
    over = {"rho": rhodes.Evenly(0, 21 - 21 / 2**20, 2**20)}
    start = cupy.asarray([1.0, 0, 0])
    return (
        lambda: rhodes.sweep(model, (0, 1), start, over=over, dt=0.01, rtol=1e-8, atol=1e-8).final,
        1,
    )


WORKLOADS = {"net-1k": network, "heat-1000": heat, "lorenz-sweep": lorenz}


def measure(name: str) -> dict[str, float]:
    cupy.zeros(1).get()
    began = time.perf_counter()
    run, units = WORKLOADS[name]()
    run()
    first = time.perf_counter() - began
    times = []
    for _ in range(21):
        began = time.perf_counter()
        final = run()
        times.append(time.perf_counter() - began)
    return {
        "first": first,
        "us": 1e6 * statistics.median(times) / units,
        "check": float(np.mean(final.get() ** 2)),
    }


def main(bench: str) -> None:
    print("workload      text µs    C++ µs  ratio  first s  cached s  difference of checks")
    for name in WORKLOADS:
        with tempfile.TemporaryDirectory() as cache:
            # The driver keeps what NVRTC has compiled too.
            own = {**os.environ, "RHODES_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
            cold, warm = (
                json.loads(subprocess.check_output([sys.executable, __file__, name], env=own))
                for _ in range(2)
            )
        command = [bench, f"--benchmark_filter=^yardstick/{name}/", "--benchmark_format=json"]
        cpp = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["benchmarks"][
            0
        ]
        print(
            f"{name:12} {warm['us']:8.2f} {cpp['us']:9.2f} {warm['us'] / cpp['us']:6.3f} "
            f"{cold['first']:8.2f} {warm['first']:9.3f}  {abs(warm['check'] / cpp['check'] - 1):.1e}"
        )


if __name__ == "__main__":
    if sys.argv[1] in WORKLOADS:
        print(json.dumps(measure(sys.argv[1])))
    else:
        main(sys.argv[1])
