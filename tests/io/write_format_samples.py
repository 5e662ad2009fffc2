"""Writes tests/io/samples/formats with the libraries that users write such files with.

The graph and the values are those of write_samples.py.
"""

import bz2
import io
import json
import lzma
import os
import tarfile
import zipfile
from datetime import datetime, time
from pathlib import Path

import h5py
import hdf5storage
import igraph
import netCDF4
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import scipy.io
import scipy.sparse
from write_samples import NAMES, A

OMEGA = [0.5, 1.5, 2.5, 3.5]
ORDER = [2, 0, 3, 1]
VALUES = pd.DataFrame({"name": NAMES, "omega": OMEGA}).iloc[ORDER]
GRID = np.arange(6.0).reshape(2, 3)


def named_graph():
    graph = nx.from_numpy_array(A.T, create_using=nx.DiGraph)
    nx.set_node_attributes(graph, dict(enumerate(OMEGA)), "omega")
    for _, _, edge in graph.edges(data=True):
        edge["length"] = 10 * edge["weight"]
    return nx.relabel_nodes(graph, dict(enumerate(NAMES)))


def write_networks():
    graph = named_graph()
    nx.write_gexf(graph, "named.gexf")
    nx.write_gml(graph, "named.gml")
    nx.write_graphml(graph, "named.graphml")
    Path("named.json").write_text(json.dumps(nx.node_link_data(graph), indent=1))
    bare = nx.relabel_nodes(
        nx.from_numpy_array(A.T, create_using=nx.DiGraph), dict(enumerate(NAMES))
    )
    nx.write_pajek(bare, "named.net")
    other = igraph.Graph.Weighted_Adjacency(A.T.tolist())
    other.vs["id"] = other.vs["name"] = NAMES
    other.write_pajek("igraph.net")
    Path("sections.net").write_text(
        '*Network four\n*Vertices 4\n2 "b"\n*Arcslist\n1 2 3\n*Edges\n3 4 2 c Blue\n'
        "*Matrix\n0 0 0 5\n0 0 0 0\n0 0 0 0\n0 0 0 0\n"
    )


def write_matlab():
    sparse = scipy.sparse.csc_array(A)
    variables = {
        "dense": A,
        "logical": A > 0,
        "grid": GRID.astype("i2"),
        "model": {"inner": {"A": A.astype("f4")}, "omega": VALUES.omega.to_numpy()},
        "name": VALUES.name.to_numpy(object),
        "data": {"x": np.array([1.0, 2, 3]), "y": np.array([[4.0], [5], [6]])},
        "complex": A * 1j,
        "subjects": np.array([A, A[1:]], object),
        "k": np.ones(4),
        "K": np.full(4, 2.0),
    }
    scipy.io.savemat("v6.mat", variables | {"sparse": sparse})
    scipy.io.savemat("v7.mat", variables | {"sparse": sparse}, do_compression=True)
    Path("v73.mat").unlink(missing_ok=True)
    hdf5storage.savemat("v73.mat", variables, store_python_metadata=False)
    # hdf5storage has no sparse matrices.
    with h5py.File("v73.mat", "a") as file:
        group = file.create_group("sparse")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(4))
        group.update(
            data=sparse.data, ir=sparse.indices.astype("u8"), jc=sparse.indptr.astype("u8")
        )
    scipy.io.savemat("problem.mat", {"Problem": {"title": "Four nodes", "A": sparse, "id": 1}})
    scipy.io.savemat("values.mat", {"omega": VALUES.omega.to_numpy(), "name": list(VALUES.name)})
    case = {"baseMVA": 100.0, "bus": np.ones((13, 13)), "branch": np.ones((13, 13))}
    scipy.io.savemat("case.mat", {"mpc": case}, do_compression=True)


