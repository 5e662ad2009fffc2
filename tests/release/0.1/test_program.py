"""The command line, and the files that it stored. RHODES_PROGRAM names the program."""

import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

# stored/NAME.checkpoint and the result beside it are of these runs on the CPU, with `--t1 1`.
RUNS = {
    "network.h5": "diffusion --graph complete:n=2 --x0 1,0 --method rk4 --dt 0.01",
    "delays.npy": "kuramoto --graph ring:n=5 --set omega=1,2,3,4,5 --x0 0,1,2,3,4 --delays 0.3 "
    "--noise 0.1 --seed 3 --method heun --dt 0.125",
    "grid.h5": "heat --grid 3x4 --boundary dirichlet=1 --x0 0 --rtol 1e-9",
    "sweep.h5": "lorenz --sweep rho=1:28:3 --x0 1,0,0 --rtol 1e-10",
    "text.csv": "spring.toml --set stiffness=4 --method rosenbrock --rtol 1e-9",
}
STORED = Path(__file__).with_name("stored")

SHARED = "columns data decimal device directed graph-form normalise seed threads undirected weight"
OPTIONS = {
    "run": f"""{SHARED} all-starts atol boundary bounds centring checkpoint checkpoint-every
        covariance delays dt fields fix fixed-step formulation graph grid mask max-step max-steps
        mean method min-step noise observe out past path plot precision predict prior rtol save-at
        save-every separate set signal-speed spacing starts steady summarise-from sweep t0 t1 x0""",
    "resume": "checkpoint checkpoint-every device max-steps out plot t1 threads",
    "compare": f"{SHARED} graph json precision separate set x0",
    "info": f"{SHARED} json",
}


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def call(words, status=0):
    command = [os.environ["RHODES_PROGRAM"], *words.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout


def rows_of(csv):
    return np.loadtxt(io.StringIO(csv), delimiter=",", skiprows=1)


def arrays_in(name):
    if name.endswith(".h5"):
        import h5py

        with h5py.File(name) as file:
            arrays = {key: file[key] for key in file if isinstance(file[key], h5py.Dataset)}
            return {key: array[()] for key, array in arrays.items() if array.dtype.kind in "fi"}
    return {"": np.load(name) if name.endswith(".npy") else rows_of(Path(name).read_text())}


@pytest.mark.parametrize("result", RUNS)
def test_a_run_writes_what_it_did(result):
    call(f"run {RUNS[result]} --save-every 0.5 --t1 1 --out new-{result}")
    new = arrays_in(f"new-{result}")
    for key, old in arrays_in(result).items():
        np.testing.assert_allclose(new[key], old, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("result", RUNS)
def test_a_stored_run_goes_on(result):
    call(f"run {RUNS[result]} --save-every 0.5 --t1 2 --out whole-{result}")
    call(f"resume {Path(result).stem}.checkpoint --t1 2")
    whole = arrays_in(f"whole-{result}")
    for key, resumed in arrays_in(result).items():
        np.testing.assert_allclose(resumed, whole[key], rtol=1e-6, atol=1e-6)


def test_a_stored_result_is_a_start():
    out = call("run diffusion --graph complete:n=2 --x0 network.h5 --t0 1 --t1 2 --rtol 1e-9")
    assert out.startswith("t,x[0],x[1]\n")
    assert rows_of(out)[-1] == pytest.approx([2, (1 + np.exp(-4)) / 2, (1 - np.exp(-4)) / 2])


@pytest.mark.parametrize("command", OPTIONS)
def test_no_option_is_gone(command):
    listed = re.findall(r"--([\w-]+)", call(f"{command} --help"))
    assert set(OPTIONS[command].split()) <= set(listed)


def test_statuses_and_descriptions():
    call("run lorenz --max-steps 2", status=1)
    call("run no-such-model", status=2)
    facts = {"nodes": 5, "entries": 10, "weight_sum": 10, "max_degree": 2, "symmetric": True}
    assert facts.items() <= json.loads(call("info ring:n=5 --json")).items()
    assert "kuramoto" in call("models")
