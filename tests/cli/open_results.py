"""Checks that NumPy, h5py and xarray open the program's results. The argument is the program."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import xarray as xr

PROGRAM = Path(sys.argv[1]).resolve()


def run(arguments):
    """Gives the CSV's numbers, after checking the .npy against them, and each engine's dataset."""
    for name in ("x.csv", "x.npy", "x.h5"):
        command = [PROGRAM, "run", *arguments.split(), "--device", "cpu", "--out", name]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    table = np.loadtxt("x.csv", delimiter=",", skiprows=1, encoding="utf-8")
    assert np.array_equal(np.load("x.npy"), table)
    return [(table, xr.load_dataset("x.h5", engine=engine)) for engine in ("h5netcdf", "netcdf4")]


def check_network():
    Path("g.csv").write_text("from,to\nZoë,=b\n=b,c d\n", encoding="utf-8")
    for table, data in run("adaptive-kuramoto --graph g.csv --directed --set omega=1,2,3 --seed 7"):
        assert (data.x.dims, data.k.dims) == (("t", "node"), ("t", "link"))
        assert np.array_equal(data.x.sel(node="=b"), table[:, 2])
        assert np.array_equal(data.k.sel(link="Zoë->=b"), table[:, 4])
        assert (data.model, data.method, data.seed) == ("adaptive-kuramoto", "dopri5", 7)
    with h5py.File("x.h5") as file:
        assert list(file["parameters/omega"]) == [1, 2, 3]
        assert file["parameters/coupling"][()] == 1
        assert file["x"].dims[1].label == "node"
        assert file.attrs["version"] == subprocess.getoutput(f"{PROGRAM} --version")


def check_grid():
    for table, data in run("gray-scott --grid 3x4 --spacing 2 --save-every 1 --steady 0.02"):
        assert data.v.dims == ("t", "y", "x")
        assert list(data.y) == [1, 3, 5]
        assert np.array_equal(data.v.values.reshape(-1, 12), table[:, 13:])


def check_sweeps():
    for table, data in run("lorenz --sweep rho=1,28 --sweep x=1,2,3 --save-every 2.5"):
        assert data.z.dims == ("member", "t")
        assert list(data.t) == [0, 2.5, 5, 7.5, 10]
        assert np.array_equal(data.z.values.ravel(), table[:, 4])
        assert np.array_equal(data.start_x, data.x[:, 0])
        assert np.array_equal(data.final_y, data.y[:, -1])
    for table, data in run("lorenz --sweep rho=1,28 --save-every 0.1 --summarise-from 5"):
        assert np.array_equal(data["max(z)"], table[:, -1])
        assert list(data.rho) == [1, 28]


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    check_network()
    check_grid()
    check_sweeps()
