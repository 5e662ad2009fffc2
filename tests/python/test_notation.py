"""Functions, complex variables, reactions, bounds, shared noise and delays in a text."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats


def test_functions_and_complex_values(device):
    text = """complex = ["z", "w"]
        parameters.K = 2
        functions = { "hill(x, n)" = "x^n / (K^n + x^n)", "twice(K)" = "2 * hill(K, 3)" }
        [equations]
        x = "twice(x) + sigmoid(x) + exprel(x)"
        z = "(1 + 2j) * z / (z + i) - abs(z)^2 * conj(z) + exp(z) * sqrt(z)"
        w = "sin(z) + cosh(z) + log(z) + z^1.5 + z^w + 2^z + arg(z) + (x > 0 ? z^-2 : 1)" """
    model = rhodes.Model(text, device=device)
    assert model.fields == ["x", "z.re", "z.im", "w.re", "w.im"]
    rng = np.random.default_rng(0)
    for x in [0, 1e-9, -3e-5, 0.7, -800]:
        z, w = rng.normal(size=2) + 1j * rng.normal(size=2)
        found = model(0, np.array([x, z.real, z.imag, w.real, w.imag]))
        assert_allclose(
            found[0], 2 * x**3 / (8 + x**3) + special.expit(x) + special.exprel(x), rtol=1e-14
        )
        first = (1 + 2j) * z / (z + 1j) - abs(z) ** 2 * z.conjugate() + np.exp(z) * np.sqrt(z)
        second = (
            np.sin(z)
            + np.cosh(z)
            + np.log(z)
            + z**1.5
            + z**w
            + 2**z
            + np.angle(z)
            + (z**-2 if x > 0 else 1)
        )
        assert_allclose(found[1:].view(complex), [first, second], rtol=1e-12)


def test_reactions():
    text = """parameters = { fuel = 3, k = 0.5 }
        equations.C = "1"
        [reactions]
        "2 A + fuel -> B" = "k"
        "A + B <-> C + 2B" = [2, "3 * k"]
        "0 -> A" = 7
        "C -> ∅" = { rate = "C / (1 + C)" }"""
    model = rhodes.Model(text, device="cpu")
    assert model.fields == ["C", "A", "B"]
    c, a, b = 0.3, 0.7, 1.9
    first, second = 1.5 * a * a, 2 * a * b - 1.5 * c * b * b
    assert_allclose(
        model(0, np.array([c, a, b])),
        [1 + second - c / (1 + c), 7 - 2 * first - second, first + second],
    )


def test_a_flow_stops_at_its_bounds_and_leaves_them(family):
    model = family.model(
        'parameters.top = 0.5\nbounds.u = [0, "top"]\nequations = { u = "cos(t)", v = "sqrt(u)" }'
    )
    t = np.linspace(0, 5.2, 27)
    exact = np.where(
        t < np.pi / 2,
        np.minimum(np.sin(t), 0.5),
        np.where(t < 1.5 * np.pi, np.maximum(np.sin(t) - 0.5, 0), np.sin(t) + 1),
    )
    for options, error in (({"rtol": 1e-8}, 1e-5), ({"method": "rk4", "dt": 0.003}, 1e-4)):
        alone = family.solve(model, (0, 5.2), t_eval=t, **options)["u"]
        swept = rhodes.sweep(
            model, (0, 5.2), t_eval=t, over={"top": [0.2, 0.5]}, path=family.path, **options
        )
        for u in (alone.reshape(27, -1)[:, 0], swept.states[1, :, 0]):
            assert 0 <= u.min() < u.max() <= 0.5
            assert_allclose(u, exact, atol=error)
        assert swept.states[0, :, 0].max() == 0.2


@pytest.mark.parametrize("method", ["euler", "heun"])
def test_bounds_reflect_noise(few, method):
    model = few.model('bounds.u = [0, inf]\nequations.u = "0 * sqrt(u)"\nnoise.u = 1')
    found = rhodes.sweep(
        model,
        (0, 1),
        method=method,
        dt=0.002,
        members=4000 // few.sites,
        seed=1,
        t_eval=[0.5005, 1],
        path=few.path,
    )
    assert found.states.min() == 0
    assert found.final.mean() == pytest.approx(
        np.sqrt(2 / np.pi) - 0.5826 * np.sqrt(0.002), abs=0.03
    )


@pytest.mark.parametrize("method", ["euler", "heun"])
def test_shared_noise(few, method):
    model = few.model("""equations = { a = "0", b = "0", c = "0", d = "0" }
        noise.a = 1
        shared_noise.pair = { a = 2, b = -1 }
        global_noise = { common = { b = 1, c = 3 }, growth = { d = "d / 2" } }
        initial.d = 1""")
    found = rhodes.sweep(model, (0, 1), method=method, dt=0.02, members=4000, seed=2, path=few.path)
    a, b, c, d = (found[name].reshape(4000, -1) for name in "abcd")
    assert_allclose(
        np.cov([a[:, 0], b[:, 0], c[:, 0]]),
        [[5, -2, 0], [-2, 2, 3], [0, 3, 9]],
        rtol=0.08,
        atol=0.3,
    )
    assert_array_equal(c, c[:, :1] + 0 * c)
    assert np.cov(b[:, 0], b[:, -1])[0, 1] == pytest.approx(2 if few.sites == 1 else 1, abs=0.15)
    assert (
        stats.kstest(
            np.log(d[:, 0]), stats.norm(-0.125 if method == "euler" else 0, 0.5).cdf
        ).pvalue
        > 1e-3
    )
    alone = few.solve(model, (0, 1), method=method, dt=0.02, seed=2, member=5)
    assert_allclose(alone.final, found.final[5], atol=1e-12)


def delayed_decay(t, tau):
    return sum(
        (-1) ** k * np.maximum(t - (k - 1) * tau, 0) ** k / special.factorial(k) for k in range(20)
    )


@pytest.mark.parametrize("path", ["auto", "fused"])
def test_a_delay_in_a_system(device, path):
    text = """parameters = { tau = 1, less = 0 }
        definitions.loss = "-y"
        initial.y = 1
        equations = { x = "y(t - 0.25)", y = "loss(t - tau + less)" }"""
    model = rhodes.Model(text, device=device)
    t = np.linspace(0, 4, 7)
    options = {"method": "rk4", "dt": 0.025, "path": path}
    found = rhodes.solve(model, (0, 4), t_eval=t, **options)
    assert_allclose(found["y"], delayed_decay(t, 1), atol=1e-7)
    swept = rhodes.sweep(model, (0, 4), over={"tau": [1, 1.5], "less": [0, 0.5]}, **options)
    assert_allclose(swept["y"], [delayed_decay(4, tau) for tau in (1, 0.5, 1.5, 1)], atol=1e-7)
    first = rhodes.solve(model, (0, 1.5), **options)
    assert_allclose(rhodes.solve(model, (1.5, 4), resume=first).final, found.final, atol=1e-13)
    ramp = rhodes.solve(model, (0, 1), past=lambda t: {"y": t}, **options)
    assert_allclose(ramp["y"][-1], 1.5)
    with pytest.raises(rhodes.InputError, match="the delay of 'y' is -1"):
        model.set(less=2)


def test_events_at_each_step(family):
    model = family.model("""parameters.rate = 1
        initial.u = "(place % 4) / 4"
        equations = { u = "rate", n = "0" }
        [[events]]
        when = "u >= 1 and n < 3"
        check = "each step"
        set = { u = "u - 1", n = "n + u" }""")
    found = family.solve(model, (0, 5), method="euler", dt=0.125, t_eval=[0.99, 5])
    phase = np.arange(family.sites) % 4 / 4
    assert_array_equal(found["u"][-1], np.squeeze(2 + phase))
    assert_array_equal(found["n"][-1], 3)
    assert_allclose(found["u"][0].ravel()[0], 0.99)
    assert_array_equal(found.events.t[found.events.site == 0], [1, 2, 3])
    assert len(found.events.t) == 3 * family.sites
    swept = rhodes.sweep(
        model, (0, 5), method="heun", dt=0.125, over={"rate": [0, 0.5]}, path=family.path
    )
    assert_array_equal(swept.events.member, 1)
    assert_array_equal(swept.events.t[swept.events.site == 0], [2, 4])


def test_a_blow_up_names_its_variable_and_site(few):
    model = few.model('initial.v = "1 + (place == 5)"\nequations = { u = "100", v = "v^2" }')
    place = {"ode": "'v',", "network": "'v' at node 5,", "stencil": r"'v' at cell \[5\],"}[few.kind]
    for options in ({}, {"method": "euler", "dt": 0.01}):
        with pytest.raises(rhodes.SolveError, match=place):
            few.solve(model, (0, 3), **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('parameters.sigma = 1\nequations.x = "temperature"', "'temperature' is unknown\n"),
        ('parameters.a = 1\nequations.x = "b"', "'b' is unknown\n"),
        (
            'functions."f(x)" = "g(x)"\nfunctions."g(x)" = "f(x)"\nequations.x = "f(1)"',
            "in terms of itself",
        ),
        ('functions.f = "1"\nequations.x = "1"', "has its arguments"),
        ('equations.x = "x(t + 1)"', "in the future"),
        ('equations.x = "x(t - x)"', "of parameters alone"),
        ('equations.x = "x(2 * t - 1)"', "of parameters alone"),
        ('reactions."A + -> B" = 1', "a side of a reaction"),
        ('reactions."A <-> B" = 1', "two constants"),
        ('bounds.x = [1, 0]\nequations.x = "1"', "lower bound comes first"),
        ('inputs.a = { between = "nearest" }\nequations.x = "a"', "hold, linear or cubic"),
        ('inputs.a = {}\ninitial.x = "a"\nequations.x = "1"', "a start cannot use 'a'"),
        ('complex = ["z"]\nequations.z = "z > 1"', "a complex value cannot stand here"),
    ],
)
def test_mistakes_are_shown_in_their_line(text, message):
    with pytest.raises(rhodes.InputError, match=f"line \\d+: .*{message}"):
        rhodes.Model(text)


def test_functions_cannot_grow_without_limit():
    doubling = "".join(f'"f{k + 1}(x)" = "f{k}(x + 1) * f{k}(x * 2)"\n' for k in range(40))
    with pytest.raises(rhodes.InputError, match="more than"):
        rhodes.Model(f'equations.x = "f40(x)"\n[functions]\n"f0(x)" = "x"\n{doubling}')
