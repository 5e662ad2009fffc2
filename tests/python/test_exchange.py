"""Arrays of CuPy, PyTorch and JAX on the GPU."""

import ctypes
import gc
import importlib
import os

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "1")

DECAY = '[parameters]\nk = 1\n[equations]\nx = "-k*x"\ny = "-k*y"'
DEVICE_CUDA = 2


def imported(name):
    if os.environ.get("RHODES_REQUIRE_GPU") == "1":
        return importlib.import_module(name)
    return pytest.importorskip(name)


class Library:
    def __init__(self, name):
        self.name, self.module = name, imported(name)

    def put(self, values):
        if self.name == "torch":
            return self.module.tensor(np.asarray(values), device="cuda")
        return (self.module.numpy if self.name == "jax" else self.module).asarray(values)

    def address(self, array):
        if self.name == "cupy":
            return array.data.ptr
        return array.data_ptr() if self.name == "torch" else array.unsafe_buffer_pointer()

    def get(self, array):
        assert type(array) is type(self.put([1.0]))
        assert array.__dlpack_device__()[0] == DEVICE_CUDA
        return np.asarray(
            array.get() if self.name == "cupy" else array.cpu() if self.name == "torch" else array
        )


@pytest.fixture(params=["cupy", "torch", "jax"])
def library(gpu, request):
    return Library(request.param)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_results_stay_on_the_card_in_the_callers_library(library, dtype):
    model = rhodes.Model(DECAY, dtype=dtype, device="gpu")
    start = library.put(np.array([1, 2], dtype))
    found = rhodes.solve(model, (0, 1), start, t_eval=[0, 0.5, 1], rtol=1e-6)
    swept = rhodes.sweep(model, (0, 1), start, t_eval=[0, 1], over={"k": library.put([1.0, 2.0])})
    slope = model(0, start)
    del model
    gc.collect()
    assert_allclose(library.get(found.y), np.outer([1, 2], np.exp(-found.t)), 1e-5)
    assert_allclose(library.get(found["y"]), 2 * np.exp(-found.t), 1e-5)
    assert_allclose(library.get(swept.final), np.outer(np.exp([-1, -2]), [1, 2]), 1e-5)
    assert type(swept.states) is type(swept.final)
    assert_allclose(library.get(swept.states)[:, 1], library.get(swept.final), 1e-6)
    assert list(library.get(slope)) == [-1, -2]
    assert list(library.get(start)) == [1, 2]


def test_batches_go_in_and_out(library):
    roots = np.random.default_rng(0).normal(size=(100, 9, 9))
    k = roots @ roots.swapaxes(1, 2) + np.eye(9)
    assert_allclose(library.get(rhodes.cholesky(library.put(k))), np.linalg.cholesky(k), atol=1e-12)
    turned = library.put(k + roots / 10).swapaxes(1, 2)
    assert_allclose(
        library.get(rhodes.inverse(turned)),
        np.linalg.inv(k + roots / 10).swapaxes(1, 2),
        atol=1e-11,
    )
    found = rhodes.log_density(library.put(k), library.put(np.zeros(9)))
    assert_allclose(library.get(found), -np.linalg.slogdet(2 * np.pi * k)[1] / 2)


def test_nothing_is_converted_silently(library):
    with pytest.raises(rhodes.InputError, match="float32"):
        rhodes.solve(rhodes.Model(DECAY), (0, 1), library.put(np.ones(2, np.float32)))
    with pytest.raises(rhodes.InputError, match="on the CPU"):
        rhodes.solve(rhodes.Model(DECAY, device="cpu"), (0, 1), library.put(np.ones(2)))


def test_the_kernels_read_and_write_the_callers_own_memory(library, monkeypatch):
    tensor_in = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
    )(("PyCapsule_GetPointer", ctypes.pythonapi))
    seen, factor = [], rhodes._core.cholesky

    def watched(context, k, out, jitter):
        seen.extend(tensor_in(capsule, b"dltensor")[0] for capsule in (k, out))
        return factor(context, k, out, jitter)

    monkeypatch.setattr(rhodes._core, "cholesky", watched)
    k = library.put(np.tile(4 * np.eye(4), (1000, 1, 1)))
    factors = rhodes.cholesky(k)
    assert seen == [library.address(k), library.address(factors)]
    assert_allclose(library.get(factors[-1]), 2 * np.eye(4))


def test_work_that_is_still_queued_is_waited_for(library):
    model = rhodes.Model(DECAY, device="gpu")
    module = library.module
    turn = library.put(np.roll(np.eye(4096), 1, 0))
    rhodes.solve(model, (0, 1), library.put([1.0, 1.0]))

    def late_start(value):
        slow = turn
        for _ in range(40):
            slow = slow @ turn
        return slow.sum(0)[:2] * value

    for value in (3, 5, 7):
        if library.name == "jax":
            found = library.get(rhodes.solve(model, (0, 1), late_start(value)).final + 1)
        else:
            is_torch = library.name == "torch"
            (module.cuda if is_torch else module.cuda.Device()).synchronize()
            with (
                module.cuda.stream(module.cuda.Stream())
                if is_torch
                else module.cuda.Stream(non_blocking=True)
            ):
                found = library.get(rhodes.solve(model, (0, 1), late_start(value)).final + 1)
        assert_allclose(found, 1 + value / np.e, 1e-5)


def test_tensors_on_the_host_stay_tensors(gpu):
    torch = imported("torch")
    found = rhodes.solve(rhodes.Model(DECAY), (0, 1), torch.ones(2, dtype=torch.float64))
    assert found.final.device.type == "cpu"
    assert_allclose(found.final.numpy(), 1 / np.e, 1e-5)
    with pytest.raises(rhodes.InputError, match="gradient"):
        rhodes.inverse(torch.eye(2, requires_grad=True))
