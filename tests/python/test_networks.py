"""Networks as text against sums in NumPy, and graphs from every source."""

import math
import random

import networkx as nx
import numpy as np
import pytest
import rhodes
import scipy.sparse
from numpy.testing import assert_allclose

N = 37
DRAW = np.random.default_rng(3)
A = DRAW.normal(size=(N, N)) * (DRAW.random((N, N)) < 0.2) * (np.arange(N) > 0)[:, None]
X, Y, Q = DRAW.random((3, N)) + 0.5


def network(edges, graph, heading="", **more):
    sums = "".join(f's{k} = "{each}"\n' for k, each in enumerate(edges))
    total = " + ".join(f"{k + 1} * s{k}" for k in range(len(edges)))
    text = f'{heading}\nkind = "network"\n[definitions]\nrate = "tanh(q * x + p)"\n[edges]\n{sums}'
    text += "[parameters]\np = 0.3\n[node_parameters]\nq = 0\n"
    text += f'[equations]\nx = "{total}"\ny = "degree + node / nodes + p * q * t"'
    return rhodes.Model(text, graph=graph, parameters={"q": Q}, **more)


def expected_of(edges, matrix, t):
    at_node = {"x": X, "y": Y, "q": Q, "rate": np.tanh(Q * X + 0.3), "node": np.arange(N)}
    names = {f"{name}_i": values[:, None] for name, values in at_node.items()}
    names |= {f"{name}_j": values[None, :] for name, values in at_node.items()}
    names |= {"weight": matrix, "p": 0.3, "t": t, "sin": np.sin, "cos": np.cos, "tanh": np.tanh}
    sums = [((matrix != 0) * eval(each, names)).sum(axis=1) for each in edges]
    x = sum((k + 1) * each for k, each in enumerate(sums))
    return np.concatenate([x, (matrix != 0).sum(axis=1) + np.arange(N) / N + 0.3 * Q * t])


SEPARABLE = [
    ["weight * sin(x_j - x_i)"],
    ["weight * cos(2*x_i - 3*y_j + p*t) / y_i", "-sin(-x_j - x_i - q_i) * p * weight"],
    ["weight * (x_j - x_i)", "(y_i - rate_j) * weight / q_j", "weight * node_j * rate_i", "weight"],
]


@pytest.mark.parametrize("edges", SEPARABLE)
@pytest.mark.parametrize("separate", [False, True])
def test_a_coupling_is_the_same_separated(device, edges, separate):
    model = network(edges, A, device=device, separate=separate)
    assert_allclose(model(1.5, np.stack([X, Y])).ravel(), expected_of(edges, A, 1.5), atol=1e-12)


@pytest.mark.parametrize(
    "edge",
    [
        "weight * tanh(x_j - x_i)",
        "weight * (x_j - x_i)**3",
        "weight**2 * x_j",
        "weight * sin(x_i * x_j)",
        "x_j + weight",
    ],
)
def test_other_couplings_are_left_whole(device, edge):
    found = network([edge], A, device=device)(0, np.concatenate([X, Y]))
    assert_allclose(found, expected_of([edge], A, 0), atol=1e-12)
    with pytest.raises(rhodes.InputError, match="separa"):
        network([edge], A, device=device, separate=True)


