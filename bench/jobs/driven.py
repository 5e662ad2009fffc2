"""Texts with inputs in time, events, draws and materials, beside plain ones of the same size.

They have no peers and no targets.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from .job import SMALL, Run, Runs
from .libraries import rhodes

DEVICE: Literal["cpu", "gpu"] = "cpu" if SMALL else "gpu"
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
DIFFUSIONS = {
    "plain": "lap(u)",
    "pulses": "lap(u) + (t % 24 < 1)",
    "material": "diffusion(k, u)",
    "porous": "lap(u^2) / 2",
}


def dosing(size: int, drive: str, event: str) -> Runs:
    text = 'parameters.on = "uniform:0,24"\ninitial.blood = "20 + on"\n'
    text += f'equations = {{ gut = "{drive} - 1.5 * gut", blood = "1.5 * gut - 0.1 * blood" }}'
    model = rhodes.Model(text + event, device=DEVICE)
    yield Run("rhodes", lambda: rhodes.sweep(model, (0, 240), members=size, seed=0))


def network(size: int, drive: str) -> Runs:
    text = 'kind = "network"\nangles = ["a"]\nnode_parameters.on = "uniform:0,24"\n'
    text += 'initial.a = "uniform:0,6"\nedges.pull = "sin(a_j - a_i)"\n'
    text += f'equations.a = "on / 10 + pull + {drive}"'
    model = rhodes.Model(text, graph=f"regular:n={size},degree=3", device=DEVICE)
    start = model.start()
    yield Run("rhodes", lambda: rhodes.solve(model, (0, 100), start))


def plate(size: int, term: str) -> Runs:
    text = f'kind = "stencil"\ncell_parameters.k = "uniform:0.1,1"\nequations.u = "{term} + 0 * k"'
    grid = rhodes.Grid((size, size), boundaries="dirichlet=0")
    model = rhodes.Model(text, grid=grid, device=DEVICE)
    start = np.ones(model.size)
    yield Run("rhodes", lambda: rhodes.solve(model, (0, 200), start, "rk4", dt=0.1))


def driven_models() -> dict[str, Callable[[], Runs]]:
    scale = 1 if SMALL else 16
    found: dict[str, Callable[[], Runs]] = {}
    for name, (drive, event) in INPUTS.items():
        for size in (1, 4096 * scale):
            found[f"driven/dosing/{name}/{size}"] = partial(dosing, size, drive, event)
        # Each node's own switches end a step of all, so their cost grows as the square of the size.
        largest = 4000 if name == "own-pulse" else 12_500 * scale
        for size in () if event else (1000, largest):
            found[f"driven/network/{name}/{size}"] = partial(network, size, drive)
    for name, term in DIFFUSIONS.items():
        for size in (64, 128 * scale):
            found[f"driven/plate/{name}/{size}"] = partial(plate, size, term)
    return found
