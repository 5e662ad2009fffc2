"""Going on from an earlier result, or from a checkpoint's file."""

from __future__ import annotations

import json
import math
import os

import numpy as np

from . import _core
from ._errors import InputError
from ._options import OF_STEPS, Keywords

File = str | os.PathLike[str]

_INHERITED = OF_STEPS | {"keep_history"}
_ENTRY = "python/options"


def inherit(options: Keywords, earlier: Keywords) -> None:
    """How the steps are taken stays as it was, unless it is given."""
    for name in _INHERITED & earlier.keys():
        options.setdefault(name, earlier[name])


def later_span(span: tuple[float, float], reached: float) -> tuple[float, float]:
    if not math.isclose(span[0], reached, rel_tol=1e-14):
        raise InputError(
            f"the result to resume ended at t = {reached}, so t_span must start there, "
            f"and not at {span[0]}"
        )
    return reached, span[1]


def store_options(run: _core.Run, options: Keywords) -> None:
    """In each checkpoint, for the call that resumes it."""
    if options.get("checkpoint"):
        kept = {name: options[name] for name in _INHERITED & options.keys()}
        run.store(_ENTRY, json.dumps(kept, default=np.ndarray.tolist))


class CheckpointFile:
    """`result` names the class that would have done in its place."""

    def __init__(self, file: File, result: str) -> None:
        if not isinstance(file, str | os.PathLike):
            raise InputError(
                f"resume takes a rhodes.{result} or a checkpoint's file, not {type(file).__name__}"
            )
        self._file = os.fspath(file)
        self._core = _core.Checkpoint(self._file)
        self.options: Keywords = json.loads(self._core.text(_ENTRY) or "{}")
        """Those that it can tell, of its run."""
        if seed := self._core.text("settings/seed"):
            self.options.setdefault("seed", int(seed))

    def resume(self, run: _core.Run) -> None:
        run.resume(self._core, self._file)
