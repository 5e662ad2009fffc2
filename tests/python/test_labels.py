"""Whatever has names is matched by them, in any order."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rhodes
import xarray
from numpy.testing import assert_allclose, assert_array_equal

PIPES = """
kind = "network"
node_parameters.inflow = 0
edge_parameters.width = 1
edges.flow = "width * (x_j - x_i)"
equations = { x = "inflow + flow", y = "x" }
"""
TWO = 'equations = { slow = "-slow", fast = "-k * fast" }\nparameters.k = 3'
TOWNS = nx.Graph([("Ulm", "Köln"), ("Bonn", "Ulm")])


def inflow_of(model):
    return dict(zip(model.graph.names, model.parameters["inflow"], strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_no_order_of_the_labels_changes_a_result(seed):
    rng = np.random.default_rng(seed)
    names = [f"n{k}" for k in range(7)]
    weights = pd.DataFrame(rng.random((7, 7)), names, names)
    lags = pd.DataFrame(rng.integers(1, 5, (7, 7)) / 10, names, names)
    omega, start = (pd.Series(rng.random(7), names) for _ in range(2))

    def solved(graph, delays, omega, start):
        model = rhodes.Model("kuramoto", graph=graph, delays=delays, parameters={"omega": omega})
        return model.graph.names, rhodes.solve(model, (0, 1), start, "heun", dt=0.05).final

    def mixed():
        return rng.permutation(names)

    _, expected = solved(*(each.to_numpy() for each in (weights, lags, omega, start)))
    order, found = solved(
        weights.loc[mixed(), mixed()],
        lags.loc[mixed(), mixed()],
        omega[mixed()].to_dict(),
        start[mixed()],
    )
    assert_allclose(pd.Series(found, order)[names], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"Ulm": 1, "Bonn": 2}, "no value for 'Köln'"),
        ({"Ulm": 1, "Bonn": 2, "Köln": 3, "Kiel": 4}, "unknown 'Kiel'"),
        (pd.Series([1, 2, 3], ["Ulm", "Ulm", "Bonn"]), "'Ulm' twice"),
        (pd.Series([1, None, 3], list(TOWNS), "Float64"), "finite"),
    ],
)
def test_labels_that_are_not_the_nodes(values, cause):
    with pytest.raises(rhodes.InputError, match=cause):
        rhodes.Model(PIPES, graph=TOWNS, parameters={"inflow": values})


def test_labels_meet_the_names_and_ids_of_a_file(tmp_path):
    (tmp_path / "g.csv").write_text("source,target\n10,30\n30,20\n")
    graph = rhodes.Graph(tmp_path / "g.csv", directed=False)
    table = pd.DataFrame({"inflow": [3, 1, 2]}, ["30", "10", "20"])
    assert inflow_of(rhodes.Model(PIPES, graph=graph, parameters=table)) == {10: 1, 20: 2, 30: 3}
    apart = {"Ko\u0308ln": 1, "Ulm": 2, "Bonn": 3}
    assert inflow_of(rhodes.Model(PIPES, graph=TOWNS, parameters={"inflow": apart}))["Köln"] == 1


@pytest.mark.filterwarnings("ignore:.*count once")
def test_options_settle_what_a_file_leaves_open(tmp_path):
    file = tmp_path / "g.csv"
    file.write_text("0;1;2;1,500\n1;2;1;1,500\n2;2;3;2,000\n")
    with pytest.raises(rhodes.InputError):
        rhodes.Graph(file)
    settled = {"columns": [2, 3, 4], "form": "edges", "decimal": "comma", "header": False}
    for rule, weights in [("once", [1.5, 2]), ("twice", [1.5, 1.5, 2])]:
        assert (
            list(rhodes.Graph(file, directed=False, both_ways=rule, **settled).edges()[2])
            == weights
        )


def test_where_one_side_has_no_names_the_order_counts():
    for graph, values in [
        (TOWNS, pd.Series([1, 2, 3])),
        (1 - np.eye(3), pd.Series([1, 2, 3], list("cab"))),
    ]:
        model = rhodes.Model(PIPES, graph=graph, parameters={"inflow": values})
        assert list(model.parameters["inflow"]) == [1, 2, 3]
    model.set(inflow=pd.Series([3, 1, 2]).sort_values())
    assert list(model.parameters["inflow"]) == [3, 1, 2]


def test_attributes_give_parameters_and_delays():
    graph = nx.Graph([("a", "b", {"width": 2, "lag": 0.5}), ("b", "c", {"width": 5, "lag": 0.5})])
    nx.set_node_attributes(graph, {"c": 30, "a": 10, "b": 20}, "inflow")
    assert_array_equal(
        rhodes.Model(PIPES, graph=graph)(0, {"x": {"a": 1, "b": 0, "c": 1}})[:3], [8, 27, 25]
    )
    given = rhodes.Model(PIPES, graph=graph, parameters={"width": {("c", "b"): 7, ("a", "b"): 6}})
    assert list(given.parameters["width"]) == [6, 7]
    finals = [
        rhodes.solve(rhodes.Model(PIPES, graph=graph, delays=lags), (0, 1), 0, "heun", dt=0.1).final
        for lags in ("lag", 0.5)
    ]
    assert_array_equal(*finals)
    graph.add_node("d")
    with pytest.raises(rhodes.InputError, match=r"only 3 of the 4 nodes .* 'inflow'"):
        rhodes.Model(PIPES, graph=graph)


def test_the_weight_in_any_case():
    assert list(rhodes.Graph(nx.DiGraph([(0, 1, {"WEIGHT": 4})])).edges()[2]) == [4]
    with pytest.raises(rhodes.InputError, match="choose one"):
        rhodes.Graph(nx.Graph([(0, 1, {"Weight": 4, "weight": 1})]))


def test_numbered_nodes_out_of_order():
    graph = nx.Graph([(1, 2), (0, 1)])
    model = rhodes.Model("kuramoto", graph=graph)
    for ambiguous in [
        lambda: model.set(omega=[5, 6, 7]),
        lambda: rhodes.solve(model, (0, 1), np.arange(3.0)),
        lambda: rhodes.sweep(model, (0, 1), np.eye(3), members=3),
        lambda: rhodes.Model("kuramoto", graph=graph, delays=np.ones((3, 3))),
    ]:
        with pytest.raises(rhodes.InputError, match="order=sorted"):
            ambiguous()
    model.set(omega=pd.Series([5, 6, 7]))
    assert list(model.parameters["omega"]) == [6, 7, 5]
    assert rhodes.solve(model, (1, 2), rhodes.solve(model, (0, 1), model.start()).final).success
    stated = rhodes.Model(
        PIPES, graph=rhodes.Graph(graph, order=sorted(graph)), parameters={"inflow": [5, 6, 7]}
    )
    assert inflow_of(stated) == {0: 5, 1: 6, 2: 7}


def test_fields_and_members():
    model = rhodes.Model(TWO)
    decay = np.exp([-1, -3])
    start = pd.Series({"fast": 5.0, "slow": 2.0})
    assert_allclose(rhodes.solve(model, (0, 1), start).final, [2, 5] * decay, 1e-5)
    steps = [
        rhodes.solve(model, (0, 9), start, atol=atol).steps
        for atol in ({"fast": 1e-15, "slow": 1}, [1, 1e-15])
    ]
    assert steps[0] == steps[1]

    cases = pd.DataFrame({"k": [3, 3]}, ["wet", "dry"])
    starts = pd.DataFrame({"fast": [4, 2], "slow": [3, 1]}, ["dry", "wet"])
    assert_allclose(
        rhodes.sweep(model, (0, 1), starts, over=cases).final, [[1, 2], [3, 4]] * decay, 1e-5
    )
    lines = {"slow": starts["slow"], "fast": starts["fast"][::-1]}
    assert list(rhodes.sweep(model, (0, 1), over=lines, paired=True).values("fast")) == [4, 2]

    table = pd.DataFrame({"y": [1, 2, 3], "x": [4, 5, 6]}, ["Bonn", "Köln", "Ulm"])
    for each in (table, table.T):
        found = rhodes.solve(rhodes.Model(PIPES, graph=TOWNS), (0, 0), each).final
        assert list(found) == [6, 5, 4, 3, 2, 1]


def test_other_holders_of_labels():
    by_town = pd.Series({"Bonn": 1.0, "Köln": 2, "Ulm": 3})
    pipes, clocks = rhodes.Model(PIPES, graph=TOWNS), rhodes.Model("kuramoto", graph=TOWNS)
    assert list(rhodes.solve(pipes, (0, 0), [by_town, 2 * by_town[::-1]]).final) == [
        3,
        2,
        1,
        6,
        4,
        2,
    ]
    for start in (by_town.to_dict(), [by_town], by_town.to_frame("any"), xarray.DataArray(by_town)):
        assert list(rhodes.solve(clocks, (0, 0), start).final) == [3, 2, 1]
    rows = [pd.Series({"fast": 2, "slow": 1}), pd.Series({"slow": 3, "fast": 4})]
    assert rhodes.sweep(rhodes.Model(TWO), (0, 0), rows, members=2).final.tolist() == [
        [1, 2],
        [3, 4],
    ]
    pipes.set(inflow=by_town.to_frame())
    assert inflow_of(pipes) == by_town.to_dict()

    with pytest.raises(rhodes.InputError, match="lists edges"):
        rhodes.Graph(pd.DataFrame({"source": [0, 1, 2], "target": [1, 2, 0], "weight": 1}))
    capital = nx.path_graph(2)
    nx.set_node_attributes(capital, 2, "Omega")
    with pytest.raises(rhodes.InputError, match="'Omega'"):
        rhodes.Model("kuramoto", graph=capital)


def test_a_grid_by_its_positions():
    plain = np.arange(9.0).reshape(3, 3)
    turned = xarray.DataArray(plain, {"y": [0, 1, 2]}, ("y", "x"))[::-1].T
    for start in (turned, {"u": turned}, pd.DataFrame(plain).iloc[::-1, ::-1]):
        assert_array_equal(
            rhodes.solve(rhodes.Model("heat", grid=(3, 3)), (0, 0), start)["u"][0], plain
        )


def test_observations_and_matrices():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.random((20, 2)) * [9, 1], columns=["depth", "salt"])
    y = np.sin(x["depth"]) + 0.1 * rng.random(20)
    plain = rhodes.fit("se + noise", x.to_numpy(), y.to_numpy(), starts=4)
    named = rhodes.fit("se + noise", x, y.sort_values(), starts=4)
    assert_array_equal(named.predict(x[["salt", "depth"]]).mean, plain.predict(x.to_numpy()).mean)
    with pytest.raises(rhodes.InputError, match="salt"):
        named.predict(x.rename(columns={"salt": "time"}))

    k = pd.DataFrame([[4.0, 1], [1, 2]], list("ab"), list("ab"))
    found = rhodes.log_density(k[["b", "a"]], pd.Series({"b": 3.0, "a": 1.0}))
    assert found == pytest.approx(-np.log(2 * np.pi) - np.log(7) / 2 - 16 / 7)
