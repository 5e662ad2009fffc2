"""Members that share a matrix product or the lanes of a vector, their saves, and their device."""

from functools import partial

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

RATES = """
kind = "network"
parameters.gain = 1
edges.drive = "weight * tanh(x_j)"
equations.x = "gain * drive - x"
"""
DECAY = 'parameters.k = 1\ninitial = { x = 1, y = 2 }\nequations = { x = "-k * x", y = "-y" }'
BOUNCE = """
parameters = { g = 1, keep = 0.5 }
initial = { h = 1, v = 0 }
equations = { h = "v", v = "-g" }
[[events]]
when = "h"
direction = "falling"
set = { v = "-keep * v", keep = "1" }
"""


def weights_of(nodes):
    return np.random.default_rng(nodes).normal(size=(nodes, nodes)) / nodes**0.5


def by_scipy(f, start, end):
    return solve_ivp(lambda _, x: f(x), (0, end), start, rtol=1e-11, atol=1e-12).y[:, -1]


@pytest.mark.parametrize(("nodes", "count"), [(1, 2), (17, 5), (67, 41), (301, 203)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_members_share_one_product(device, nodes, count, dtype):
    weights, start = weights_of(nodes), np.linspace(-1, 1.5, nodes)
    gains = np.linspace(0.5, 2, count)
    for source, name, f in (
        (RATES, "gain", lambda x: weights @ np.tanh(x)),
        ("kuramoto", "coupling", lambda x: (weights * np.sin(x - x[:, None])).sum(1)),
    ):
        model = rhodes.Model(source, graph=weights, dtype=dtype, device=device, formulation="dense")
        leak = name == "gain"
        if not leak:
            model.set(omega=0)
        for options in ({"method": "rk4", "dt": 2**-8}, {"rtol": 1e-6, "atol": 1e-6}):
            found = rhodes.sweep(model, (0, 0.5), start, over={name: gains}, **options)
            assert found.formulation == "dense"
            for member in (0, count // 2, count - 1):
                exact = by_scipy(lambda x: gains[member] * f(x) - leak * x, start, 0.5)  # noqa: B023
                assert_allclose(found.final[member], exact, atol=5e-5)


def test_many_members_take_the_product_by_themselves(device):
    model = rhodes.Model(RATES, graph=weights_of(200), device=device)
    options = {"y0": np.linspace(-1, 1, 200), "method": "rk4", "dt": 0.05}
    found = rhodes.sweep(model, (0, 1), over={"gain": np.linspace(0.5, 2, 300)}, **options)
    assert found.formulation == "dense"
    assert_allclose(found.solve(299).final, found.final[299], atol=1e-13)
    rows = rhodes.compare(model, members=300, seconds=0.001)
    assert rows.automatic == "dense"
    assert rows.formulations["gather"].step_seconds > 0
    assert "300 members" in str(rows)


def test_an_absent_edge_carries_no_infinity_between_members(device):
    text = RATES.replace("tanh(x_j)", "log(x_j)")
    weights = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0.0]])
    model = rhodes.Model(text, graph=weights, device=device, formulation="dense")
    starts = [[0, 1, 1], [1, 1, 1], [1, -1, 1]]
    with pytest.warns(rhodes.Note, match="1 of 3 members failed"):
        found = rhodes.sweep(model, (0, 0.1), starts, members=3, method="euler", dt=0.1)
    assert_allclose(found.final[:2], [[0, 0.9, 0.9], [0.9, 0.9, 0.9]])
    assert list(found.endings) == ["reached", "reached", "not finite"]


@pytest.mark.parametrize("count", [16, 17, 203])
@pytest.mark.parametrize("method", ["euler", "rk4", "bs3", "tsit5", "cash_karp", "dop853"])
def test_members_in_lanes_take_their_own_steps(count, method):
    model, rates = rhodes.Model(DECAY, device="cpu"), np.geomspace(0.1, 30, count)
    options = {"dt": 1e-3} if method in ("euler", "rk4") else {"rtol": 1e-8}
    times = np.array([0, 0.0123, 0.5, 1])
    found = rhodes.sweep(model, (0, 1), None, method, times, over={"k": rates}, **options)
    error = 1e-2 if method == "euler" else 1e-6
    assert_allclose(found.states[..., 0], np.exp(-np.outer(rates, times)), atol=error)
    for member in (0, count - 1):
        alone = found.solve(member)
        assert_allclose(found.states[member], alone.states, atol=1e-11)
        assert found.steps[member] == alone.steps
    turned = rhodes.sweep(model, (0, 1), None, method, times, over={"k": rates[::-1]}, **options)
    assert_array_equal(turned.states[::-1], found.states)


