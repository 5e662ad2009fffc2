"""Threads, signals, errors, the cache, and the README's example."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose


@pytest.fixture
def _hears_ctrl_c():
    # A shell starts its background jobs with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_hears_ctrl_c")
@pytest.mark.parametrize(
    "call", [rhodes.solve, lambda *a, **k: rhodes.sweep(*a, members=3, **k)], ids=["solve", "sweep"]
)
def test_another_thread_runs_and_ctrl_c_ends_the_work(device, call):
    model = rhodes.Model("lorenz", device=device)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        call(model, (0, 1e9), max_steps=10**15)
    assert time.monotonic() - began < 5
    assert rhodes.solve(model, (0, 1)).success


@pytest.mark.usefixtures("_hears_ctrl_c")
def test_ctrl_c_ends_a_fit(device):
    x = np.linspace(0, 50, 400)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        rhodes.fit("se * periodic + rq + noise", x, np.sin(x * x), starts=2048, device=device)
    assert time.monotonic() - began < 20


def test_an_array_on_another_kind_of_device_is_refused():
    """DLPack's number for ROCm is 10."""
    capsule = np.eye(2).__dlpack__()
    pointer = ctypes.pythonapi.PyCapsule_GetPointer
    pointer.restype, pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    ctypes.c_int.from_address(pointer(capsule, b"dltensor") + 8).value = 10
    with pytest.raises(rhodes.InputError, match="NVIDIA"):
        rhodes._core.inverse(rhodes._core.Context(1, 1), capsule, np.eye(2))


def test_threads_may_share_a_model_or_have_their_own(device, models):
    shared = rhodes.Model(models / "lorenz.toml", device=device)

    def work(k):
        model = shared if k % 2 else rhodes.Model(models / "lorenz.toml", device=device)
        assert rhodes.sweep(model, (0, 1), members=100).success
        return rhodes.solve(model, (0, 3), [k // 2, 1, 1]).final

    with ThreadPoolExecutor(4) as pool:
        found = np.array(list(pool.map(work, range(16))))
    assert np.array_equal(found[::2], found[1::2])


def test_a_functions_own_exception_reaches_the_caller():
    def fails(t, y):
        return -y if t < 0.5 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        rhodes.solve(fails, (0, 1), [1])
    with pytest.raises(ZeroDivisionError):
        rhodes.solve(lambda _, y: -y, (0, 1), [1], events=fails)


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("no model 'lorentz'", lambda _: rhodes.Model("lorentz")),
        ("needs a graph", lambda _: rhodes.Model("kuramoto")),
        ("needs a grid", lambda _: rhodes.Model("heat", graph=np.eye(2))),
        ("line 2.*nearest is 'y'", lambda _: rhodes.Model('[equations]\ny = "-yy"')),
        ("square", lambda _: rhodes.Graph(np.ones((3, 2)))),
        ("whole numbers", lambda _: rhodes.Graph.from_edges(2, [0.5], [1])),
        ("float32 or float64", lambda _: rhodes.Model("lorenz", dtype=int)),
        (r"shape \(4, 3\)", lambda _: rhodes.Model("heat", grid=(3, 4))(0, np.ones((4, 3)))),
        (
            r"shape \(4, 3\)",
            lambda _: rhodes.Model("heat", grid=(3, 4)).set(source=np.ones((4, 3))),
        ),
        ("sigma", lambda model: model.set(sigm=1)),
        ("real numbers", lambda model: rhodes.solve(model, (0, 1), [1j, 0, 0])),
        ("needs", lambda model: rhodes.solve(model, (0, 1), [1, 0])),
        ("no field 'w'", lambda model: rhodes.solve(model, (0, 1), {"w": 1})),
        ("t_eval", lambda model: rhodes.solve(model, [0, 1, 2])),
        ("rosenbrock", lambda model: rhodes.solve(model, (0, 1), method="BDF")),
        ("max_steps cannot be", lambda model: rhodes.solve(model, (0, 1), max_steps="many")),
        ("over=", lambda model: rhodes.sweep(model, (0, 1))),
        ("only networks", rhodes.compare),
        ("returned 1 values", lambda _: rhodes.solve(lambda t, y: [0], (0, 1), [1, 2])),
    ],
)
def test_bad_input_is_a_value_error(words, call):
    with pytest.raises(ValueError, match=words) as refused:
        call(rhodes.Model("lorenz"))
    assert isinstance(refused.value, rhodes.InputError)


