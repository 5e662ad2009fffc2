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
from inputs import frequencies, phases, three_neighbours, uniform

MODELS = Path(__file__).parents[1] / "examples/models"
Job = tuple[Callable[[], cupy.ndarray], int]


def network() -> Job:
    targets = np.tile(np.arange(1000), 3)
    graph = rhodes.Graph.from_edges(1000, three_neighbours(1000).ravel(), targets)
    parameters = {"omega": frequencies(1000)}
    model = rhodes.Model(MODELS / "kuramoto.toml", graph=graph, parameters=parameters)
    start = cupy.asarray(phases(1000))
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
