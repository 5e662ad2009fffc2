"""Arrays of NumPy, CuPy, PyTorch and JAX, which pass through DLPack.

An array on a GPU is asked for on the context's stream, so that its library makes that stream wait
for what fills it. Every call waits for its own work, so any stream may then use its results.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._errors import InputError
from ._labels import is_frame, is_series

Array = Any
"""Of any of the four libraries. Lists and numbers count as NumPy's."""

Device = Literal["auto", "cpu", "gpu"]
Doubles = NDArray[np.float64]
Precision = np.dtype[np.floating[Any]]

_DEVICES = ("auto", "cpu", "gpu")
_CUDA, _CUDA_MANAGED = 2, 13
_LIBRARIES = (("cupy", "ndarray"), ("torch", "Tensor"), ("jax", "Array"))


def open_context(device: str, threads: int = 0) -> _core.Context:
    if device not in _DEVICES:
        raise InputError(f"the device is 'auto', 'cpu' or 'gpu', not {device!r}")
    return _core.Context(_DEVICES.index(device), threads)


def precision_of(dtype: DTypeLike) -> Precision:
    name = str(dtype).removeprefix("torch.")
    found = np.dtype(name if name.startswith("float") else dtype)
    if found not in (np.float32, np.float64):
        raise InputError(f"the precision is float32 or float64, not {found}")
    return np.dtype(np.float32 if found == np.float32 else np.float64)


def library_of(array: Array) -> str:
    if not isinstance(array, np.ndarray):
        for name, kind in _LIBRARIES:
            if name in sys.modules and isinstance(array, getattr(sys.modules[name], kind, ())):
                return name
    return "numpy"


def is_on_gpu(array: Array) -> bool:
    return library_of(array) != "numpy" and array.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)


def on_host(array: Array, what: str, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """As a contiguous NumPy array, which is a copy only if need be."""
    library = library_of(array)
    if library != "numpy":
        array = array.get() if library == "cupy" else array.cpu() if library == "torch" else array
    if is_series(array) or is_frame(array):
        kinds = {each.kind for each in (array.dtypes if is_frame(array) else [array.dtype])}
        array = array.to_numpy(dtype, na_value=np.nan) if kinds <= set("biuf") else array
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        raise InputError(f"{what} has masked values")
    try:
        values = np.asarray(array)
    except ValueError as ragged:
        raise InputError(f"{what} is not an array: {ragged}") from None
    if values.dtype.kind not in "biuf":
        raise InputError(f"{what} must be real numbers, not {values.dtype}")
    values = np.asarray(values, dtype, order="C")
    return values if values.flags.aligned else values.copy()


class Exchange:
    """Hands arrays to a context, and makes its results in the library of `like`."""

    def __init__(self, context: _core.Context, dtype: Precision, like: Array) -> None:
        self.dtype = dtype
        self._context = context
        self._like = like
        self._library = library_of(like)
        self._on_gpu = is_on_gpu(like)

    @property
    def device(self) -> Device:
        """Where the work is done."""
        return "gpu" if self._context.on_gpu else "cpu"

    def lend(self, array: Array, what: str) -> object:
        library = library_of(array)
        if library == "numpy":
            return on_host(array, what, self.dtype)
        if array.dtype != (self._torch_dtype() if library == "torch" else self.dtype):
            raise InputError(f"{what} is {array.dtype}, but the work is in {self.dtype}")
        if library == "torch":
            if array.requires_grad:
                raise InputError(f"{what} requires a gradient, which Rhodes cannot give: detach it")
            array = array.resolve_neg().contiguous()
        elif library == "cupy" and not array.flags.c_contiguous:
            array = sys.modules["cupy"].ascontiguousarray(array)
        on_gpu = self._on_gpu if array is self._like else is_on_gpu(array)
        return self._capsule_of(array) if on_gpu else array.__dlpack__()

    def result(self, shape: tuple[int, ...]) -> tuple[object, Callable[[], Array]]:
        """Memory to fill, and what gives its array once it is filled."""
        if self._library == "jax":
            return self._for_jax(shape)
        if self._library == "numpy":
            filled = np.empty(shape, self.dtype)
            return filled, lambda: filled
        if self._library == "torch":
            array = self._like.new_empty(shape)
        else:
            array = sys.modules["cupy"].empty(shape, self.dtype)
        return self._capsule_of(array) if self._on_gpu else array.__dlpack__(), lambda: array

    def _torch_dtype(self) -> object:
        torch = sys.modules["torch"]
        return torch.float32 if self.dtype.itemsize == 4 else torch.float64

    def _capsule_of(self, array: Array) -> object:
        if not self._context.on_gpu:
            raise InputError("the array is on a GPU, but the work is on the CPU")
        return array.__dlpack__(stream=self._context.stream)

    def _for_jax(self, shape: tuple[int, ...]) -> tuple[object, Callable[[], Array]]:
        # JAX's own arrays must never change, so it is given new memory.
        jax = sys.modules["jax"]
        if not self._on_gpu:
            filled = np.empty(shape, self.dtype)
            return filled, lambda: jax.device_put(filled, *self._like.devices())
        memory = _Filled(self._context, shape, self.dtype)
        return memory.__dlpack__(), lambda: jax.numpy.from_dlpack(memory)


class _Filled:
    """Memory on the GPU, on which no work is pending by the time another library takes it."""

    def __init__(self, context: _core.Context, shape: tuple[int, ...], dtype: Precision) -> None:
        self._memory = _core.CardMemory(context, shape, dtype == np.float32)
        self._device_id = context.device_id

    def __dlpack__(self, **_: object) -> object:
        return self._memory.capsule()

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self._device_id


def entry_of(known: Mapping[str, Any], name: str, what: str) -> Any:  # noqa: ANN401
    if name not in known:
        raise InputError(f"there is no {what} {name!r}; there are {', '.join(known)}")
    return known[name]
