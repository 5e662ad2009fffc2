"""Saves that fall on fixed steps stay on the device between runs. They equal the whole states."""

import h5py
import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal

SPRINGS = """
initial.u = "1 + place / 1000"
equations = { u = "v", v = "-u - u^3 / 10" }
"""
DT = 0.01


def steps(method, every):
    return {"method": method, "dt": DT, "save_every": every * DT}


def first_site(kind):
    return {} if kind == "ode" else {"sites": [0]}


@pytest.mark.parametrize("every", [1, 7])
@pytest.mark.parametrize(("more", "method"), [("", "rk4"), ('noise.v = "0.3"', "heun")])
def test_probes_and_statistics(family, more, method, every):
    model = family.model(SPRINGS + more)
    common = {**steps(method, every), **({"seed": 1} if more else {})}
    whole = family.solve(model, (0, 5), **common)
    u, v = (whole[name].reshape(len(whole.t), -1) for name in "uv")
    sites = [5, 0, 5, family.sites - 1]
    probes = [] if family.kind == "ode" else [({"sites": sites}, sites)]
    for options, at in [*probes, ({}, slice(None))]:
        for save, expected in (
            (["v", "u"], [v, u]),
            (["max:v", "mean:u", "u"], [v.max(0), u.mean(0), u]),
            (["u * v"], [u * v]),
        ):
            found = family.solve(model, (0, 5), save=save, **options, **common)
            assert_array_equal(found.t, whole.t)
            for name, values in zip(save, expected, strict=True):
                assert_allclose(np.ravel(found[name]), np.ravel(values[..., at]), atol=1e-12)


def test_uneven_saves_windows_crossings_and_files(few, tmp_path):
    model = few.model(SPRINGS)
    u = few.solve(model, (0, 5), **steps("rk4", 1))["u"].reshape(501, -1)[:, 0]
    options = {"method": "rk4", "dt": DT, **first_site(few.kind)}
    chosen = np.r_[3:40:3, 41, 42, 43, 100:500:50]
    found = few.solve(model, (0, 5), t_eval=chosen * DT, save="u", **options)
    assert_allclose(np.ravel(found["u"]), u[chosen], atol=1e-12)

    out = tmp_path / "means.h5"
    found = few.solve(model, (0, 5), save_every=0.5, average=50, save="u", out=out, **options)
    means = [u[0], *(np.trapezoid(u[k : k + 51]) / 50 for k in range(0, 500, 50))]
    assert_allclose(np.ravel(found["u"]), means, atol=1e-12)
    with h5py.File(out) as file:
        assert_array_equal(np.ravel(file["u"]), np.ravel(found["u"]))

    after = np.argmax(u < 0)
    found = few.solve(model, (0, 5), save_every=DT, save="first:u", **options)
    assert_allclose(found["first:u"], DT * (after + u[after] / (u[after - 1] - u[after])))


@pytest.mark.parametrize("kind", ["ode", "network"])
def test_a_delayed_model(device, kind):
    text = {
        "ode": 'equations.x = "-x(t - 0.3)"',
        "network": 'edges.pull = "weight * sin(x_j - x_i)"\nequations.x = "1 + pull"',
    }[kind]
    setting = {"graph": "ring:n=9", "delays": 0.3} if kind == "network" else {}
    text = f'kind = "{kind}"\ninitial.x = "uniform:0,3"\n{text}'
    model = rhodes.Model(text, device=device, **setting)
    whole = rhodes.solve(model, (0, 5), **steps("heun", 2))["x"].reshape(251, -1)
    found = rhodes.solve(model, (0, 5), save="x", **first_site(kind), **steps("heun", 2))
    assert_allclose(np.ravel(found["x"]), whole[:, 0], atol=1e-12)


@pytest.mark.parametrize("side", [12, 400])
@pytest.mark.parametrize("every", [1, 3, 20])
def test_a_grid_that_outgrows_its_guard(device, side, every):
    text = 'kind = "stencil"\ninitial.u = "2 + sin(x) * cos(y)"\nequations.u = "lap(u) + 9 * u"'
    model = rhodes.Model(text, grid=(side, side), device=device)
    sites = [0, side + 3]
    whole = rhodes.solve(model, (0, 2), **steps("euler", every))["u"].reshape(-1, side * side)
    found = rhodes.solve(model, (0, 2), save="u", sites=sites, **steps("euler", every))
    assert whole[-1, 0] > 1e7
    assert_allclose(found["u"], whole[:, sites], rtol=1e-12)


def test_a_blow_up_keeps_the_saves_before_it(few):
    model = few.model('initial.x = 1\nequations.x = "x^2"')

    def partial(**options):
        with pytest.raises(rhodes.SolveError) as failure:
            few.solve(model, (0, 2), **options, **steps("rk4", 1))
        return failure.value.result

    whole, found = partial(), partial(save="x", **first_site(few.kind))
    assert_array_equal(found.t, whole.t)
    assert_allclose(np.ravel(found["x"]), whole["x"].reshape(len(whole.t), -1)[:, 0])
