"""The seeds of solves that are given none."""

from __future__ import annotations

import hashlib
import multiprocessing
import os
import threading

_guard = threading.Lock()
_forks = 0
_lineage = ""


def _count_fork() -> None:
    global _forks
    _forks += 1


def _begin_child() -> None:
    global _forks, _guard, _lineage
    _guard, _forks, _lineage = threading.Lock(), 0, f"{_lineage}/{_forks}"


os.register_at_fork(before=_count_fork, after_in_child=_begin_child)


def _process_name() -> str:
    """The same in each run of a script, and empty for its first process."""
    is_first = multiprocessing.parent_process() is None
    return _lineage + ("" if is_first else multiprocessing.current_process().name)


def _digest(words: str) -> int:
    """Below 2^53, so that a sweep can have it among its values."""
    return int.from_bytes(hashlib.blake2b(words.encode(), digest_size=6).digest(), "little")


class Seeds:
    """The seed itself, and then others that follow from it: a script repeats, but no solve does.

    Each process but `home`, which by default is this one, has a sequence of its own.
    """

    def __init__(self, seed: int, home: str | None = None) -> None:
        self._seed = seed
        self._home = _process_name() if home is None else home
        self._turns = 0
        self._copies = 0

    def next(self) -> int:
        with _guard:
            turn, self._turns = self._turns, self._turns + 1
        if (process := _process_name()) != self._home:
            return _digest(f"{self._seed} {turn} {process}")
        return _digest(f"{self._seed} {turn}") if turn else self._seed

    def spawn(self) -> int:
        """The seed of another sequence, for a copy of a model."""
        with _guard:
            copy = self._copies = self._copies + 1
        return _digest(f"{self._seed} copy {copy} {_process_name()}")


OF_PROCESS = Seeds(0, home="")
"""For Python functions, and for all models that have no seed of their own."""