@pytest.mark.parametrize("span", [(0, 1.005), (3, 2.2)])
def test_fixed_steps_in_lanes_keep_their_times_saves_and_endings(span):
    text = 'parameters.a = 0\ninitial.x = 1\nequations.x = "a * x^2 + t"'
    model, gains = rhodes.Model(text, device="cpu"), np.linspace(-4, 4, 41)
    times = np.interp([0, 0.1, 0.333, 0.34, 1], [0, 1], span)
    with pytest.warns(rhodes.Note, match="members failed"):
        found = rhodes.sweep(model, span, None, "rk4", times, dt=0.01, over={"a": gains})
    for member, gain in enumerate(gains):
        model.set(a=gain)
        try:
            alone = rhodes.solve(model, span, None, "rk4", times, dt=0.01)
        except rhodes.SolveError:
            assert found.endings[member] != "reached"
            continue
        assert_allclose(found.states[member], alone.states, 1e-12)
        assert (found.steps[member], found.t_final[member]) == (alone.steps, span[1])
    assert_allclose(found.states[20, :, 0], 1 + (times**2 - span[0] ** 2) / 2, atol=1e-12)


@pytest.mark.parametrize("method", ["euler", "heun", "sra1"])
def test_noisy_members_in_lanes_are_their_own_solves(method):
    model = rhodes.Model(DECAY + "\nnoise = { x = 0.3, y = 0.1 }", device="cpu")
    rates = np.linspace(1, 2, 4099)
    found = rhodes.sweep(model, (0, 5), None, method, dt=0.01, over={"k": rates}, seed=3)
    for member in (0, 17, 4098):
        assert_allclose(found.final[member], found.solve(member).final, 1e-12)
    assert_allclose((found["x"] ** 2 * 2 * rates).mean(), 0.3**2, 0.08)


