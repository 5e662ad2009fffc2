"""Jobs drawn at random, so that speed cannot be fitted to a list. A name says what was drawn.

A seed's jobs depend on the order of the draws, which therefore must not change.
"""

from collections.abc import Callable

from ..job import Job
from .draw import Draw, Problem
from .networks import Network
from .solves import Solve
from .stencils import Stencil
from .systems import System

FAMILIES: list[Callable[[Draw], Problem]] = [Network, Stencil, Network, Stencil, Network, System]


def survey(seed: int, count: int) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    for k in range(count):
        draw = Draw(seed, k)
        solve = Solve(FAMILIES[k % len(FAMILIES)](draw), draw)
        jobs[f"draw-{k}/{solve.name}"] = solve.runs
    return jobs
