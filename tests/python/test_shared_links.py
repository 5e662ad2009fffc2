"""Networks across the GPU whose nodes have several lanes each, against NumPy."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

TEXT = """kind = "network"
node_parameters.omega = "uniform:0,1"
edges.pull = "weight * tanh(x_j - x_i)"
initial.x = "uniform:0,3"
equations.x = "omega + pull / (1 + degree) - mean(x)"
"""


@pytest.mark.parametrize(("nodes", "most"), [(1500, 7), (4001, 40), (2000, 150)])
def test_lanes_share_uneven_rows(gpu, nodes, most):
    rng = np.random.default_rng(most)
    degrees = rng.integers(0, most + 1, nodes)
    targets = np.repeat(np.arange(nodes), degrees)
    sources, weights = rng.integers(0, nodes, len(targets)), rng.uniform(size=len(targets))
    omega = rng.uniform(size=nodes)
    graph = rhodes.Graph.from_edges(nodes, sources, targets, weights)
    model = rhodes.Model(TEXT, graph=graph, parameters={"omega": omega})

    def f(_, x):
        pull = np.bincount(targets, weights * np.tanh(x[sources] - x[targets]), nodes)
        return omega + pull / (1 + degrees) - x.mean()

    exact = solve_ivp(f, (0, 1), np.ravel(model.start()), rtol=1e-11, atol=1e-12).y[:, -1]
    for options in ({"method": "rk4", "dt": 0.01}, {"rtol": 1e-10, "atol": 1e-11}):
        found = rhodes.solve(model, (0, 1), **options)
        assert found.path == "resident"
        assert_allclose(found.final, exact, atol=1e-8)
