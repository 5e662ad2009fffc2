"""Times texts with inputs in time, events, draws and materials, beside plain ones of the same size.

Usage: driven_models.py [cpu|gpu [NAME...]]
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import rhodes

Job = Callable[[], Any]
DOSE = '\n[[events]]\n{}\nset = {{ gut = "gut + 100"{} }}'
INPUTS = {
    "plain": ("1", ""),
    "wave": ("sin(t)", ""),
    "pulses": ("24 * (t % 24 < 1)", ""),
    "own-pulse": ("24 * (on < t < on + 1)", ""),
    "schedule": ("0", DOSE.format('at = { first = "on", every = 24 }', "")),
    "deadline": ("0", DOSE.format('when = "t > on"', ', on = "on + 24"')),
    "threshold": ("0", DOSE.format('when = "blood < 10"', "")),
}
WALLS = {
    "plain": "lap(u)",
    "pulses": "lap(u) + (t % 24 < 1)",
    "material": "diffusion(k, u)",
    "porous": "lap(u^2) / 2",
}


def dosing(device: Any, size: int, drive: str, event: str) -> Job:  # noqa: ANN401
    text = 'parameters.on = "uniform:0,24"\ninitial.blood = "20 + on"\n'
    text += f'equations = {{ gut = "{drive} - 1.5 * gut", blood = "1.5 * gut - 0.1 * blood" }}'
    model = rhodes.Model(text + event, device=device)
    return lambda: rhodes.sweep(model, (0, 240), members=size, seed=0)


def network(device: Any, size: int, drive: str) -> Job:  # noqa: ANN401
    text = 'kind = "network"\nangles = ["a"]\nnode_parameters.on = "uniform:0,24"\n'
    text += 'initial.a = "uniform:0,6"\nedges.pull = "sin(a_j - a_i)"\n'
    text += f'equations.a = "on / 10 + pull + {drive}"'
    model = rhodes.Model(text, graph=f"regular:n={size},degree=3", device=device)
    start = model.start()
    return lambda: rhodes.solve(model, (0, 100), start)


def plate(device: Any, size: int, slope: str) -> Job:  # noqa: ANN401
    text = f'kind = "stencil"\ncell_parameters.k = "uniform:0.1,1"\nequations.u = "{slope} + 0 * k"'
    grid = rhodes.Grid((size, size), boundaries="dirichlet=0")
    model = rhodes.Model(text, grid=grid, device=device)
    start = np.ones(model.size)
    return lambda: rhodes.solve(model, (0, 200), start, "rk4", dt=0.1)


def jobs(device: str) -> dict[str, Callable[[], Job]]:
    scale = 16 if device == "gpu" else 1
    found: dict[str, Callable[[], Job]] = {}
    for name, (drive, event) in INPUTS.items():
        for size in (1, 4096 * scale):
            found[f"dosing/{name}/{size}"] = partial(dosing, device, size, drive, event)
        # Each node's own switches end a step of all, so their cost grows as the square of the size.
        most = 4000 if name == "own-pulse" else 12_500 * scale
        for size in () if event else (1000, most):
            found[f"network/{name}/{size}"] = partial(network, device, size, drive)
    for name, slope in WALLS.items():
        for size in (64, 128 * scale):
            found[f"plate/{name}/{size}"] = partial(plate, device, size, slope)
    return found


def main(device: str = "gpu", *wanted: str) -> None:
    print(f"{'workload':28}{'ms':>10}{'steps':>10}  path")
    for name, make in jobs(device).items():
        if wanted and not any(each in name for each in wanted):
            continue
        run = make()
        result = run()
        times = []
        for _ in range(3):
            began = time.perf_counter()
            run()
            times.append(time.perf_counter() - began)
        median = 1e3 * statistics.median(times)
        print(f"{name:28}{median:10.3f}{np.mean(result.steps):10.0f}  {result.path}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
