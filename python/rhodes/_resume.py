"""Going on from an earlier result, or from a checkpoint's file."""

from __future__ import annotations

import hashlib
import json
import math
import os
from pathlib import Path

import numpy as np

from . import _core
from ._arrays import Array, Doubles, Precision, on_host
from ._errors import InputError
from ._options import OF_STEPS, Keywords, times_of

File = str | os.PathLike[str]

_INHERITED = OF_STEPS | {"keep_history"}
_QUANTITIES = {
    "observe",
    "fields",
    "summarise",
    "summarise_from",
    "save",
    "sites",
    "average",
    "loss",
}
_IN_FILES = _INHERITED | _QUANTITIES | {"save_every"}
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


def spare_output(options: Keywords, earlier: Keywords) -> None:
    """A run that resumes a result has only its own rows to write."""
    for name in ("out", "plot"):
        new, old = options.get(name), earlier.get(name)
        if new and old and Path(new).is_file() and Path(old).exists() and Path(new).samefile(old):
            raise InputError(
                f"{os.fspath(new)} is of the result to resume, and would be replaced: give {name} "
                "another name, or resume a checkpoint's file, which adds to it"
            )


def digest_of(state: Array, dtype: Precision) -> str:
    return hashlib.sha256(on_host(state, "y0", dtype).tobytes()).hexdigest()


def store_options(run: _core.Run, options: Keywords, **facts: object) -> None:
    """In each checkpoint, for the call that resumes it."""
    kept = {name: options[name] for name in _IN_FILES & options.keys()}
    run.store(_ENTRY, json.dumps({**kept, **facts}, default=np.ndarray.tolist))


class CheckpointFile:
    """`result` names the class that would have done in its place."""

    def __init__(self, file: File, result: str) -> None:
        if not isinstance(file, str | os.PathLike):
            raise InputError(
                f"resume takes a rhodes.{result} or a checkpoint's file, not {type(file).__name__}"
            )
        self._file = os.fspath(file)
        self._core = _core.Checkpoint(self._file)
        self.stored: Keywords = json.loads(self._core.text(_ENTRY) or "{}")
        """What it can tell of its run: options, and the facts of `store_options`."""
        if seed := self._core.text("settings/seed"):
            self.stored.setdefault("seed", int(seed))

    @property
    def time(self) -> float:
        return self._core.time

    def inherit(self, options: Keywords, times: Doubles | None) -> Doubles | None:
        """Also what is saved, and when, unless that is given. Returns the times to save at."""
        inherit(options, self.stored)
        if options.keys().isdisjoint(_QUANTITIES):
            options.update({name: self.stored[name] for name in _QUANTITIES & self.stored.keys()})
        if times is not None or "save_every" in options:
            return times
        if "save_every" in self.stored:
            options["save_every"] = self.stored["save_every"]
        return times_of(self.stored.get("t_eval"))

    def require_start(self, start: Array, dtype: Precision) -> None:
        """A solve's `y0` must agree with the run that goes on."""
        held = self._core.state(dtype == np.float32)
        if digest_of(start, dtype) not in (self.stored.get("start"), digest_of(held, dtype)):
            raise InputError(
                f"the run in {self._file} goes on from its own state, and y0 is neither that nor "
                "its start: leave y0 out, or resume a result, whose state it can change"
            )

    def resume(self, run: _core.Run) -> None:
        run.resume(self._core, self._file)
