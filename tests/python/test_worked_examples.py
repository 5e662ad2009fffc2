"""The models of examples/models that come from papers, against theory or plain NumPy."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad, solve_ivp
from scipy.optimize import fsolve
from scipy.special import erfcx


def brain_by_numpy(weights, lags, omega, coupling, dt, steps):
    n = len(omega)
    past = np.zeros((lags.max() + steps + 1, 2, n))
    past[: lags.max() + 1, 0] = 0.1
    s, f, v, q = np.zeros(n), np.ones(n), np.ones(n), np.ones(n)
    bold = [np.zeros(n)]
    for now in range(lags.max(), lags.max() + steps):
        x, y = past[now]
        pull = [
            (weights * (past[now - lags, k, np.arange(n)] - past[now, k, :, None])).sum(1)
            for k in (0, 1)
        ]
        growth, outflow = -0.02 - x * x - y * y, v ** (1 / 0.32)
        past[now + 1, 0] = x + dt * (growth * x - omega * y + coupling * pull[0])
        past[now + 1, 1] = y + dt * (growth * y + omega * x + coupling * pull[1])
        s, f, v, q = (
            s + dt * (x - 0.65 * s - 0.41 * (f - 1)),
            f + dt * s,
            v + dt * (f - outflow) / 0.98,
            q + dt * (f * (1 - 0.66 ** (1 / f)) / 0.34 - outflow * q / v) / 0.98,
        )
        bold.append(0.02 * (2.38 * (1 - q) + 2 * (1 - q / v) + 0.48 * (1 - v)))
    return np.array(bold)


def test_whole_brain(models, device):
    rng = np.random.default_rng(1)
    n, dt = 12, 0.05
    weights = rng.uniform(size=(n, n)) * (rng.uniform(size=(n, n)) < 0.4) / 4
    lags, omega = rng.integers(1, 6, (n, n)), rng.uniform(0.2, 0.5, n)
    model = rhodes.Model(
        models / "whole_brain.toml", graph=weights, delays=lags * dt, device=device
    )
    model.set(omega=omega)
    couplings = [0.0, 0.3, 1.0]
    steps = {"method": "euler", "dt": dt, "save_every": 2.0, "over": {"G": couplings}}
    save = ["bold", "correlation:bold", "variance:bold"]

    quiet = rhodes.sweep(model, (0, 60), noise=0, save=save, summarise_from=10, **steps)
    for member, coupling in enumerate(couplings):
        bold = brain_by_numpy(weights, lags, omega, coupling, dt, 1200)[::40]
        assert_allclose(quiet["bold"][member], bold, atol=1e-12)
        assert_allclose(quiet["correlation:bold"][member], np.corrcoef(bold[5:].T), atol=1e-8)

    noisy = rhodes.sweep(model, (0, 1200), seed=3, save=save, **steps)
    states = rhodes.sweep(model, (0, 1200), seed=3, **steps).states.reshape(3, -1, 6, n)
    v, q = states[:, :, 4], states[:, :, 5]
    bold = 0.02 * (2.38 * (1 - q) + 2 * (1 - q / v) + 0.48 * (1 - v))
    connectivity = noisy["correlation:bold"]
    assert_allclose(connectivity, [np.corrcoef(each.T) for each in bold], atol=1e-9)
    assert_allclose(noisy["variance:bold"], bold.var(1), rtol=1e-9)
    between = connectivity[:, ~np.eye(n, dtype=bool)].mean(1)
    assert abs(between[0]) < 0.1 < between[2]


def test_cascade(models, device):
    lines = np.array([[0, 1], [0, 2], [0, 4], [1, 2], [1, 3], [2, 3], [3, 4]])
    power, strength, capacity = np.array([-1, 1.5, -1, -1, 1.5]), 1.63, 0.9
    is_generator = power > 0
    incidence = np.eye(5)[lines[:, 0]] - np.eye(5)[lines[:, 1]]

    def flows(theta, on):
        return on * strength * np.sin(incidence @ theta)

    def f(_, x, on):
        net = power - incidence.T @ flows(x[:5], on)
        return np.r_[np.where(is_generator, x[5:], net), is_generator * (net - 0.1 * x[5:])]

    start = np.r_[
        0, fsolve(lambda z: (power - incidence.T @ flows(np.r_[0, z], 1))[1:], np.zeros(4))
    ]
    on = np.ones(7)
    on[4] = 0
    x, t, trips, alive = np.r_[start, np.zeros(5)], 0, [], on.copy()
    while t < 6:
        events = [lambda _, x, on, k=k: abs(flows(x[:5], on)[k]) - capacity for k in range(7)]
        for event in events:
            event.terminal, event.direction = True, 1
        part = solve_ivp(f, (t, 6), x, args=(alive,), events=events, rtol=1e-11, atol=1e-12)
        x, t = part.y[:, -1], part.t[-1]
        for k in np.flatnonzero([len(each) for each in part.t_events]):
            alive[k] = 0
            trips.append((k, t))
    assert len(trips) >= 2

    graph = rhodes.Graph.from_edges(5, *lines.T, [strength] * 7, directed=False)
    types = ["generator" if each else "load" for each in is_generator]
    given = {"power": power, "capacity": capacity, "type": types}
    model = rhodes.Model(models / "cascade.toml", graph=graph, parameters=given, device=device)
    y0 = {"θ": start, "on": np.repeat(on, 2)}
    found = rhodes.solve(model, (0, 6), y0, rtol=1e-10, atol=1e-11, save=["flow", "on", "θ"])
    assert_array_equal(found.events.site // 2, np.repeat([k for k, _ in trips], 2))
    assert_allclose(found.events.t, np.repeat([t for _, t in trips], 2), atol=1e-6)
    assert_array_equal(found["on"][-1], np.repeat(alive, 2))
    assert_allclose(found["θ"][-1], x[:5], atol=1e-5)
    assert_allclose(found["flow"][0, ::2], flows(start, on), atol=1e-12)


def brunel(n, fan_in, seed=0):
    rng = np.random.default_rng(seed)
    excitatory = 4 * n // 5
    sources = np.c_[
        rng.integers(0, excitatory, (n, 4 * fan_in // 5)),
        rng.integers(excitatory, n, (n, fan_in // 5)),
    ].ravel()
    # Sums of these are exact, so their order cannot move a spike.
    weights = np.where(sources < excitatory, 0.25, -1.25)
    return sources, np.repeat(np.arange(n), fan_in), weights, rng.integers(0, 15, len(sources))


def test_balanced_network_spike_for_spike(models, device):
    n, dt, steps = 300, 0.125, 1200
    sources, targets, weights, lags = brunel(n, 50)
    start = np.random.default_rng(1).uniform(0, 20, n)
    v, fired, spikes = start.copy(), np.full(n, -100.0), []
    coming = np.zeros((steps + 15, n))
    for step in range(steps):
        t, end = step * dt, (step + 1) * dt
        v = v + dt * np.where(t < fired + 2, 0, (24 - v) / 20)
        fires = v > 20
        v[fires], fired[fires] = 10, end
        spikes += [(end, node) for node in np.flatnonzero(fires)]
        sent = fires[sources]
        np.add.at(coming, (step + lags[sent], targets[sent]), weights[sent])
        v = v + np.where(end < fired + 2, 0, coming[step])
    assert len(spikes) > 500

    graph = rhodes.Graph.from_edges(n, sources, targets, weights)
    model = rhodes.Model(models / "balanced.toml", graph=graph, delays=lags * dt, device=device)
    options = {"method": "euler", "dt": dt, "noise": 0}
    found = rhodes.solve(model, (0, steps * dt), {"v": start}, t_eval=[33.3, steps * dt], **options)
    assert list(zip(found.events.t, found.events.site, strict=True)) == spikes
    assert_allclose(found["v"][-1], v, atol=1e-9)

    first = rhodes.solve(model, (0, 70), {"v": start}, **options)
    later = rhodes.solve(model, (70, steps * dt), resume=first)
    assert_array_equal(np.r_[first.events.site, later.events.site], found.events.site)

    swept = rhodes.sweep(model, (0, steps * dt), {"v": start}, over={"drive": [30, 24]}, **options)
    assert_array_equal(swept.events.site[swept.events.member == 1], found.events.site)
    assert_allclose(swept["v"][1], v, atol=1e-9)


def test_noisy_neurons_fire_at_siegerts_rate(models, device):
    model = rhodes.Model(models / "balanced.toml", graph=1000, device=device)
    model.set(drive=18, sigma=4)
    dt = 0.05
    found = rhodes.solve(model, (0, 600), method="euler", dt=dt, seed=1)
    # Tests at the ends of steps act as a threshold that is higher by so much.
    threshold = 20 + 0.5826 * 4 * np.sqrt(dt / 20)
    passage = (
        20 * np.sqrt(np.pi) * quad(lambda u: erfcx(-u), (10 - 18) / 4, (threshold - 18) / 4)[0]
    )
    assert (found.events.t > 100).sum() / 500 / 1000 == pytest.approx(1 / (2 + passage), rel=0.025)


def test_acoustic_shot(models, device):
    def ricker(t):
        square = (np.pi * 0.08 * (t - 15)) ** 2
        return (1 - 2 * square) * np.exp(-square)

    n, dt = 128, 0.25
    source = np.zeros((n, n))
    source[64, 40] = 1
    model = rhodes.Model(
        models / "shot.toml", grid=(n, n), parameters={"source": source}, device=device
    )
    times = np.arange(0, 30.1, dt)
    model.set(wavelet=rhodes.Series(times, ricker(times)))
    receivers = [(64, 60), (79, 60), (40, 72)]
    found = rhodes.solve(
        model, (0, 70), method="rk4", dt=dt, save_every=1, save="p", sites=receivers
    )
    assert found["p"].shape == (71, 3)
    assert found.steps <= 282
    for trace, r in zip(found["p"].T, [20, 25, 40], strict=True):
        # The wavelet with Green's function in two dimensions.
        exact = [
            quad(lambda u, t=t, r=r: ricker(t - r * np.cosh(u)), 0, 3)[0] / (2 * np.pi)
            for t in found.t
        ]
        assert_allclose(trace, exact, atol=0.002 * np.max(exact))


def test_each_subjects_own_doses(models, device):
    rng = np.random.default_rng(2)
    tables = [np.sort(rng.uniform(0, 40, count)) for count in rng.integers(0, 6, 80)]
    tables[0] = np.array([0.0, 12.0])
    doses = [rhodes.Series(times, rng.uniform(50, 200, len(times))) for times in tables]
    clearance, t = rng.uniform(0.1, 0.4, 80), np.linspace(0.3, 48, 20)
    model = rhodes.Model(models / "subjects.toml", device=device)
    over = {"doses": doses, "clearance": clearance}
    found = rhodes.sweep(
        model, (0, 48), t_eval=t, over=over, paired=True, save="concentration", rtol=1e-9
    )
    for own, k, given in zip(found["concentration"], clearance, doses, strict=True):
        since = np.maximum(t[:, None] - given.times, 0)
        bateman = 1.1 / (1.1 - k) * (np.exp(-k * since) - np.exp(-1.1 * since))
        assert_allclose(own, bateman @ given.values / 30, rtol=1e-6, atol=1e-8)
    assert_allclose(
        found.solve(3, save="concentration")["concentration"], found["concentration"][3], atol=1e-7
    )


def test_gross_pitaevskii_soliton(models, device):
    n, length, speed = 400, 40, 2 * np.pi * 4 / 40
    x = (np.arange(n) + 0.5) * length / n

    def soliton(t):
        return np.exp(1j * (speed * x + (1 - speed**2) * t / 2)) / np.cosh(x - 19 - speed * t)

    model = rhodes.Model(
        models / "condensate.toml", grid=rhodes.Grid(n, spacing=length / n), device=device
    )
    found = rhodes.solve(
        model,
        (0, 3),
        {"psi": soliton(0)},
        "rk4",
        dt=0.002,
        save_every=1,
        save=["psi", "norm", "energy"],
    )
    assert_allclose(found["psi"], [soliton(t) for t in found.t], atol=5e-6)
    assert_allclose(found["norm"], 2, rtol=1e-9)
    assert_allclose(found["energy"], speed**2 - 1 / 3, atol=1e-5)


@pytest.mark.parametrize("shape", [(48,), (24, 20)])
def test_fokker_planck_keeps_its_mass(models, device, shape):
    grid = rhodes.Grid(shape, spacing=1 / shape[-1])
    x = (np.arange(shape[-1]) + 0.5) / shape[-1]
    potential = np.broadcast_to(x + np.sin(4 * x) / 2, shape)
    model = rhodes.Model(models / "fokker_planck.toml", grid=grid, device=device)
    model.set(potential=potential)
    found = rhodes.solve(model, (0, 4), save_every=0.5, save=["p", "mass"])
    assert_allclose(found["mass"], found["mass"][0], rtol=5e-15)
    boltzmann = np.exp(-potential / 0.5)
    assert_allclose(found["p"][-1], boltzmann / boltzmann.mean(), rtol=0.012)
