"""Saved quantities and their statistics, against NumPy on the whole states."""

import pickle

import h5py
import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose

SPRINGS = """
parameters.k = 1
definitions.energy = "(k * u^2 + v^2) / 2"
initial.u = "1 + place / 10"
equations = { u = "v", v = "-k * u - u^3 / 10" }
"""
TIMES = np.linspace(0, 6, 61)


def crossings(values):
    after = np.argmax(np.sign(values) != np.sign(values[0]), axis=0)
    a, b = (np.take_along_axis(values, each[None], 0)[0] for each in (after - 1, after))
    return TIMES[after - 1] + 0.1 * a / (a - b)


@pytest.mark.parametrize("options", [{}, {"method": "rk4", "dt": 0.03}])
def test_quantities_and_statistics(few, options):
    model = few.model(SPRINGS)
    save = ["energy", "u", "mean:u", "variance:u", "min:v", "max:u * v", "first:u", "first:v > 0.5"]
    stiffness = np.array([0.5, 1, 2])
    options = {"t_eval": TIMES, "path": few.path, **options}
    states = rhodes.sweep(model, (0, 6), over={"k": stiffness}, **options).states
    seen = np.cos(TIMES)
    seen[7] = np.nan
    options.update(save=save, loss="(u - seen)^2 * energy", data={"seen": seen})
    swept = pickle.loads(
        pickle.dumps(rhodes.sweep(model, (0, 6), over={"k": stiffness}, **options))
    )
    assert swept.states is None
    for member, k in enumerate(stiffness):
        u, v = np.moveaxis(states[member].reshape(61, 2, -1), 1, 0)
        energy = (k * u**2 + v**2) / 2
        expected = [
            energy,
            u,
            u.mean(0),
            u.var(0),
            v.min(0),
            (u * v).max(0),
            crossings(u),
            crossings(v - 0.5),
        ]
        expected.append(np.nansum((u - seen[:, None]) ** 2 * energy))
        model.set(k=k)
        alone = rhodes.solve(model, (0, 6), **options)
        for name, values in zip([*save, "loss"], expected, strict=True):
            assert_allclose(
                np.ravel(swept[name][member]), np.ravel(values), atol=1e-11, err_msg=name
            )
            assert_allclose(
                np.ravel(alone[name]), np.ravel(values), rtol=1e-5, atol=1e-5, err_msg=name
            )


def test_window_means(few):
    model = few.model(SPRINGS)
    fine = rhodes.solve(model, (0, 6), t_eval=TIMES, path=few.path)["u"]
    means = [fine[0], *(np.trapezoid(fine[k : k + 11], axis=0) / 10 for k in range(0, 60, 10))]
    options = {
        "save_every": 1,
        "average": 10,
        "save": ["u", "max:u"],
        "summarise_from": 2,
        "path": few.path,
    }
    found = rhodes.solve(model, (0, 6), **options)
    assert_allclose(found.t, np.arange(7))
    assert_allclose(found["u"], means, atol=1e-12)
    assert_allclose(found["max:u"], np.max(means[2:], axis=0), atol=1e-12)
    assert_allclose(
        rhodes.sweep(model, (0, 6), over={"k": [2, 1]}, **options)["u"][1], means, atol=1e-5
    )


