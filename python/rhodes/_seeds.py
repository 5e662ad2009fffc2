"""The seeds of solves that are given none."""

from __future__ import annotations

import hashlib
import itertools


class Seeds:
    """The seed itself, and then others that follow from it: a script repeats, but no solve does."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._turns = itertools.count()

    def next(self) -> int:
        turn = next(self._turns)
        digest = hashlib.blake2b(f"{self._seed} {turn}".encode(), digest_size=7).digest()
        return int.from_bytes(digest, "little") if turn else self._seed


OF_PROCESS = Seeds(0)
"""For Python functions, and for all models that have no seed of their own."""