def test_a_refused_setting_changes_nothing():
    model = rhodes.Model("lorenz")
    with pytest.raises(rhodes.InputError):
        model.set(rho=1, sigma=np.nan)
    assert model.parameters["rho"] == 28


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="nearest is 'rtol'"):
        rhodes.solve(rhodes.Model("lorenz"), (0, 1), rtoll=1)


def test_quantities_are_observed_in_place_of_states(device):
    model = rhodes.Model("kuramoto", graph="ring:n=10", device=device)
    found = rhodes.solve(model, (0, 1), t_eval=[0.5, 1], observe=["order", "max"])
    assert found.observed["r"][1] == pytest.approx(abs(np.exp(1j * found.final).mean()))
    assert found.observed["max[x]"][1] == found.final.max()


class TestCache:
    @pytest.fixture
    def cache(self, tmp_path, monkeypatch):
        monkeypatch.setenv("RHODES_CACHE_DIR", str(tmp_path / "cache"))
        return tmp_path / "cache"

    @staticmethod
    def slope(device, k=1, nodes=2):
        text = f'kind = "network"\n[parameters]\nk = {k}\n[edges]\ns = "weight * x_j^x_i"\n'
        model = rhodes.Model(
            text + '[equations]\nx = "k * s / nodes"',
            graph=np.ones((nodes, nodes)),
            formulation="gather",
            device=device,
        )
        return model(0, np.full(nodes, 3))[0]

    def test_other_parameters_and_graphs_use_the_same_code(self, device, cache):
        assert self.slope(device) == pytest.approx(27)
        entries = {each: each.stat().st_ino for each in cache.iterdir()}
        assert entries
        assert cache.stat().st_mode & 0o077 == 0
        assert self.slope(device, k=2, nodes=5) == pytest.approx(54)
        assert {each: each.stat().st_ino for each in cache.iterdir()} == entries

    def test_a_damaged_entry_is_replaced(self, device, cache):
        self.slope(device)
        (entry,) = cache.iterdir()
        whole = entry.read_bytes()
        for damaged in (b"", whole[:-100], whole[:-999] + bytes([whole[-999] ^ 1]) + whole[-998:]):
            entry.write_bytes(damaged)
            assert self.slope(device) == pytest.approx(27)
            assert entry.read_bytes() != damaged

    def test_a_folder_that_others_can_write_is_not_used(self, device, cache):
        cache.mkdir()
        cache.chmod(0o777)
        assert self.slope(device) == pytest.approx(27)
        assert not list(cache.iterdir())

    def test_processes_may_fill_it_at_once(self, device, cache):
        script = f"import rhodes; print(rhodes.Model('equations.y = \"y^3\"', device='{device}')(0, [2])[0])"
        runs = [
            subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
            for _ in range(3)
        ]
        assert_allclose([float(run.communicate()[0]) for run in runs], 8)
        assert len(list(cache.iterdir())) == 1

    def test_an_absent_compiler_is_named(self, cache, monkeypatch):
        monkeypatch.setenv("CXX", "no-such-compiler")
        with pytest.raises(rhodes.DeviceError, match="no-such-compiler"):
            self.slope("cpu")


@pytest.mark.parametrize("page", ["README.md", "docs/first-model.md", "docs/python.md"])
def test_the_examples_in_the_manual_run(root, page, capsys, monkeypatch):
    monkeypatch.chdir(root)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL):
        exec(code, names)  # noqa: S102
    assert capsys.readouterr().out


@pytest.mark.parametrize("args", [np.array([0.0]), [0], (0,)])
def test_args_may_be_any_sequence(args):
    assert rhodes.solve(lambda _t, y, rate=5: -rate * y, (0, 1), [1.0], args=args).final[0] == 1
