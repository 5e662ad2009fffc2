"""Expressions against Python's own arithmetic; events, noise and starts of small systems."""

import math
import random

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.linalg import expm


def values_of(expressions, device, t, x, y, **more):
    lines = "".join(f'e{k} = "{each}"\n' for k, each in enumerate(expressions))
    text = f'[parameters]\np = 0.7\n[equations]\nx = "p"\ny = 0\n{lines}'
    return rhodes.Model(text, device=device, **more)(t, [x, y] + [0] * len(expressions))[2:]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_function_and_sign(device, dtype):
    x, y, t = 0.3, -1.7, 2.0
    names = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp expm1 log log1p log2 log10"
    cases = {
        f"{name}(x)": getattr(math, name)(x) for name in [*names.split(), "erf", "erfc", "sqrt"]
    }
    cases |= {
        "acosh(-y) + arctan(x) + ln(x)": math.acosh(-y) + math.atan(x) + math.log(x),
        "floor(log10(500 * t)) + floor(log2(4 * t))": 6,
        "cbrt(y)": -(1.7 ** (1 / 3)),
        "abs(y) + floor(y) + 10*ceil(y) + 100*sign(y)": 1.7 - 2 - 10 - 100,
        "heaviside(x) + 2*heaviside(y) + 4*heaviside(x - x)": 3,
        "atan2(y, x) + hypot(x, y) + pow(x, y)": math.atan2(y, x) + math.hypot(x, y) + x**y,
        "min(x, y, p) + 10*max(x, p) + clamp(y, -1, 1)": y + 7 - 1,
        "y % p - mod(x, -p)": y % 0.7 - x % -0.7,
        "-y^2 + 2^-x + 2**x**2 + y^-3 + y^0": -(y**2) + 2**-x + 2 ** (x**2) + y**-3 + 1,
        "1/2 + 7/2*2 - 1 - 1": 5.5,
        "y² − 2·x³ × π": y**2 - 2 * x**3 * math.pi,
        "x > 0 ? sqrt(x) : sqrt(-x)": math.sqrt(x),
        "sqrt(y) if y >= 0 else 5 if t == 2 else 6": 5,
        "where(y < x < 1 and not t != 2, 1, 2) + (x ≤ y || t < 1) + 4*(0 < x < y)": 1,
        "sin(p*t) * cos(p*t) + sin(x)*cos(x)": (math.sin(1.4 * t) + math.sin(2 * x)) / 2,
    }
    found = values_of(list(cases), device, t, x, y, dtype=dtype)
    assert_allclose(found, list(cases.values()), rtol=20 * np.finfo(dtype).eps)


def test_random_expressions_are_as_in_python(device):
    draw = random.Random(5)

    def expression(depth):
        if depth == 0:
            return draw.choice(["x", "y", "p", "t", "2", "0.5", "1", "1e-1"])
        a, b, c = (expression(draw.randrange(depth)) for _ in range(3))
        forms = [f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"-{a}", f"({a})", f"sin({a})"]
        forms += [f"({a})**2", f"{a} / (2 + cos({b}))", f"({a} if {b} < {c} else {c})"]
        return draw.choice(forms)

    expressions = [expression(6) for _ in range(100)]
    names = {"x": 0.31, "y": -1.73, "p": 0.7, "t": 2.3, "sin": math.sin, "cos": math.cos}
    expected = [eval(each, names) for each in expressions]
    assert_allclose(values_of(expressions, device, 2.3, 0.31, -1.73), expected, 1e-12, 1e-13)


def test_late_times_keep_their_digits_in_float(device):
    t = 1e7 + 0.25
    found = values_of(["x * sin(p * t)"], device, t, 1, 0, dtype=np.float32)
    assert found[0] == pytest.approx(math.sin(0.7 * t), abs=1e-6)
    with pytest.raises(rhodes.InputError, match="out of range in f32"):
        values_of(["1e-50 * x"], device, 0, 1, 0, dtype=np.float32)


def test_names_of_other_languages_work(device):
    text = """
    [parameters]
    lambda = 2
    class = 3
    sin = 5
    [equations]
    double = "-lambda * double"
    θ = "class + sin * sin(0 * θ)"
    "R" = "T"
    T = "0"
    """
    model = rhodes.Model(text, device=device)
    model.set({"lambda": 1})
    found = rhodes.solve(model, (0, 1), {"double": 1, "T": 4}, rtol=1e-10)
    assert model.fields == ["double", "θ", "R", "T"]
    assert_allclose(found.final, [math.exp(-1), 3, 4, 4], 1e-8)


@pytest.mark.parametrize("size", [2, 20])
@pytest.mark.parametrize("method", ["rk4", "tsit5", "dop853", "rosenbrock", "fehlberg78"])
def test_each_kind_of_method_solves_a_linear_system(device, method, size):
    a = np.random.default_rng(1).normal(size=(size, size)) / size
    rows = [" + ".join(f"{a[i, j]} * x{j}" for j in range(size)) for i in range(size)]
    model = rhodes.Model(
        "[equations]\n" + "".join(f'x{i} = "{row}"\n' for i, row in enumerate(rows)), device=device
    )
    found = rhodes.solve(model, (0, 1), 1, method, dt=0.01, rtol=1e-10, atol=1e-10)
    assert_allclose(found.final, expm(a).sum(axis=1), atol=1e-8)