def write_workbooks():
    literal = {"options": {"strings_to_formulas": False}}
    with pd.ExcelWriter("book.xlsx", engine="xlsxwriter", engine_kwargs=literal) as book:
        pd.DataFrame(A, NAMES, NAMES).to_excel(book, sheet_name="Matrix", startrow=2, startcol=1)
        nx.to_pandas_edgelist(named_graph()).to_excel(book, sheet_name="Edges", index=False)
        VALUES.to_excel(book, sheet_name="Nodes", index=False)
        book.book.add_worksheet("Formulas").write_formula("B1", "=1+2", None, 3)
        book.book.add_worksheet("Stale").write_formula("B1", "=1+2")

    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.active.append(["# A remark"])
    book.active.append(["when", 'a "b"', "#1"])
    book.active.append([datetime(2001, 3, 4), None, True])
    book.active.append([datetime(2001, 3, 4, 5, 6, 7), 1234, time(12, 30)])
    book.active["B4"].number_format = "00000"
    book.create_sheet("Blank")
    book.save("cells.xlsx")
    for name in ("book", "cells"):
        with zipfile.ZipFile(f"{name}.xlsx") as parts:
            Path(f"{name}_sheet.xml").write_bytes(parts.read("xl/worksheets/sheet1.xml"))


def write_archives():
    matrix = pd.DataFrame(A, NAMES, NAMES).to_csv().encode()
    Path("matrix.csv.bz2").write_bytes(bz2.compress(matrix[:30]) + bz2.compress(matrix[30:]))
    Path("matrix.csv.xz").write_bytes(lzma.compress(matrix))
    with zipfile.ZipFile("one.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.mkdir("data")
        archive.writestr("data/matrix.csv", matrix)
        archive.writestr("__MACOSX/data/._matrix.csv", b"\0\5")
    with zipfile.ZipFile("several.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "tables/values.csv", VALUES.assign(twice=2 * VALUES.omega).to_csv(index=False)
        )
        for name in ("v7.mat", "v73.mat", "book.xlsx", "matrix.csv.bz2"):
            archive.write(name)
    with tarfile.open("several.tar.bz2", "w:bz2") as archive:
        for name, content in {"set/README": b"Four nodes.\n", "set/matrix.csv": matrix}.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def write_hdf5():
    with h5py.File("lzf.h5", "w") as file:
        file.create_dataset(
            "x", data=np.arange(1000) % 7, compression="lzf", shuffle=True, chunks=(300,)
        )
    # With HDF5 2.0 or later.
    with h5py.File("latest.h5", "w", libver="latest") as file:
        file["plain"] = OMEGA
        file.create_dataset("packed", data=OMEGA, compression="gzip")
    with netCDF4.Dataset("conventions.nc", "w") as file:
        file.createDimension("x", 3)

        def add(name, kind, stored, **attributes):
            variable = file.createVariable(name, kind, "x")
            variable.setncatts(attributes)
            variable.set_auto_scale(not attributes)
            variable[:] = stored

        for kind in ("f4", "f8", "i1", "u1", "i2", "u4", "i8", "u8"):
            add(kind, kind, np.ma.masked_equal([1, 2, 3], 2))
        add("range", "i2", [1, 9, 3], valid_range=np.array([1, 3], "i2"))
        add("minimum", "f4", [1, -1, 3], valid_min=0.0)
        add("marks", "f4", [1, 1e20, 3], missing_value=[-9.0, 1e20])
        add("packed", "i2", [0, 99, 4], scale_factor=0.5, add_offset=1.0, valid_max=np.int16(4))
        add("unpacked", "i2", [10, 99, 30], scale_factor=0.1, valid_range=[1.0, 3.0])
        add(
            "unsigned",
            "i1",
            [-56, -1, -54],
            _Unsigned="true",
            add_offset=-199.0,
            missing_value=np.int8(-1),
        )


if __name__ == "__main__":
    folder = Path(__file__).parent / "samples/formats"
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    write_networks()
    write_matlab()
    write_workbooks()
    write_archives()
    write_hdf5()
