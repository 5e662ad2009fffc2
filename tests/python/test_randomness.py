"""What should be random is, and what sums up a sweep does not mislead."""

import math
import subprocess
import sys

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

WALK = 'equations.v = "0"\nnoise.v = "1"'
EULER = {"method": "euler", "dt": 0.1}
DRAWN = """
site_parameters.rate = "uniform:1,2"
initial = { v = "normal:0,1", w = "rate" }
equations = { v = "-rate * v", w = "0" }
"""


def test_members_draw_their_own_starts_and_parameters(family):
    model = family.model(DRAWN, seed=4)
    count = 4000 if family.kind == "ode" else 40
    found = rhodes.sweep(model, (0, 1), members=count)
    starts, rates = found.values("v"), found.values("rate")
    assert stats.kstest(starts.ravel(), stats.norm.cdf).pvalue > 1e-3
    assert stats.kstest(rates.ravel(), stats.uniform(1, 1).cdf).pvalue > 1e-3
    assert_allclose(found["v"], starts * np.exp(-rates), 1e-4)
    assert_allclose(found["w"], rates)
    assert_array_equal(rates[0], model.parameters["rate"])
    assert_array_equal(starts[0].ravel(), model.start()[: family.sites])


def test_what_was_given_is_not_drawn_and_a_seed_repeats_the_rest(device):
    model = rhodes.Model(DRAWN.replace("site_", ""), parameters={"rate": 1}, device=device)
    first, second = (rhodes.sweep(model, (0, 1), members=5) for _ in range(2))
    assert len({*first["v"], *second["v"]}) == 10
    assert_array_equal(rhodes.sweep(model, (0, 1), members=5, seed=second.seed).final, second.final)
    assert_allclose(first["v"], first.values("v") / math.e, 1e-5)
    with pytest.raises(rhodes.InputError, match="share 'rate'"):
        first.values("rate")
    assert np.ptp(rhodes.sweep(model, (0, 1), {"v": 1}, members=5)["v"]) == 0
    assert np.ptp(rhodes.sweep(model, (0, 1), over={"w": [1, 2]})["v"]) == 0


def test_noise_follows_the_models_seed_and_does_not_repeat(device):
    def two_solves(seed):
        model = rhodes.Model(WALK, seed=seed, device=device)
        return [rhodes.solve(model, (0, 1), **EULER) for _ in range(2)]

    def ends(*seeds):
        return [each.final[0] for seed in seeds for each in two_solves(seed)]

    assert ends(1) == ends(1)
    assert len(set(ends(1, 2))) == len(set(ends(None, None))) == 4
    last = two_solves(1)[1]
    again = rhodes.solve(rhodes.Model(WALK, device=device), (0, 1), seed=last.seed, **EULER)
    assert again.final == last.final


def test_a_script_repeats():
    script = "import rhodes\nfor _ in range(2): print(rhodes.solve(lambda t, y: -y, (0, 1), [0], "
    script += "'euler', dt=0.1, noise=1).final)"
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second
    assert len(set(first.splitlines())) == 2


def test_saves_within_a_noisy_step_have_the_law_of_the_walk(family):
    times = np.linspace(0, 1, 101)
    members = 2000 if family.kind == "ode" else math.ceil(400 / family.sites)
    found = rhodes.sweep(family.model(WALK, seed=2), (0, 1), t_eval=times, members=members, **EULER)
    steps = np.diff(found.states, axis=1).transpose(1, 0, 2).reshape(100, -1) / 0.1
    assert stats.kstest(steps.ravel(), stats.norm.cdf).pvalue > 1e-3
    assert abs((steps[1:] * steps[:-1]).mean()) < 0.02
    unsaved = rhodes.sweep(family.model(WALK, seed=2), (0, 1), members=members, **EULER)
    assert_array_equal(found.final, unsaved.final)


def test_noise_that_is_asked_for_is_not_dropped(family):
    model = family.model('equations = { v = "0", w = "0" }\nnoise.v = "1"')
    with pytest.raises(rhodes.InputError, match="noise is asked for in 'w'"):
        family.solve(model, (0, 1), noise=[0, 5], **EULER)


def test_noise_spares_the_bed(device):
    water = rhodes.Model("shallow-water", grid=64, device=device)
    found = rhodes.solve(water, (0, 1), method="heun", dt=0.01, noise=0.01)
    assert_array_equal(found["bed"][-1], found["bed"][0])
    assert np.ptp(found["hv"][-1]) > 0


def test_without_saves_a_summary_has_only_its_last_value(device):
    model = rhodes.Model('equations.x = "cos(t)"', device=device)
    [summary] = rhodes.sweep(model, (0, 10), members=1, summarise="max").summaries.values()
    assert_allclose(summary.last, math.sin(10), 1e-4)
    assert np.isnan(summary[:3]).all()
    for name in ["mean", "min", "max"]:
        with pytest.raises(rhodes.InputError, match="t_eval"):
            getattr(summary, name)


def test_a_failed_member_has_no_summary(family):
    model = family.model('parameters.a = 0\ninitial.v = 1\nequations.v = "a * v^2 - v"')
    with pytest.warns(rhodes.Note, match="1 of 2"):
        found = rhodes.sweep(
            model, (0, 10), t_eval=range(11), over={"a": [0.5, 2]}, summarise="mean"
        )
    [summary] = found.summaries.values()
    assert np.isnan(summary).tolist() == [[False, True]] * 4
