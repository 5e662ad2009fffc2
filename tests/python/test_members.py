"""Sweeps of arrays, weights, delays and seeds, their repeats, and one member alone."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm

RATES = 'site_parameters.rate = 1\nparameters.scale = 1\nequations.v = "-scale * rate * v"'
LINEAR = """
kind = "network"
edge_parameters.k = 1
initial.x = "node + 1"
edges.c = "weight * k * x_j"
equations.x = "c"
"""
DRAWN = """
kind = "network"
parameters.pull = 0
node_parameters.drift = "normal:0,1"
initial.x = "uniform:0,1"
edges.c = "weight * (x_j - x_i)"
equations.x = "drift + pull * c"
"""
EULER = {"method": "euler", "dt": 0.125}
SOURCES, TARGETS = [2, 0, 1, 0], [0, 2, 0, 1]


def test_rows_of_parameters_and_starts_are_axes_of_the_grid(few):
    model = few.model(RATES)
    rates, starts = (np.random.default_rng(k).uniform(1, 2, (k, few.sites)) for k in (3, 4))
    over = {"rate": rates, "scale": [0.5, 1], "v": starts}
    found = rhodes.sweep(model, (0, 1), over=over, rtol=1e-9)
    exact = np.exp(-rates[:, None, None] * np.array([0.5, 1])[:, None, None]) * starts
    assert found.shape == (3, 2, 4)
    assert_allclose(found.shaped(found.final), exact, 1e-7)
    for each in (found, pickle.loads(pickle.dumps(found))):
        assert_array_equal(each.values("rate").reshape(3, 8, -1)[:, 5], rates)
    model.set(scale=9)
    assert_allclose(found.solve((2, 0, 1)).final, exact[2, 0, 1], 1e-7)
    paired = rhodes.sweep(model, (0, 0.1), over={"rate": rates, "v": starts[:3]}, paired=True)
    assert_allclose(paired.final, np.exp(-0.9 * rates) * starts[:3], 1e-5)


def test_rows_have_the_shape_of_the_grid_or_the_labels_of_the_nodes(device):
    text = 'kind = "stencil"\ncell_parameters.s = 0\nequations.u = "s"'
    plate = rhodes.Model(text, grid=(3, 4), device=device)
    rows = np.arange(24.0).reshape(2, 3, 4)
    assert_allclose(rhodes.sweep(plate, (0, 1), over={"s": rows})["u"], rows)
    with pytest.raises(rhodes.InputError, match="grid's shape"):
        rhodes.sweep(plate, (0, 1), over={"s": rows.reshape(2, 4, 3)})
    model = rhodes.Model(DRAWN, graph=nx.Graph([("a", "b")]), device=device)
    frame = pd.DataFrame({"b": [1, 2, 3], "a": [4, 5, 6]})
    assert_allclose(rhodes.sweep(model, (0, 1), 0, over={"drift": frame}).final, frame[["a", "b"]])


@pytest.mark.parametrize("name", ["k", "weight"])
def test_a_row_for_each_edge(device, name):
    model = rhodes.Model(LINEAR, graph=rhodes.Graph.from_edges(3, SOURCES, TARGETS), device=device)
    rows = np.random.default_rng(1).normal(size=(3, 4))
    found = rhodes.sweep(model, (0, 1), over={name: rows}, rtol=1e-10)
    for member, row in enumerate(rows):
        matrix = np.zeros((3, 3))
        matrix[TARGETS, SOURCES] = row
        assert_allclose(found.final[member], expm(matrix) @ [1, 2, 3], 1e-7)
        assert_allclose(found.solve(member).final, found.final[member], 1e-9)
    assert_array_equal(found.values(name), rows)


def test_a_member_of_a_normalised_graph_runs_again(device):
    graph = rhodes.Graph("complete:n=3", normalise=True)
    found = rhodes.sweep(
        rhodes.Model(LINEAR, graph=graph, device=device), (0, 1), over={"weight": [1, 2]}
    )
    assert_allclose(found.solve(1).final, found.final[1], 1e-9)


def test_delays_are_swept(device):
    model = rhodes.Model(LINEAR, graph=np.eye(2), delays=1, device=device)
    for delays in ([1, 1.5], [[1, 2], [1.5, 1]]):
        found = rhodes.sweep(model, (0, 2), 1, "rk4", dt=0.05, over={"delay": delays})
        exact = 3 + (2 - np.reshape(delays, (2, -1))) ** 2 / 2
        assert_allclose(found.final, np.broadcast_to(exact, (2, 2)), 1e-10)
        assert_allclose(found.solve(1).final, found.final[1], 1e-12)


def test_a_swept_seed_gives_the_noise_of_a_solve_with_it(family):
    model = family.model('equations.v = "-v"\nnoise.v = "1"')
    seeds = [5, rhodes.solve(model, (0, 1), **EULER).seed, 2**53]
    found = rhodes.sweep(model, (0, 1), over={"seed": seeds}, **EULER)
    for member, seed in enumerate(seeds):
        assert_allclose(found.final[member], rhodes.solve(model, (0, 1), seed=seed, **EULER).final)
        assert_allclose(found.final[member], found.solve(member).final)


def test_repeats_have_their_own_noise_and_each_points_draws(device):
    model = rhodes.Model(DRAWN, graph="ring:n=5", device=device)
    over = {"pull": [0, 0.5], "noise": [0, 1]}
    found = rhodes.sweep(model, (0, 1), t_eval=[0, 0.5, 1], over=over, repeats=3, **EULER)
    assert found.shape == (2, 2, 3)
    drifts, starts = found.shaped(found.values("drift")), found.shaped(found.values("x"))
    assert (drifts == drifts[0, 0]).all()
    assert len(set(drifts[0, 0].ravel())) == 15
    assert_array_equal(found.shaped(found.values("pull"))[:, 1, 2], [0, 0.5])
    noises = found.shaped(found.final)[0] - (starts + drifts)[0]
    assert_allclose(noises[0], 0, atol=1e-14)
    assert len(set(noises[1].round(9).ravel())) == 15
    for member in range(len(found)):
        assert_allclose(found.solve(member).states, found.states[member], atol=1e-12)

    alone = found.solve(-1)
    with pytest.raises(rhodes.InputError, match=r"Sweep.model\(11\)"):
        rhodes.solve(model, (1, 2), resume=alone)
    longer = rhodes.sweep(model, (0, 2), over=over, repeats=3, seed=found.seed, **EULER)
    later = rhodes.solve(found.model(-1), (1, 2), resume=alone)
    assert_allclose(later.final, longer.final[-1], atol=1e-12)
    assert_allclose(rhodes.sweep(model, (1, 2), resume=found).final, longer.final, atol=1e-12)


def test_a_member_runs_again_from_the_start_that_it_had(device):
    starts = np.array([[1.0, 2, 3], [4, 5, 6]])
    found = rhodes.sweep(rhodes.Model("lorenz", device=device), (0, 1), starts, members=2)
    starts[:] = 0
    assert_allclose(found.solve(1).states, [[4, 5, 6], found.final[1]])


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("have 4 values, but need 5", {"over": {"drift": np.ones((2, 4))}}),
        ("have 5 values, but need 1", {"over": {"pull": np.ones((2, 5))}}),
        ("no parameter or field 'drfit'", {"over": {"drfit": np.ones((2, 5))}}),
        (r"graph.edges\(\)", {"over": {"weight": np.ones((2, 5, 5))}}),
        ("not finite", {"over": {"drift": np.full((2, 5), np.nan)}}),
        ("no values", {"over": {"drift": np.ones((0, 5))}}),
        ("first has 2", {"over": {"drift": np.ones((2, 5)), "pull": [1]}, "paired": True}),
        ("no noise", {"over": {"seed": [1, 2]}}),
        ("not both", {"over": {"seed": [1, 2]}, "repeats": 2, "noise": 1}),
        (r"2\^53", {"over": {"seed": [2**53 + 1]}, "noise": 1}),
        ("from 1", {"over": {"pull": [1]}, "repeats": 0}),
        ("give repeats=", {"over": {"pull": [1]}, "members": 2}),
    ],
)
def test_bad_members_are_refused(words, arguments):
    with pytest.raises(rhodes.InputError, match=words):
        rhodes.sweep(rhodes.Model(DRAWN, graph="ring:n=5"), (0, 1), **arguments, **EULER)


ECHO = """
kind = "network"
initial = { x = 0, y = "uniform:1,2" }
edges = { a = "weight * x_j", b = "weight * y_j" }
equations = { x = "a + b", y = "0" }
"""


@pytest.mark.parametrize("past", [{"x": 10}, lambda _: {"x": 10}])
@pytest.mark.parametrize("method", ["euler", "rk4"])
def test_what_a_past_leaves_out_is_each_members_own_start(device, past, method):
    model = rhodes.Model(ECHO, graph=np.ones((1, 1)), delays=1, device=device)
    options = {"past": past, "method": method, "dt": 0.125}
    for found in (
        rhodes.sweep(model, (0, 0.5), over={"y": np.arange(40)}, **options),
        rhodes.sweep(model, (0, 0.5), repeats=3, **options),
        rhodes.sweep(model, (0, 0.5), [[0, 3], [0, 4], [0, 5]], members=3, **options),
    ):
        assert len(set(found["y"].ravel())) == len(found)
        assert_allclose(found["x"], (10 + found["y"]) / 2)
        assert_allclose(found.solve(np.array([2])).final, found.final[2])
        assert found.describe((2,)) == found.describe(2 - len(found))


def test_a_drawn_parameter_can_be_set_before_a_sweep_resumes(device):
    model = rhodes.Model(DRAWN, graph="ring:n=4", device=device)
    first = rhodes.sweep(model, (0, 1), over={"pull": [0]}, repeats=2)
    model.set(drift=2, pull=9)
    assert_allclose(rhodes.sweep(model, (1, 2), resume=first).final, first.final + 2)
