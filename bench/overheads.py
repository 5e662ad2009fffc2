#!/usr/bin/env python3
"""Times what an input or a probe adds to a step, and how spikes scale with the neurons.

Each row is a case, the microseconds of a step, and the ratio to the first row of its group.
Arguments choose groups by name. SMALL=1 shrinks them, for a CPU.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import rhodes
from jobs.in_rhodes import graph_of, solving, stepping
from jobs.job import Call, neighbours, size, uniform

STEPS = size(2000, 40)
DT = 0.005
Cases = Iterator[tuple[str, Call]]

NETWORK = """kind = "network"
edges.pull = "weight * sin(u_j - u_i)"
equations.u = "pull / 10 + drive * sin(u)"
"""
STENCIL = """kind = "stencil"
equations = { u = "v", v = "lap(u) + drive * sin(u)" }
"""
SPIKING = """kind = "network"
node_parameters.drive = "uniform:1.2,2.2"
initial.v = "uniform:0,1"
equations = { v = "drive - v - 0.02 * s", s = "-5 * s" }
events = [{ when = "v > 1", check = "each step", set.v = "0", send.s = "weight" }]
"""


def step_time(call: Call) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return 1e6 * min(once() for _ in range(5)) / STEPS


def inputs_and_probes(make: Callable[[str], rhodes.Model], source: str) -> Cases:
    plain = make(source + "parameters.drive = 0.5")
    x0, end = uniform(1, plain.size), STEPS * DT
    yield "plain", stepping(plain, x0, DT, STEPS)
    for between, knots in (("linear", STEPS), ("cubic", STEPS), ("hold", STEPS // 20)):
        model = make(source + f'inputs.drive.between = "{between}"')
        model.set(drive=rhodes.Series(np.linspace(0, end, knots + 1), uniform(2, knots + 1)))
        yield f"{between} input of {knots} intervals", stepping(model, x0, DT, STEPS)
    for every in (1, 10, 100):
        options = {"save": "u", "sites": np.arange(64), "save_every": every * DT}
        yield f"64 probes every {every}", solving(plain, x0, end, method="rk4", dt=DT, **options)


def network(nodes: int) -> Cases:
    graph = graph_of(neighbours(size(nodes, 100), 10))
    return inputs_and_probes(lambda source: rhodes.Model(source, graph=graph), NETWORK)


def stencil(side: int) -> Cases:
    grid = (size(side, 16),) * 2
    return inputs_and_probes(lambda source: rhodes.Model(source, grid=grid), STENCIL)


def spikes() -> Cases:
    for nodes in (4_000, 40_000, 400_000):
        graph = graph_of(neighbours(size(nodes, nodes // 100), 40))
        model = rhodes.Model(SPIKING, graph=graph)
        yield f"{nodes} neurons", stepping(model, model.start(), DT, STEPS, "euler")


GROUPS: dict[str, Callable[[], Cases]] = {
    "network-4k": partial(network, 4_000),
    "network-400k": partial(network, 400_000),
    "stencil-256": partial(stencil, 256),
    "stencil-2048": partial(stencil, 2048),
    "spikes": spikes,
}

if __name__ == "__main__":
    for group in sys.argv[1:] or GROUPS:
        first = 0.0
        for name, call in GROUPS[group]():
            taken = step_time(call)
            first = first or taken
            print(f"{group},{name},{taken:.2f},{taken / first:.2f}", flush=True)
