"""Each library is imported at its first use, so that one side runs without the other's."""

import importlib
import os
from typing import TYPE_CHECKING, Any

__all__ = ["diffrax", "jax", "jnp", "rhodes", "torch", "torchdiffeq"]

os.environ["JAX_ENABLE_X64"] = "1"
# PyTorch needs a share of the GPU.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


class LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(importlib.import_module(self._name), attribute)


if TYPE_CHECKING:
    import diffrax
    import jax
    import jax.numpy as jnp
    import rhodes
    import torch
    import torchdiffeq
else:
    diffrax = LazyModule("diffrax")
    jax = LazyModule("jax")
    jnp = LazyModule("jax.numpy")
    rhodes = LazyModule("rhodes")
    torch = LazyModule("torch")
    torchdiffeq = LazyModule("torchdiffeq")