def test_a_symplectic_method_keeps_the_energy(device):
    model = rhodes.Model('[equations]\nq = "p"\np = "-sin(q)"', device=device)
    q, p = rhodes.solve(model, (0, 1000), [1, 0], "symplectic4", dt=0.1).final
    assert p * p / 2 - math.cos(q) == pytest.approx(-math.cos(1), abs=1e-5)


def test_a_ball_bounces(device, models):
    found = rhodes.solve(rhodes.Model(models / "ball.toml", device=device), (0, 2), rtol=1e-10)
    fall = math.sqrt(2 / 9.81)
    assert_allclose(found.t_events[0], [fall, 2.6 * fall, 3.88 * fall], 1e-9)
    assert (found.status, found.ending) == (0, "reached")


def test_events_change_parameters_for_one_solve_and_can_stop_it(device):
    text = """
    [parameters]
    rate = 1
    [equations]
    x = "rate"
    y = "0"
    [[events]]
    when = "x - 1"
    direction = "rising"
    set = { rate = "2 * rate", x = "y + 2", y = "x" }
    [[events]]
    when = "x >= 4"
    stop = true
    """
    model = rhodes.Model(text, device=device)
    for _ in range(2):
        found = rhodes.solve(model, (0, 10))
        assert (found.status, model.parameters["rate"]) == (1, 1)
        assert_allclose([*found.final, found.t_final, found.t[-1]], [4, 1, 2, 2])
    assert_allclose(rhodes.sweep(model, (0, 10), over={"rate": [1, 2]}).t_final, [2, 1])


def test_events_that_are_functions_are_as_in_scipy():
    def low(_, y, level):
        return y[0] - level

    def late(t, *_):
        return t - 9

    low.direction, late.terminal = -1, True
    call = {"events": [low, late], "args": (0.5,), "rtol": 1e-10, "atol": 1e-10}
    found, expected = (
        solve(lambda _, y, __: [y[1], -y[0]], (0, 20), [1, 0], **call)
        for solve in (rhodes.solve, solve_ivp)
    )
    assert found.status == expected.status == 1
    assert found.ending == "event"
    for ours, theirs in zip(found.t_events, expected.t_events, strict=True):
        assert_allclose(ours, theirs, 1e-8)
    assert_allclose(found.y[:, -1], expected.y[:, -1], 1e-7)


def test_noise_has_its_moments(device):
    text = '[equations]\nx = "-x"\ny = "0"\n[noise]\n'
    additive = rhodes.Model(text + "x = 0.5", device=device)
    found = rhodes.sweep(additive, (0, 5), 1, "sra1", dt=0.05, members=20000)
    assert found["x"].var() == pytest.approx(0.125, rel=0.04)
    assert np.all(found["y"] == 1)

    geometric = rhodes.Model(text + 'y = "0.5 * y"', device=device)
    for method, mean in (("euler", 1), ("heun", math.exp(0.125))):
        found = rhodes.sweep(geometric, (0, 1), 1, method, dt=0.01, members=20000)
        assert found["y"].mean() == pytest.approx(mean, abs=0.016)


def test_a_start_follows_its_parameter(device):
    text = '[parameters]\nN = 10\n[initial]\nS = "N - 1"\nI = 1\n[equations]\nS = "-1"\nI = "1"'
    model = rhodes.Model(text, parameters={"N": 100}, device=device)
    assert list(model.start()) == [99, 1]
    over = {"N": [5, 7], "I": [0, 1, 2]}
    found = rhodes.sweep(model, (0, 1), t_eval=[0, 0.5], over=over)
    assert found.shape == (2, 3)
    assert_allclose(found.final, np.stack([found.values("N") - 2, found.values("I") + 1], 1))
    assert_allclose(found.states[:, 1], found.final + [0.5, -0.5])
    assert_allclose(rhodes.sweep(model, (0, 1), {"S": 3}, over=over)["S"], 2)


def test_each_member_may_have_its_own_start(device):
    model = rhodes.Model('[parameters]\nk = 1\n[equations]\ny = "-k*y"', device=device)
    starts, k = np.array([[1.0], [2], [3]]), np.array([3, 2, 1])
    found = rhodes.sweep(model, (0, 1), starts, over={"k": k}, paired=True, rtol=1e-9)
    assert_allclose(found["y"], starts[:, 0] * np.exp(-k), 1e-7)


def test_doses_keep_their_times_late_in_float(device):
    text = 'parameters.next = 1000000.01\nequations.n = "0"\n[[events]]\n'
    dosed = rhodes.Model(
        text + 'when = "t > next"\nset = {n = "n + 1", next = "next + 0.02"}',
        dtype="float32",
        device=device,
    )
    assert rhodes.solve(dosed, (1e6, 1e6 + 1)).final[0] == 50
