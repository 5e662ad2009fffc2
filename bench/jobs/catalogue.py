"""Every job that one side runs from Python, by name."""

from collections.abc import Callable
from functools import partial

from .driven import driven_models
from .job import Runs, Side
from .kernels import KERNEL_PEERS
from .studies import STUDIES
from .survey import survey


def catalogue(side: Side, seed: int, draws: int) -> dict[str, Callable[[], Runs]]:
    shared = {name: partial(job, side) for name, job in (STUDIES | survey(seed, draws)).items()}
    return {**KERNEL_PEERS, **shared} if side == "peers" else {**shared, **driven_models()}