def test_edge_sums_reductions_and_probes(device):
    text = """kind = "network"
        parameters.K = 1
        edges = { pull = "weight * sin(x_j - x_i)", bond = "weight * cos(x_j - x_i)" }
        definitions.energy = "-K * sum(bond) / 2"
        initial.x = "uniform:0,3"
        equations.x = "K * pull" """
    weights = np.random.default_rng(0).uniform(size=(9, 9))
    model = rhodes.Model(text, graph=weights, device=device)
    scaled = np.outer([1, 0.5], model.graph.edges()[2])
    options = {"over": {"weight": scaled, "K": [0.1, 0.2]}, "t_eval": [0, 1, 2]}
    x = rhodes.sweep(model, (0, 2), **options).states
    found = rhodes.sweep(
        model, (0, 2), save=["pull", "energy", "maximum(x)"], sites=[7, 2], **options
    )
    gaps = x[..., None, :] - x[..., None]
    own = np.repeat([1, 0.5], 2)[:, None, None, None] * weights
    assert_allclose(found["pull"], (own * np.sin(gaps)).sum(-1)[..., [7, 2]], atol=1e-12)
    assert_allclose(
        found["energy"], -found.values("K")[:, None] * (own * np.cos(gaps)).sum((2, 3)) / 2
    )
    assert_allclose(found["maximum(x)"], x.max(-1))


def test_a_reduction_beside_a_mask(device):
    mask = np.ones((6, 7))
    mask[0] = 0
    text = 'kind = "stencil"\nauxiliary.w = "lap(u)"\ninitial.u = "x * y"\nequations.u = "w"'
    model = rhodes.Model(text, grid=rhodes.Grid((6, 7), mask=mask), device=device)
    found = rhodes.solve(model, (0, 1), save=["u", "w", "mean(u)"])
    assert_allclose(found["mean(u)"], found["u"][:, 1:].mean((1, 2)))
    assert_allclose(found["w"][1], model(1, found["u"][1]), atol=1e-12)


def test_a_failed_member_has_no_statistics(device):
    model = rhodes.Model('initial.x = 1\nparameters.a = 0\nequations.x = "a * x^2"', device=device)
    with pytest.warns(rhodes.Note):
        found = rhodes.sweep(
            model, (0, 2), over={"a": [0, 1]}, save_every=0.3, save=["x", "max:x"], loss="x"
        )
    assert_allclose(found["max:x"], [1, np.nan])
    assert_allclose(found.loss, [8, np.nan])
    assert_allclose(found["x"][1], np.where(found.t < 1, 1 / (1 - found.t), np.nan), rtol=1e-4)


def test_files_and_checkpoints(tmp_path):
    model = rhodes.Model("kuramoto", graph="ring:n=6", device="cpu")
    field = model.fields[0]
    options = {"method": "rk4", "dt": 0.01, "save_every": 0.5, "sites": [4, 1]}
    save = [f"mean:{field}", f"correlation:{field}"]
    whole = rhodes.solve(model, (0, 4), save=save, out=tmp_path / "whole.h5", **options)
    rhodes.solve(model, (0, 2), save=save, checkpoint=tmp_path / "half", **options)
    resumed = rhodes.solve(model, (0, 4), resume=tmp_path / "half")
    with h5py.File(tmp_path / "whole.h5") as file:
        for name in save:
            assert_allclose(resumed[name], whole[name], atol=1e-13)
            assert_allclose(file[name][0], whole[name])
    swept = rhodes.sweep(
        model, (0, 4), over={"coupling": [1, 2, 3]}, save=field, out=tmp_path / "all.h5", **options
    )
    with h5py.File(tmp_path / "all.h5") as file:
        assert_allclose(file[field][()], swept[field])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"save": "enrgy"}, "the nearest is 'energy'"),
        ({"save": "median:u"}, "no statistic 'median'"),
        ({"save": "mean:u"}, "give the times"),
        ({"save": ["u", "u"]}, "twice"),
        ({"save": "u", "observe": "mean"}, "cannot go with"),
        ({"average": 3}, "needs save"),
        ({"loss": "u - seen", "data": {"seen": [1, 2, 3]}}, "a row for each of 2 saves"),
        ({"loss": "u", "data": {"seen": [1, 2]}}, "does not use the data"),
    ],
)
def test_what_cannot_be_saved(options, message):
    model = rhodes.Model(SPRINGS.replace("place", "0"), device="cpu")
    with pytest.raises(rhodes.InputError, match=message):
        rhodes.solve(model, (0, 1), **options)
