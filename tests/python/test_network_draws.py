"""Networks of awkward sizes and degrees on each resident plan, held to NumPy and to plain stages."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

# The edges read neither the first variable nor the last.
BY_EDGE = """
kind = "network"
parameters.g = 1
node_parameters.drive = 0
edge_parameters.lag = 0
edges.pull = "weight * atan(b_j - b_i - lag)"
edges.push = "weight * c_j * drive_j * cos(t + node_j / nodes) / (1 + node_i)"
[equations]
a = "b - a + 1 / (1 + degree)"
b = "drive - b + g * pull"
c = "push - c * a^2"
d = "c - d"
"""
SEPARABLE = """
kind = "network"
parameters.g = 1
node_parameters.drive = 0
edges.pull = "weight * sin(a_j - a_i)"
equations = { a = "drive * cos(t) + g * pull - b", b = "a - b" }
"""
NOISE = '[noise]\nb = "0.1 * cos(a)"'

# On an H100 these take a block, a cluster, a team that copies what the nodes show, one that reads
# it from afar, and several waves of those.
SIZES = [(23, 19, 1), (67, 30, 301), (433, 21, 3), (3001, 37, 1), (30_011, 3, 1), (9973, 5, 19)]


class Network:
    """It has hubs, parallel edges, and nodes that no edge reaches."""

    def __init__(self, source, nodes, degree, **setting):
        random = np.random.default_rng(nodes)
        count = nodes * degree
        self.nodes, self.source = nodes, source
        self.sources = random.integers(nodes, size=count)
        self.targets = ((nodes - 2) * random.random(count) ** 2).astype(int)
        self.degrees = np.bincount(self.targets, minlength=nodes)
        self.weights = random.random(count) / self.degrees[self.targets]
        self.drive, self.lag = random.normal(size=nodes), random.random(count)
        graph = rhodes.Graph.from_edges(nodes, self.sources, self.targets, self.weights)
        self.model = rhodes.Model(source, graph=graph, device="gpu", **setting)
        self.model.set(drive=self.drive, **({"lag": self.lag} if "lag" in source else {}))
        self.start = random.random(nodes * (4 if "lag" in source else 2))

    def exact(self, g, times, weights=None):
        j, i, n = self.sources, self.targets, self.nodes
        weights = self.weights if weights is None else weights

        def summed(terms):
            return np.bincount(i, weights * terms, n)

        def f(t, x):
            if "lag" not in self.source:
                a, b = x.reshape(2, n)
                return np.r_[self.drive * np.cos(t) + g * summed(np.sin(a[j] - a[i])) - b, a - b]
            a, b, c, d = x.reshape(4, n)
            pull = summed(np.arctan(b[j] - b[i] - self.lag))
            push = summed(c[j] * self.drive[j] * np.cos(t + j / n) / (1 + i))
            first = b - a + 1 / (1 + self.degrees)
            return np.r_[first, self.drive - b + g * pull, push - c * a**2, c - d]

        span = (0, times[-1])
        return solve_ivp(f, span, self.start, "DOP853", times, rtol=1e-11, atol=1e-12).y.T


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("nodes", "degree", "members"), SIZES)
@pytest.mark.parametrize(
    ("source", "dtype", "error"),
    [(BY_EDGE, "float64", 1e-7), (SEPARABLE, "float32", 2e-4)],
    ids=["by-edge", "separable"],
)
def test_a_team_shares_the_links(nodes, degree, members, source, dtype, error):
    network, times = Network(source, nodes, degree, dtype=dtype), [0.123, 0.5]
    over = {"g": np.linspace(2, 1, members)}
    tolerances = {"rtol": 1e-9 if dtype == "float64" else 1e-6}
    exact = network.exact(over["g"][-1], times)
    for method, control in (("rk4", {"dt": 2**-7}), ("tsit5", tolerances)):
        found = rhodes.sweep(
            network.model,
            (0, 0.5),
            network.start,
            method,
            times,
            over=over,
            path="resident",
            **control,
        )
        assert_allclose(found.states[-1], exact, atol=error)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("nodes", "degree", "members"), SIZES[1::2])
def test_a_team_draws_the_noise_of_plain_stages(nodes, degree, members):
    network = Network(BY_EDGE + NOISE, nodes, degree)
    options = {"over": {"g": np.linspace(1, 2, members)}, "dt": 0.01, "seed": 3}
    held, staged = (
        rhodes.sweep(network.model, (0, 0.3), network.start, "heun", path=path, **options).final
        for path in ("resident", "fused")
    )
    assert_allclose(held, staged, atol=1e-12)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("nodes", "degree", "members"), [(67, 9, 5), (2503, 3, 61), (20_011, 3, 9)]
)
def test_a_team_holds_its_members_own_weights(nodes, degree, members):
    network = Network(SEPARABLE, nodes, degree)
    weights = network.weights * np.random.default_rng(0).random((members, nodes * degree))
    options = {"over": {"weight": weights}, "path": "resident"}
    for method, control in (("rk4", {"dt": 2**-7}), ("dopri5", {"rtol": 1e-9})):
        found = rhodes.sweep(network.model, (0, 0.5), network.start, method, **options, **control)
        for member in (1, members - 1):
            exact = network.exact(1, [0.5], weights[member])[0]
            assert_allclose(found.final[member], exact, atol=1e-7)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("nodes", "members"), [(13, 3), (203, 77), (411, 1801), (1001, 9)])
@pytest.mark.parametrize(("dtype", "error"), [("float64", 1e-8), ("float32", 1e-4)])
def test_a_dense_product_stays_resident(nodes, members, dtype, error):
    network = Network(SEPARABLE, nodes, nodes // 2, dtype=dtype, formulation="dense")
    options = {"over": {"g": np.linspace(1, 2, members)}, "dt": 2**-7}
    found = rhodes.sweep(network.model, (0, 0.5), network.start, "rk4", path="resident", **options)
    for member in (0, members // 2, members - 1):
        exact = network.exact(options["over"]["g"][member], [0.5])[0]
        assert_allclose(found.final[member], exact, atol=error)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("method", ["euler", "heun", "rk4"])
@pytest.mark.parametrize("steps", ["whole", "between", "within"])
def test_a_delayed_sweep_stays_resident(method, steps):
    random = np.random.default_rng(4)
    nodes, edges, dt = 347, 9001, 2**-6
    sources, targets = random.integers(nodes - 1, size=(2, edges))
    graph = rhodes.Graph.from_edges(nodes, sources, targets, random.random(edges) / 20)
    lags = random.uniform(0 if steps == "within" else 2, 19, edges)
    delays = dt * (lags.round() if steps == "whole" else lags)
    options = {"over": {"coupling": np.linspace(0.5, 1, 67)}, "dt": dt, "t_eval": [0.2, 0.75]}
    if method != "rk4":
        options.update(noise=0.1, seed=1)
    start = random.random(2 * nodes)
    gpu, cpu = (
        rhodes.Model("stuart-landau", graph=graph, delays=delays, device=each)
        for each in ("gpu", "cpu")
    )
    held = rhodes.sweep(gpu, (0, 0.75), start, method, path="resident", **options).states
    assert_allclose(
        held,
        rhodes.sweep(cpu, (0, 0.75), start, method, **options).states,
        atol=1e-6 if "noise" in options else 1e-12,
    )
    assert_allclose(
        held,
        rhodes.sweep(gpu, (0, 0.75), start, method, path="fused", **options).states,
        atol=1e-12,
    )
