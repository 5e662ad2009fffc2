"""A GPU's trips through memory against its kernel for each stage, on stencils drawn at random."""

import os

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal

DT = 2.0**-7
FIXED = ["euler", "heun", "rk4", "rk4"]
ADAPTIVE = ["dopri5", "dopri5", "tsit5", "cash_karp", "dop853"]
NEAR = ["lap(@)", "dx(@)", "dxx(@^2)", "diffusion(k, @)", "k * lap(@)", "upwind1(@, sin(t + x))"]
FAR = ["upwind(@, 1)", "shift(@, -2) - @"]
CORNERS = ["dxy(@)", "shift(@, 1, -1) - @"]
CONSTANT_WALLS = ["neumann=0", "neumann=0.2", "dirichlet=0", "dirichlet=0.4", "robin=1,2,0.5"]


class Draw:
    """Equations, a grid of an awkward size with its walls and mask, and a start."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        axes = self.axes = 1 + seed % 3
        cells = np.exp(rng.uniform(np.log(100), np.log(3e6)))
        self.shape = tuple(max(7, int(cells**share)) for share in rng.dirichlet([3] * axes))
        self.fields = int(self.pick([1, 2, 2, 3, 5]))
        self.is_simple = rng.random() < 0.65
        self.has_mask = rng.random() < 0.35
        self.order = 2 if self.is_simple or rng.random() < 0.5 else 4
        self.dtype = self.pick(["float64", "float64", "float32"])
        self.start = rng.uniform(0.2, 1, (self.fields, *self.shape)).astype(self.dtype)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def operator(self, field):
        wide = FAR + CORNERS * (self.axes > 1)
        return self.pick(NEAR if self.is_simple else NEAR + wide).replace("@", field)

    def text(self, noise):
        names = [f"u{k}" for k in range(self.fields)]
        lines = [f"order = {self.order}", 'kind = "stencil"', "parameters.g = 1"]
        lines.append("cell_parameters.k = 1")
        passes = [f"w{k}" for k in range(self.pick([0, 0, 1, 2]))]
        for number, name in enumerate(passes):
            inner = self.operator(self.pick(names + passes[:number]))
            lines.append(f'auxiliary.{name} = "0.2 * ({inner}) - u0"')
        for name in names:
            terms = [f"g * {self.pick(names)} - k * {name}^3"]
            if name == "u0" or self.rng.random() < 0.6:
                terms.append(self.operator(self.pick([name, name, *names])))
            terms += [f"0.1 * ({self.operator(each)})" for each in passes if name == "u0"]
            lines.append(f'equations.{name} = "{" + ".join(terms)}"')
        if noise:
            lines.append(f'noise.u0 = "{self.pick(["0.1", f"0.1 * {names[-1]}"])}"')
        return "\n".join([*lines, "[boundaries]", *self.walls(names + passes)])

    def walls(self, fields):
        kinds = self.pick([["neumann=0"], CONSTANT_WALLS])
        if not self.is_simple:
            kinds = [*kinds, "dirichlet=sin(t + x)"]
        sides = [
            f"{axis}-{end}"
            for axis in "xyz"[: self.axes]
            if self.rng.random() < 0.6
            for end in ("low", "high")
        ]
        for field in fields:
            yield from (f'"{field}:{side}" = "{self.pick(kinds)}"' for side in sides)
            if self.has_mask:
                at_obstacle = [each for each in kinds if not self.is_simple or "2" not in each]
                yield f'"{field}:obstacle" = "{self.pick(at_obstacle)}"'

    def model(self, noise=False):
        mask = self.rng.random(self.shape) > self.pick([0.003, 0.2]) if self.has_mask else None
        k = self.rng.uniform(0.9, 1, self.shape) if self.rng.random() < 0.6 else 1
        grid = rhodes.Grid(self.shape, mask=mask)
        return rhodes.Model(
            self.text(noise), grid=grid, parameters={"k": k}, dtype=self.dtype, device="gpu"
        )

    def compare(self, run, slack=1):
        found, plain = run("auto"), run("fused")
        assert found.path == "resident", found.reason
        atol = slack * (1e-12 if self.dtype == "float64" else 2e-5)
        assert_allclose(saves_of(found), saves_of(plain), rtol=0, atol=atol, err_msg=found.reason)
        return found, plain


def saves_of(result):
    return result.y if isinstance(result, rhodes.Solution) else result.states


def seeds(first, count):
    more = int(os.environ.get("RHODES_TEST_DRAWS", "1"))
    return pytest.mark.parametrize("seed", range(first, first + count * more))


@seeds(0, 15)
def test_fixed_steps(gpu, seed):
    draw = Draw(seed)
    method = draw.pick(FIXED)
    model = draw.model(noise=method != "rk4" and draw.rng.random() < 0.4)
    span, times = (0, 37.5 * DT), [3 * DT, 20.25 * DT, 37.5 * DT]

    def run(path, t_eval=times):
        return rhodes.solve(model, span, draw.start, method, t_eval, dt=DT, path=path, seed=1)

    found, _ = draw.compare(run)
    assert_array_equal(run("auto", None).final, found.final)


@seeds(1000, 12)
def test_adaptive_steps(gpu, seed):
    draw = Draw(seed)
    model, method = draw.model(), draw.pick(ADAPTIVE)
    rtol = 1e-7 if draw.dtype == "float64" else 1e-4
    more = draw.pick([{}, {}, {"atol": rtol}, {"atol": [rtol] * draw.fields}])

    def run(path):
        times = [0.013, 0.7, 1]
        return rhodes.solve(model, (0, 1), draw.start, method, times, rtol=rtol, path=path, **more)

    found, plain = draw.compare(run, slack=1000 if draw.dtype == "float64" else 20)
    assert abs(found.steps - plain.steps) <= (0 if draw.dtype == "float64" else 1)


@seeds(2000, 12)
def test_sweeps(gpu, seed):
    draw = Draw(seed)
    method = draw.pick(FIXED + ADAPTIVE[:3])
    model = draw.model(noise=method in ("euler", "heun") and draw.rng.random() < 0.4)
    options = {"dt": DT, "seed": 1} if method in FIXED else {"rtol": 1e-4, "atol": 1e-4}
    gains = np.linspace(-2, 2, np.clip(int(4e6 / draw.start.size), 2, draw.pick([3, 300])))

    def run(path):
        return rhodes.sweep(
            model,
            (0, 0.4),
            draw.start,
            method,
            [0.11, 0.4],
            over={"g": gains},
            path=path,
            **options,
        )

    draw.compare(run, slack=1 if method in FIXED else 1000 if draw.dtype == "float64" else 20)


def test_an_event_is_located_within_a_trip(gpu):
    text = """
    kind = "stencil"
    equations = { u = "lap(u) + 1", count = "0" }
    events = [{ when = "u > 2", set = { u = "0", count = "count + 1" } }]
    """
    model = rhodes.Model(text, grid=(45, 67), device="gpu")
    for options in ({}, {"method": "rk4", "dt": 0.07}):
        found = rhodes.solve(model, (0, 5), np.zeros((2, 45, 67)), **options)
        assert found.path == "resident", found.reason
        assert_allclose(found.final, np.repeat([1, 2], 45 * 67), atol=1e-6)