def test_members_in_lanes_have_their_own_events_and_endings():
    pulls = np.linspace(1, 2, 37)
    found = rhodes.sweep(rhodes.Model(BOUNCE, device="cpu"), (0, 4.1), over={"g": pulls}, rtol=1e-9)
    for member, pull in enumerate(pulls):
        times = found.events.t[found.events.member == member]
        assert_allclose(times, (2 / pull) ** 0.5 * np.arange(1, 1 + 4.1 // (2 / pull) ** 0.5), 1e-7)
    starts = np.linspace(0.1, 1.9, 40)
    model = rhodes.Model('equations.x = "x^2"', device="cpu")
    with pytest.warns(rhodes.Note, match="20 of 40 members failed"):
        found = rhodes.sweep(model, (0, 1), over={"x": starts}, rtol=1e-9)
    assert_allclose(found["x"][:20], 1 / (1 / starts[:20] - 1), 1e-6)
    assert_allclose(found.t_final[20:], 1 / starts[20:], 1e-6)


@pytest.mark.parametrize(("count", "saves"), [(3, 2500), (70_001, 11)])
def test_saves_in_many_windows_and_pieces(device, count, saves):
    text = DECAY + '\n[[events]]\nwhen = "x < 0.25"\nstop = true'
    rates, times = np.linspace(0.5, 2, count), np.linspace(0, 1, saves)
    model = rhodes.Model(text, device=device)
    found = rhodes.sweep(model, (0, 1), t_eval=times, over={"k": rates}, rtol=1e-9)
    exact = np.stack(np.broadcast_arrays(np.exp(-np.outer(rates, times)), 2 * np.exp(-times)), -1)
    exact[exact[..., 0] < 0.25] = np.nan
    assert_allclose(found.states, exact, 1e-6)


@pytest.mark.usefixtures("gpu")
def test_small_jobs_go_to_the_cpu():
    model = rhodes.Model(DECAY, parameters={"k": 2})
    model.set(k=3)
    alone = rhodes.solve(model, (0, 1))
    few = rhodes.sweep(model, (0, 1), over={"x": np.ones(8)})
    many = rhodes.sweep(model, (0, 1), over={"x": np.ones(1000)})
    assert (alone.device, few.device, many.device, model.device) == ("cpu", "cpu", "gpu", "gpu")
    model.set(k=4)
    for final in (
        alone.final,
        few.final[7],
        many.final[7],
        few.solve(7).final,
        many.solve(7).final,
    ):
        assert_allclose(final, [np.exp(-3), 2 * np.exp(-1)], 1e-5)
    assert rhodes.solve(rhodes.Model(DECAY, device="gpu"), (0, 1)).device == "gpu"


SWING = """
kind = "network"
parameters.K = 1
node_parameters.power = 0
edges.flow = "weight * sin(a_j - a_i)"
equations = { a = "w", w = "power * cos(t) - 0.1 * w + K * flow" }
"""


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("nodes", "degree"), [(1100, 5), (1025, 3), (4001, 2)])
@pytest.mark.parametrize(("dtype", "separate"), [("float64", None), ("float32", False)])
def test_a_block_holds_a_member_of_several_thousand_nodes(nodes, degree, dtype, separate):
    random = np.random.default_rng(nodes)
    sources, targets = random.integers(nodes, size=(2, nodes * degree))
    weights, power = random.uniform(0, 1 / degree, nodes * degree), random.normal(size=nodes)
    start, couplings = random.uniform(0, 6, 2 * nodes), np.linspace(0, 2, 151)

    def f(t, x):
        a, w = x.reshape(2, -1)
        flow = np.bincount(targets, weights * np.sin(a[sources] - a[targets]), nodes)
        return np.concatenate([w, power * np.cos(t) - 0.1 * w + 2 * flow])

    graph = rhodes.Graph.from_edges(nodes, sources, targets, weights)
    model = rhodes.Model(SWING, graph=graph, dtype=dtype, separate=separate, device="gpu")
    model.set(power=power)
    times, over = [0.123, 1], {"K": couplings}
    found = rhodes.sweep(model, (0, 1), start, "rk4", times, over=over, dt=2**-9)
    assert "several nodes to a thread" in found.reason
    exact = solve_ivp(f, (0, 1), start, t_eval=times, rtol=1e-11, atol=1e-12).y.T
    error = 1e-9 if dtype == "float64" else 1e-4
    assert_allclose(found.states[-1], exact, atol=error)
    for method in ("euler", "heun"):
        held, staged = (
            rhodes.sweep(model, (0, 1), start, method, over=over, dt=0.01, path=path).final
            for path in ("resident", "fused")
        )
        assert_allclose(held, staged, atol=error)


@pytest.mark.parametrize("nodes", [6145, 12_288])
def test_a_block_holds_more_nodes_of_one_variable(gpu, nodes):
    random = np.random.default_rng(nodes)
    sources, targets = random.integers(nodes, size=(2, 3 * nodes))
    start = random.uniform(0, 1, nodes)
    text = (
        'kind = "network"\nparameters.K = 1\nedges.s = "atan(u_j - u_i)"\nequations.u = "K * s - u"'
    )
    model = rhodes.Model(text, graph=rhodes.Graph.from_edges(nodes, sources, targets), device="gpu")
    over = {"K": np.linspace(0, 1, 131)}
    found = rhodes.sweep(model, (0, 1), start, "rk4", over=over, dt=2**-9, path="resident")
    assert "several nodes to a thread" in found.reason

    def f(t, u):
        return np.bincount(targets, np.arctan(u[sources] - u[targets]), nodes) - u

    exact = solve_ivp(f, (0, 1), start, rtol=1e-11, atol=1e-12).y[:, -1]
    assert_allclose(found.final[-1], exact, atol=1e-9)


@pytest.mark.parametrize(("method", "order"), [("euler", 1), ("heun", 2)])
def test_short_methods_give_their_own_polynomials(device, method, order):
    rates, dt = np.linspace(0.1, 3, 133), 2**-5
    model = rhodes.Model(DECAY, device=device)
    found = rhodes.sweep(model, (0, 1), method=method, t_eval=[0.5, 1], over={"k": rates}, dt=dt)
    factor = 1 - rates * dt + (order - 1) * (rates * dt) ** 2 / 2
    assert_allclose(found.states[:, :, 0], factor[:, None] ** [16, 32], rtol=1e-13)


def test_a_large_system_takes_fixed_steps_side_by_side(device):
    lines = [f'x{k} = "-r * {k + 1} * x{k} + cos(t)"' for k in range(20)]
    model = rhodes.Model("\n".join(["parameters.r = 1", "[equations]", *lines]), device=device)
    rates, times = np.linspace(0.1, 1, 33), np.array([0.0123, 1])
    found = rhodes.sweep(model, (0, 1), 0.0, "rk4", times, over={"r": rates}, dt=0.002)
    a, t = np.outer(rates, np.arange(1, 21))[:, None], times[:, None]
    exact = (a * (np.cos(t) - np.exp(-a * t)) + np.sin(t)) / (1 + a**2)
    assert found.path == "resident"
    assert_allclose(found.states, exact, atol=1e-8)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("method", ["euler", "heun", "rk4"])
@pytest.mark.parametrize("name", ["coupling", "signal_speed"])
def test_a_warp_reads_the_past_of_many_members(method, name):
    random = np.random.default_rng(1)
    nodes, edges = 401, 20_000
    sources, targets = random.integers(nodes, size=edges), nodes * random.random(edges) ** 1.5
    graph = rhodes.Graph.from_edges(nodes + 1, sources, targets.astype(int), random.random(edges))
    delays = np.where(random.random(edges) < 0.01, 0.004, random.uniform(0.02, 0.3, edges))
    start, values = random.uniform(0, 1, 2 * nodes + 2), np.linspace(1, 2, 45)
    options = {"method": method, "dt": 0.01, "past": lambda t: start * (1 + t)}
    finals = []
    for device in ("gpu", "cpu"):
        model = rhodes.Model("stuart-landau", graph=graph, delays=delays, device=device)
        model.set(coupling=0.01)
        over = {name: values / 100 if name == "coupling" else values}
        finals.append(rhodes.sweep(model, (0, 0.5), start, over=over, **options).final)
    assert_allclose(*finals, atol=1e-12)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("separate", [False, True])
@pytest.mark.parametrize(("dtype", "error"), [("float64", 1e-8), ("float32", 1e-4)])
def test_a_gather_reads_a_link_once_for_a_group_of_members(separate, dtype, error):
    nodes, random = 9001, np.random.default_rng(2)
    sources, targets = random.integers(nodes - 1, size=(2, 12 * nodes))
    weights, start = random.uniform(0, 0.1, 12 * nodes), random.uniform(0, 6, 2 * nodes)
    graph = rhodes.Graph.from_edges(nodes, sources, targets, weights)
    model = rhodes.Model(SWING, graph=graph, dtype=dtype, separate=separate, device="gpu")
    couplings = np.linspace(0, 2, 13)

    def f(x, coupling):
        a, w = x.reshape(2, -1)
        flow = np.bincount(targets, weights * np.sin(a[sources] - a[targets]), nodes)
        return np.concatenate([w, coupling * flow - 0.1 * w])

    for options in ({"method": "rk4", "dt": 2**-8}, {"rtol": error / 100, "atol": error / 100}):
        found = rhodes.sweep(model, (0, 0.5), start, over={"K": couplings}, **options)
        assert found.formulation == "gather" != model.formulation
        for member in (0, 7, 12):
            exact = by_scipy(partial(f, coupling=couplings[member]), start, 0.5)
            assert_allclose(found.final[member], exact, atol=error)


def test_saves_that_are_never_reached_are_nan(device):
    model = rhodes.Model(DECAY + '\n[[events]]\nwhen = "x < 0.9"\nstop = true', device=device)
    times = np.linspace(0, 10, 3001)
    found = rhodes.sweep(model, (0, 10), t_eval=times, over={"k": [1, 2]})
    assert_array_equal(np.isnan(found.states[..., 1]), np.exp(-np.outer([1, 2], times)) < 0.9)
