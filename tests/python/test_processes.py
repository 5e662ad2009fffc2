"""Pickles, and the processes that they and forks go to."""

import multiprocessing
import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import rhodes
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def copied(anything):
    return pickle.loads(pickle.dumps(anything))


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize(
    "source",
    ["complete:n=9", "regular:n=10,degree=3", nx.DiGraph([("u", "v", {"weight": 3}), ("w", "v")])],
    ids=str,
)
def test_a_network_is_the_same_after_pickling(device, source, normalise):
    graph = rhodes.Graph(source, normalise=normalise)
    model = rhodes.Model(
        "kuramoto", graph=graph, delays=0.2, dtype="float32", device=device, seed=4
    )
    model.set(coupling=2)
    again = copied(model)
    assert (again.device, list(again.graph.names)) == (device, list(graph.names))
    assert_array_equal(
        *(rhodes.solve(each, (0, 1), None, "heun", dt=0.1).final for each in (model, again))
    )


def test_a_pickle_needs_none_of_the_files(tmp_path):
    file = tmp_path / "m.toml"
    file.write_text('kind = "stencil"\ncell_parameters.k = 1\nequations.u = "lap(u) + k"')
    grid = rhodes.Grid(
        (3, 4), boundaries="dirichlet=2", mask=(mask := np.arange(12.0).reshape(3, 4))
    )
    model = rhodes.Model(file, grid=grid, parameters={"k": np.arange(12).reshape(3, 4)})
    file.unlink()
    mask[:] = 1
    assert_array_equal(copied(model)(0, 1), model(0, 1))


def test_results_and_fits_after_pickling(device):
    text = 'parameters.a = "uniform:-1,1"\ninitial.y = 1\nequations.y = "a * y^2"\n[[events]]\nwhen = "y < 0.5"'
    with pytest.warns(rhodes.Note, match="failed"):
        found = rhodes.sweep(
            rhodes.Model(text, device=device), (0, 9), t_eval=[3, 9], members=16, summarise="mean"
        )
    again = copied(copied(found))
    for take in [
        lambda s: s["y"],
        lambda s: s.values("a"),
        lambda s: s.endings,
        lambda s: s.events.t,
        lambda s: next(iter(s.summaries.values())).max,
        lambda s: [s.describe(member) for member in range(16)],
    ]:
        assert_array_equal(take(again), take(found))
    assert copied(rhodes.solve(rhodes.Model("lorenz"), (0, 1)))["x"].shape == (2,)

    x = np.linspace(0, 6, 20)
    fitted = rhodes.fit("se + noise", x, np.sin(x) + 0.1 * np.cos(9 * x), starts=4, device=device)
    assert_array_equal(copied(fitted).predict([7.0]), fitted.predict([7.0]))


def test_copies_and_forked_children_have_their_own_noise():
    model = rhodes.Model("lorenz", device="cpu", seed=1)

    def noisy(model):
        return rhodes.solve(model, (0, 0.1), None, "euler", dt=0.01, noise=1).final[0]

    forking = multiprocessing.get_context("fork")
    ends = forking.Queue()
    for _ in range(2):
        forking.Process(target=lambda: ends.put(noisy(model))).start()
    found = {
        ends.get(timeout=60),
        ends.get(timeout=60),
        noisy(copied(model)),
        noisy(copied(model)),
        noisy(model),
    }
    assert len(found) == 5


FORKING = """
import os, signal, sys, rhodes
model = rhodes.Model("kuramoto", graph="ring:n=60000", device=sys.argv[1], threads=2)
before = rhodes.solve(model, (0, 0.1)).final
if os.fork() == 0:
    signal.alarm(60)
    for make in (lambda: model, lambda: rhodes.Model("kuramoto", graph="ring:n=60000", device=sys.argv[2])):
        try:
            print((rhodes.solve(make(), (0, 0.1)).final == before).all())
        except rhodes.DeviceError as refused:
            print("spawn" in str(refused) and "refused")
    sys.exit()
print(os.wait()[1], (rhodes.solve(model, (0, 0.1)).final == before).all())
"""


def test_a_fork_after_a_solve(device):
    later = "auto" if device == "gpu" else "cpu"
    printed = subprocess.check_output([sys.executable, "-c", FORKING, device, later], text=True)
    assert printed.split() == ["refused" if device == "gpu" else "True"] * 2 + ["0", "True"]
