"""Reductions over nodes, layers, and what events send, against NumPy."""

import pickle

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal


def rk4(f, x, dt, steps):
    for _ in range(steps):
        a = f(x)
        b = f(x + dt / 2 * a)
        c = f(x + dt / 2 * b)
        x = x + dt / 6 * (a + 2 * b + 2 * c + f(x + dt * c))
    return x


@pytest.mark.parametrize("nodes", [1, 37, 3000, 70_001])
def test_a_mean_field_needs_no_edges(device, nodes):
    text = """kind = "network"
        parameters.K = 1
        auxiliary = { m = "mean(x)", spread = "mean((x - m)^2)" }
        initial.x = "normal:0,1"
        equations.x = "K * (m - x) + spread + sin(x - minimum(x)) - maximum(x) / 10" """
    model = rhodes.Model(text, graph=nodes, device=device)

    def exact(coupling):
        def f(x):
            return coupling * (x.mean() - x) + x.var() + np.sin(x - x.min()) - x.max() / 10

        return rk4(f, model.start(), 0.05, 10)

    for path in ("auto", "fused"):
        found = rhodes.sweep(
            model, (0, 0.5), model.start(), "rk4", dt=0.05, over={"K": [0.5, 2]}, path=path
        )
        assert_allclose(found.final, [exact(0.5), exact(2)], atol=1e-12)
        assert_allclose(
            rhodes.solve(model, (0, 0.5), None, "rk4", dt=0.05, path=path).final,
            exact(1),
            atol=1e-12,
        )
        assert_allclose(rhodes.solve(model, (0, 0.5), path=path).final, exact(1), atol=1e-4)


@pytest.mark.parametrize("formulation", ["auto", "dense"])
def test_edges_and_reductions_read_each_other(device, formulation):
    text = """kind = "network"
        edges.heard = "weight * (x_j - mean(x))"
        equations.x = "heard - mean(heard)" """
    rng = np.random.default_rng(0)
    weights, x = rng.normal(size=(40, 40)), rng.normal(size=40)
    model = rhodes.Model(text, graph=weights, formulation=formulation, device=device)

    def f(x):
        heard = weights @ (x - x.mean())
        return heard - heard.mean()

    assert_allclose(
        rhodes.solve(model, (0, 0.1), x, "rk4", dt=0.02).final, rk4(f, x, 0.02, 5), atol=1e-12
    )


def test_layers_have_their_own_delays(device):
    text = """kind = "network"
        edges = { gap.current = "weight * (x_j - x_i)", chemical.heard = "weight * tanh(x_j)" }
        equations.x = "current + heard - x" """
    rng = np.random.default_rng(1)
    chemical, start = rng.normal(size=(8, 8)), rng.normal(size=8)
    lags = rng.integers(1, 5, (8, 8))
    layers = {"chemical": chemical, "gap": "ring:n=8"}
    model = rhodes.Model(text, layers=layers, delays={"chemical": lags * 0.1}, device=device)
    past = [start] * 5
    for _ in range(30):
        x = past[-1]
        heard = (chemical * np.tanh(np.array(past)[-1 - lags, np.arange(8)])).sum(1)
        past.append(x + 0.1 * (np.roll(x, 1) + np.roll(x, -1) - 3 * x + heard))
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(
            rhodes.solve(each, (0, 3), start, "euler", dt=0.1).final, past[-1], atol=1e-12
        )
    with pytest.raises(rhodes.InputError, match="has the layers gap, chemical"):
        rhodes.Model(text, graph=chemical)
    with pytest.raises(rhodes.InputError, match="has 8 nodes|has 9 nodes"):
        rhodes.Model(text, layers={**layers, "gap": "ring:n=9"})


def test_a_type_must_exist():
    text = 'kind = "network"\nedges.h = "x_j"\nequations = { x = "h", a = {}, b.x = "2" }'
    model = rhodes.Model(text, graph="ring:n=3", parameters={"type": ["b", "a", "b"]}, device="cpu")
    assert_array_equal(model(0, np.array([1.0, 2, 4])), [2, 5, 2])
    for given in (2, [0, 0.5, 1], "c"):
        with pytest.raises(rhodes.InputError, match="0 for a, 1 for b|there are a, b"):
            model.set(type=given)


def test_a_located_spike_is_sent_at_once(device):
    text = """kind = "network"
        equations.v = "node == 0"
        events = [{ when = "v > 1", set.v = "0", send.v = "weight" }]"""
    graph = rhodes.Graph.from_edges(3, [0, 0, 1], [1, 1, 2], [0.25, 0.375, 0.5])
    found = rhodes.solve(rhodes.Model(text, graph=graph, device=device), (0, 4.5))
    assert_array_equal(found.events.site, [0, 0, 1, 0, 0, 1])
    assert_allclose(found.events.t, [1, 2, 2, 3, 4, 4])
    assert_allclose(found.final, [0.5, 0, 1])


def test_lines_trip_at_each_step(device):
    text = """kind = "network"
        edge_equations.on = "0"
        edges.heard = "on"
        initial.on = 1
        equations.x = "heard"
        events = [{ when = "on * x_i > weight", check = "each step", set.on = "0" }]"""
    graph = rhodes.Graph.from_edges(2, [0, 1, 0], [1, 0, 1], [0.9, 0.6, 1.6])
    found = rhodes.solve(
        rhodes.Model(text, graph=graph, device=device), (0, 3), method="euler", dt=0.25
    )
    assert_array_equal(found.events.site, [0, 1, 2])
    assert_array_equal(found.events.t, [0.5, 0.75, 1.25])
    assert_array_equal(found["x"][-1], [0.75, 1.75])
