"""Writes tests/io/samples with the libraries that users write such files with.

Every graph there is the same: 1 drives 0 with weight 2, 2 drives 1 with 0.5, 0 drives 3 with 3, and
3 drives 2 with 1. Where the nodes have names, they are those in NAMES.
"""

import gzip
import os
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
import xarray as xr

NAMES = ["Zoë", "a, b", "<c&d>", "=e"]
A = np.array([[0, 2, 0, 0], [0, 0, 0.5, 0], [0, 0, 0, 1], [3, 0, 0, 0]])


def write_graphs():
    sparse = scipy.sparse.coo_array(A)
    for form in ("csr", "csc", "coo", "dia"):
        scipy.sparse.save_npz(f"graph_{form}.npz", sparse.asformat(form))
    scipy.sparse.save_npz("graph_bsr.npz", sparse.tobsr((2, 2)), compressed=False)
    scipy.io.mmwrite("graph.mtx", sparse)
    np.save("graph_dense.npy", A)
    np.save("graph_fortran.npy", np.asfortranarray(A).astype(">f4"))
    np.save("graph_half.npy", A.astype("f2"))
    np.save("graph_edges.npy", np.column_stack([sparse.col, sparse.row, sparse.data]))
    np.savetxt("graph_dense.txt", A)
    pd.DataFrame(A).to_csv("graph_indexed.csv")
    pd.DataFrame(A).to_csv("graph_numbered.csv", index=False)
    pd.DataFrame(A, NAMES, NAMES)[NAMES[::-1]].to_csv("named_dense.csv", sep=";", decimal=",")
    with h5py.File("graph.h5", "w") as file:
        file["network/weights"] = A

    numbered = nx.from_numpy_array(A.T, create_using=nx.DiGraph)
    named = nx.relabel_nodes(numbered, dict(enumerate(NAMES)))
    nx.write_edgelist(numbered, "graph_attributes.txt")
    nx.write_gml(numbered, "graph.gml")
    nx.write_gml(named, "named.gml")
    nx.write_graphml(named, "named.graphml")
    nx.to_pandas_edgelist(named).to_csv("named_edges.csv", encoding="cp1252")
    for name in ("graph.mtx", "graph_dense.npy", "named.graphml"):
        Path(name + ".gz").write_bytes(gzip.compress(Path(name).read_bytes(), mtime=0))


def write_dates():
    taken = ["2024-01-13T12:30:05+01:00", "Feb 1, 2024 1:30 PM"]
    table = {"day": ["01/13/2024", "02/01/2024"], "taken": taken, "y": [1.5, 2.5]}
    pd.DataFrame(table).to_csv("dates.csv", index=False)


def write_values():
    """Node k has omega = k + 0.5."""
    order = [2, 0, 3, 1]
    omega = np.array(order) + 0.5
    names = [NAMES[k] for k in order]
    np.save("values.npy", np.sort(omega))
    np.savez("values.npz", omega=omega, other=-omega, name=names)
    pd.DataFrame({"Name": names, "other": -omega, "Omega": omega}).to_csv("values.csv")
    with h5py.File("values.h5", "w") as file:
        file["node"] = names
        file.create_dataset("model/omega", data=omega, compression="gzip")
        file["other"] = -omega
    arrays = {
        "omega": ("bus", omega),
        "packed": (("y", "x"), [[1, 2], [3, 4.5]]),
        "gappy": (("y", "x"), [[1, np.nan], [3, 4]]),
        "turned": (("x", "y"), [[1, 2], [3, 4]]),
    }
    packing = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 3, "_FillValue": -99}
    encoding = {"packed": packing, "gappy": {"_FillValue": -9999.0}}
    xr.Dataset(arrays, {"bus": names}).to_netcdf("values.nc", encoding=encoding)
    x, y = [1, 2, 3], [2.5, np.nan, -4]
    np.save("table.npy", np.column_stack([x, y]))
    np.savez("table.npz", y=y, x=x)
    with h5py.File("table.h5", "w") as file:
        file["y"], file["z"] = y, x


if __name__ == "__main__":
    os.chdir(Path(__file__).parent / "samples")
    write_graphs()
    write_dates()
    write_values()