def test_weights_that_are_not_used_are_refused_unless_the_text_says_so(device):
    edges = ["x_j - x_i"]
    with pytest.raises(rhodes.InputError, match="weighted = false"):
        network(edges, A, device=device)
    with pytest.raises(rhodes.InputError, match="use 'weight'"):
        network(["weight * x_j"], A, "weighted = false", device=device)
    model = network(edges, A, "weighted = false", device=device)
    assert_allclose(model(0, [X, Y]).ravel(), expected_of(edges, A, 0), atol=1e-12)
    model = network(edges, A != 0, device=device, separate=True)
    assert_allclose(model(0, [X, Y]).ravel(), expected_of(edges, A, 0), atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_formulation_agrees(device, models, dtype):
    model = rhodes.Model(
        models / "kuramoto.toml", graph="complete:n=60", device=device, dtype=dtype
    )
    found = rhodes.compare(model, seconds=0.001)
    ran = {name: row for name, row in found.formulations.items() if not row.obstacle}
    assert {"gather", "dense", "all-to-all", found.fastest, found.automatic} <= set(ran)
    assert max(row.difference for row in ran.values()) < 200 * np.finfo(dtype).eps
    assert "dense" in str(found)


@pytest.mark.parametrize("nodes", [50, 3000])
@pytest.mark.parametrize(
    "options",
    [
        {"method": "rk4", "dt": 0.01},
        {"method": "rk4", "dt": 0.01, "path": "fused"},
        {"rtol": 1e-10, "atol": 1e-10},
        {"method": "heun", "dt": 0.01, "noise": 0.1},
        {"method": "heun", "dt": 0.01, "delays": 0.105},
    ],
    ids=str,
)
def test_a_text_runs_as_the_built_in_model_does(device, models, nodes, options):
    options = dict(options)
    setting = {
        "graph": f"regular:n={nodes},degree=3",
        "delays": options.pop("delays", None),
        "device": device,
        "seed": 3,
    }
    text = rhodes.Model(models / "kuramoto.toml", **setting)
    built_in = rhodes.Model("kuramoto", parameters={"omega": text.parameters["omega"]}, **setting)
    found, expected = (rhodes.solve(model, (0, 1), **options) for model in (text, built_in))
    assert found.path == expected.path
    assert_allclose(found.y, expected.y, atol=1e-9)
    over = {"coupling": [0.5, 2]}
    found, expected = (
        rhodes.sweep(model, (0, 1), over=over, **options) for model in (text, built_in)
    )
    assert_allclose(found.final, expected.final, atol=1e-9)


def test_edges_have_parameters_and_state(device):
    text = """
    kind = "network"
    [edge_parameters]
    rate = 1
    [initial]
    x = "node + 1"
    k = 2
    [edges]
    heard = "weight * k * x_j"
    [equations]
    x = "heard"
    [edge_equations]
    k = "rate * (x_j - x_i)"
    """
    graph = rhodes.Graph.from_edges(3, [2, 0], [0, 1], [10, 100])
    model = rhodes.Model(text, graph=graph, parameters={"rate": [3, 5]}, device=device)
    assert list(model(0, model.start())) == [60, 200, 0, 6, -5]


def test_each_node_fires_and_resets(device):
    text = """
    kind = "network"
    [parameters]
    gain = 1
    [node_parameters]
    current = "2 + node"
    [edges]
    heard = "weight * v_j"
    [equations]
    v = "gain * current - v + heard"
    spikes = "0"
    [[events]]
    when = "v > 1"
    set = { v = "0 * current", spikes = "spikes + 1" }
    """
    model = rhodes.Model(text, graph=np.zeros((3, 3)), device=device)
    found = rhodes.solve(model, (0, 2), rtol=1e-10, atol=1e-10)
    for node in range(3):
        period = math.log((2 + node) / (1 + node))
        times = found.events.t[found.events.site == node]
        assert_allclose(times, np.arange(period, 2, period), 1e-7)
        assert found["spikes"][-1, node] == len(times)
    swept = rhodes.sweep(model, (0, 2), over={"gain": [0.1, 1]})
    assert_allclose(swept["spikes"], [[0, 0, 0], found["spikes"][-1]])


def test_every_source_of_a_graph_means_the_same_direction(tmp_path):
    matrix = np.zeros((4, 4))
    matrix[3, :3] = 1, 2, 3
    named = nx.DiGraph()
    named.add_nodes_from("wxyz")
    named.add_weighted_edges_from([("y", "z", 3), ("w", "z", 1), ("x", "z", 2)])
    (tmp_path / "edges.csv").write_text("% asym\nsource,target,weight\n1,4,1\n2,4,2\n3,4,3\n")
    repeated = scipy.sparse.coo_array(([1, 2, 1, 2, 0], ([3, 3, 3, 3, 0], [0, 1, 2, 2, 1])), (4, 4))
    listed = rhodes.Graph.from_edges(4, [0, 1, 2], [3, 3, 3], [1, 2, 3])
    sparse = scipy.sparse.csc_matrix(matrix)
    for source in (
        matrix,
        matrix.tolist(),
        sparse,
        repeated,
        named,
        tmp_path / "edges.csv",
        listed,
    ):
        model = rhodes.Model("diffusion", graph=source, device="cpu")
        assert list(model(0, [1, 10, 100, 0])) == [0, 0, 0, 321]
    assert rhodes.Graph(named).names == list("wxyz")


def test_an_undirected_graph_acts_both_ways():
    graph = nx.karate_club_graph()
    x = np.random.default_rng(0).random(34)
    assert_allclose(
        rhodes.Model("diffusion", graph=graph)(0, x), -nx.laplacian_matrix(graph) @ x, atol=1e-13
    )
    with pytest.raises(rhodes.InputError, match="no attribute 'length'"):
        rhodes.Graph(graph, weight="length")


def test_delays_come_as_a_matrix(device):
    text = 'kind = "network"\n[edges]\ns = "weight * y_j"\n[equations]\ny = "-s"'
    model = rhodes.Model(text, graph=np.eye(2), delays=[[1, 9], [9, 2]], device=device)
    assert_allclose(rhodes.solve(model, (0, 2), 1, "rk4", dt=0.01).final, [-0.5, -1], atol=1e-9)


def test_an_event_of_the_time_alone_takes_place_once(device):
    text = 'kind = "network"\nparameters.next = 1\nedges.s = "x_j"\nequations.x = "s"\n'
    text += '[[events]]\nwhen = "t > next"\nset = {x = "x + node * next", next = "next + 1"}'
    model = rhodes.Model(text, graph=rhodes.Graph.from_edges(3, [0], [1]), device=device)
    found = rhodes.solve(model, (0, 3.5))
    assert_allclose(found.t_events[0], [1, 2, 3])
    assert_allclose(found.final, [0, 6, 12])


def test_random_couplings_are_the_same_separated():
    draw = random.Random(2)
    own, other = ["x_i", "y_i", "p", "2", "t"], ["x_j", "y_j"]

    def coupling():
        a, b, c = draw.choice(own[:2]), draw.choice(other), draw.choice(own)
        one, two, three = (draw.choice("+-") for _ in range(3))
        inner = draw.choice([f"{one}{a} {two} {b} {three} {c}", f"{one}({b} {two} {a} * {c})"])
        form = draw.choice(["sin({})", "cos({})", "({})"]).format(inner)
        return draw.choice([f"{form} * weight * {c}", f"-weight / {a} * {form}"])

    edges = [coupling() for _ in range(30)]
    found = network(edges, A, device="cpu", separate=True)(1.5, [X, Y])
    assert_allclose(found.ravel(), expected_of(edges, A, 1.5), atol=1e-10)


def test_a_fast_rotating_frame_is_not_refused_in_float():
    edges = ["weight * sin(x_j - x_i - 314 * t)"]
    found = network(edges, A, device="cpu", dtype="float32", separate=True)(100, [X, Y])
    assert_allclose(found.ravel(), expected_of(edges, A, 100), atol=1e-5)


LISTENER = (
    'kind = "network"\nedges.heard = "x_j"\nequations = { x = "node == 0 ? 1 : heard", y = "0" }'
)


def test_delays_that_miss_the_edges_are_refused(device):
    graph = nx.DiGraph([(0, 1, {"length": 2.0}), (2, 3, {"length": 1.0}), (3, 2, {"length": 1.0})])
    lengths = nx.to_numpy_array(graph, weight="length")
    for wrong in [lengths, np.eye(4)]:
        with pytest.raises(rhodes.InputError, match="transpose"):
            rhodes.Model(LISTENER, graph=graph, delays=wrong)
    model = rhodes.Model(LISTENER, graph=graph, delays=lengths.T, device=device)
    assert rhodes.solve(model, (0, 3), method="rk4", dt=0.1).final[1] == pytest.approx(0.5)


def test_a_past_is_checked_as_a_start_is(device):
    model = rhodes.Model(LISTENER, graph=np.eye(3), delays=1, device=device)
    options = {"t_span": (0, 1), "method": "euler", "dt": 0.1}
    with pytest.raises(rhodes.InputError, match=r"past has the shape \(3, 2\)"):
        rhodes.solve(model, past=np.ones((3, 2)), **options)
    with pytest.raises(rhodes.InputError, match="past of 'x' has the shape"):
        rhodes.sweep(model, past={"x": [1, 2]}, members=2, **options)
    for past in [[[1, 2, 3], [0, 0, 0]], {"x": [1, 2, 3]}]:
        assert_allclose(rhodes.solve(model, past=past, **options)["x"][-1], [1, 2, 3])


@pytest.mark.parametrize("path", ["auto", "fused"])
def test_a_delayed_edge_carries_the_time_at_which_it_was_sent(device, path):
    text = 'kind = "network"\ndefinitions.sent = "x * t"\nedges = { c = "sent_j", d = "x_j * t" }\n'
    text += 'initial.x = 1\nequations = { x = "0", then = "c", now = "d" }'
    for delay in [3, None]:
        model = rhodes.Model(text, graph=np.ones((1, 1)), delays=delay, device=device)
        found = rhodes.solve(model, (10, 11), method="rk4", dt=0.1, path=path)
        assert_allclose(found.final, [1, 10.5 - (delay or 0), 10.5])
