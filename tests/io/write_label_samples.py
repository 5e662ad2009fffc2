"""Writes tests/io/samples/labels: arrays with coordinates, or with labels beside them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr


def write_matrices():
    a = np.array([[0, 1, 0], [0, 0, 2], [3, 0, 0]])
    matrix = xr.DataArray(a, {"i": list("abc"), "j": list("abc")}, ("i", "j"), name="A")
    matrix.isel(i=[1, 2, 0], j=[2, 1, 0]).to_netcdf("matrix.nc")


def write_lists():
    np.savez("bus.npz", x=[30.0, 10, 20], bus=[3, 1, 2], zone=[1, 1, 2])
    np.savez("two_ids.npz", x=[30.0, 10, 20], bus=[3, 1, 2], rank=[1, 2, 3])
    np.savez("edges.npz", nach=["c", "a"], von=["a", "b"], delay=[0.7, 0.2])
    ends = np.array([[1, 3, 2], [3, 2, 1]])
    np.savez("edge_index.npz", edge_index=ends, delay=[0.7, 0.5, 0.2])
    np.savez("edge_pairs.npz", edges=ends.T, delay=[0.7, 0.5, 0.2])


def write_series():
    days = pd.date_range("2020-01-01", periods=3, freq="4D")
    xr.Dataset({"co2": ("time", [5.0, 7, 6])}, {"time": days}).to_netcdf("series.nc")
    clocks = {
        "julian": ([17067072], {"units": "hours since 1-1-1 00:00:0.0"}),
        "model": ([720], {"units": "days since 2000-01-01", "calendar": "360_day"}),
        "months": ([1], {"units": "months since 2000-01-01"}),
    }
    xr.Dataset({name: ("row", *each) for name, each in clocks.items()}).to_netcdf("clocks.nc")


def write_grid():
    grid = xr.Dataset({"u": (("y", "x"), [[4, 5, 6], [1, 2, 3]])}, {"y": [1.5, 0.5]})
    grid.to_netcdf("grid.nc")


if __name__ == "__main__":
    folder = Path(__file__).parent / "samples/labels"
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    write_matrices()
    write_lists()
    write_series()
    write_grid()
