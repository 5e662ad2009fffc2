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

    def __init__(self, seed, reduces=False):
        rng = self.rng = np.random.default_rng(seed)
        axes = self.axes = 1 + seed % 3
        cells = np.exp(rng.uniform(np.log(100), np.log(6e4 if reduces else 3e6)))
        self.reduces = reduces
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
        wide = FAR + CORNERS * (self.axes > 1 and not self.has_mask)
        return self.pick(NEAR if self.is_simple else NEAR + wide).replace("@", field)

    def text(self, noise):
        names = [f"u{k}" for k in range(self.fields)]
        lines = [f"order = {self.order}", 'kind = "stencil"', "parameters.g = 1"]
        lines.append("cell_parameters.k = 1")
        passes = [f"w{k}" for k in range(self.pick([0, 0, 1, 2]))]
        for number, name in enumerate(passes):
            inner = self.operator(self.pick(names + passes[:number]))
            lines.append(f'auxiliary.{name} = "0.2 * ({inner}) - u0"')
        levels = [f"r{k}" for k in range(self.pick([1, 2, 3]) if self.reduces else 0)]
        for number, name in enumerate(levels):
            inner = self.pick(["@", "k * @^2", self.operator("@")]).replace(
                "@", self.pick(names + passes)
            )
            reduction = self.pick(["mean(@)", "maximum(@)", "minimum(@)", "sum(1e-5 * (@))"])
            inner += f" - 0.5 * {self.pick(['t', *levels[:number]])}"
            lines.append(f'auxiliary.{name} = "{reduction.replace("@", inner)}"')
        if levels and self.rng.random() < 0.5:
            lines.append(f'auxiliary.late = "u0 * sin({levels[0]})"')
            passes.append("late")
        for name in names:
            terms = [f"g * {self.pick(names)} - k * {name}^3"]
            terms += [f"0.3 * sin({each})" for each in levels]
            if name == "u0" or self.rng.random() < 0.6:
                terms.append(self.operator(self.pick([name, name, *names])))
            terms += [f"0.1 * ({self.operator(each)})" for each in passes if name == "u0"]
            lines.append(f'equations.{name} = "{" + ".join(terms)}"')
        if noise:
            lines.append(f'noise.{self.pick(names)} = "0.1 * {self.pick(["1", *names])}"')
        return "\n".join([*lines, "[boundaries]", *self.walls(names + passes)])

    def walls(self, fields):
        kinds = self.pick([["neumann=0"], CONSTANT_WALLS])
        if not self.is_simple:
            kinds = [*kinds, "dirichlet=sin(t + x)"]
        at_obstacles = self.pick([kinds, [each for each in kinds if "2" not in each]])
        sides = [
            f"{axis}-{end}"
            for axis in "xyz"[: self.axes]
            if self.rng.random() < 0.6
            for end in ("low", "high")
        ]
        for field in fields:
            yield from (f'"{field}:{side}" = "{self.pick(kinds)}"' for side in sides)
            if self.has_mask:
                yield f'"{field}:obstacle" = "{self.pick(at_obstacles)}"'

    def model(self, noise=False):
        mask = self.rng.random(self.shape) > self.pick([0.003, 0.2]) if self.has_mask else None
        k = self.rng.uniform(0.9, 1, self.shape) if self.rng.random() < 0.6 else 1
        spacing = tuple(self.rng.uniform(1, 1.5, self.axes))
        centring = self.pick(["cells", "cells", "nodes"])
        grid = rhodes.Grid(self.shape, spacing=spacing, mask=mask, centring=centring)
        return rhodes.Model(
            self.text(noise), grid=grid, parameters={"k": k}, dtype=self.dtype, device="gpu"
        )

    def compare(self, run, slack=1):
        found, plain = run("resident"), run("fused")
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
    assert_array_equal(run("resident", None).final, found.final)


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


@seeds(3000, 9)
def test_reductions(gpu, seed):
    draw = Draw(seed, reduces=True)
    model, method = draw.model(), draw.pick(["euler", "rk4", "dopri5"])
    options = {"dt": DT} if method in FIXED else {"rtol": 1e-4, "atol": 1e-4}
    gains = np.linspace(-2, 2, draw.pick([1, 1 + int(8e6 / draw.start.size) % 500]))

    def run(path):
        arguments = (model, (0, 0.2), draw.start, method, [0.11, 0.2])
        if len(gains) == 1:
            return rhodes.solve(*arguments, path=path, **options)
        return rhodes.sweep(*arguments, over={"g": gains}, path=path, **options)

    draw.compare(run, slack=1 if method in FIXED else 1000 if draw.dtype == "float64" else 20)


@pytest.mark.parametrize("shape", [(9, 11), (301, 407)], ids=str)
def test_a_mean_field_decays_at_its_own_rate(gpu, shape):
    text = 'kind = "stencil"\nauxiliary.level = "mean(u)"\nequations.u = "lap(u) - 2 * level"'
    start = np.random.default_rng(1).random(shape)
    found = rhodes.solve(rhodes.Model(text, grid=shape, device="gpu"), (0, 1), start, rtol=1e-9)
    assert found.path == "resident", found.reason
    assert_allclose(found.final.mean(), start.mean() * np.exp(-2), rtol=1e-8)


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


@pytest.mark.parametrize("shape", [(20_000,), (150, 170)], ids=str)
def test_noise_carries_a_field_further_than_the_drift_does(gpu, shape):
    text = 'kind = "stencil"\nequations = { u = "lap(w) - u", w = "-w" }\nnoise.w = "u"'
    model = rhodes.Model(text, grid=shape, device="gpu")
    start = np.random.default_rng(1).random((2, *shape))
    found, plain = (
        rhodes.solve(model, (0, 2), start, "heun", dt=0.05, seed=1, path=path).final
        for path in ("resident", "fused")
    )
    assert_allclose(found, plain, rtol=0, atol=1e-10)


def test_a_flux_enters_through_a_disc_and_not_its_staircase(gpu):
    y, x = np.indices((120, 130)) + 0.5
    outside = np.hypot(x - 64, y - 61) > 40
    grid = rhodes.Grid(outside.shape, mask=outside, boundaries="obstacle:neumann=1")
    model = rhodes.Model('kind = "stencil"\nequations.u = "lap(u)"', grid=grid, device="gpu")
    found = rhodes.solve(model, (0, 1), np.zeros(outside.shape), "rk4", dt=0.125, path="resident")
    assert_allclose(found.final.sum(), 2 * np.pi * 40, rtol=0.02)


def test_a_wall_on_a_node_is_met_by_a_function_of_the_field(gpu):
    text = 'order = 4\nkind = "stencil"\nequations.u = "-upwind1(u^2, 1)"'
    grid = rhodes.Grid(500, boundaries="dirichlet=0.4", centring="nodes")
    model = rhodes.Model(text, grid=grid, device="gpu")
    found, plain = (
        rhodes.solve(model, (0, 1), np.ones(500), "rk4", dt=0.125, path=path).final
        for path in ("resident", "fused")
    )
    assert_allclose(found, plain, rtol=0, atol=1e-13)


@pytest.mark.parametrize(("method", "options"), [("rk4", {"dt": 0.05}), ("dopri5", {})])
def test_forty_local_fields_stay_out_of_the_halo(gpu, method, options):
    text = 'kind = "stencil"\n[equations]\nv = "lap(v) - g39"\n'
    text += "".join(f'g{n} = "{1 + n / 40} * (v - g{n})"\n' for n in range(40))
    model = rhodes.Model(text, grid=(137, 145), dtype="float32", device="gpu")
    start = np.random.default_rng(1).random((41, 137, 145), np.float32)
    found, plain = (
        rhodes.solve(model, (0, 1), start, method, path=path, **options).final
        for path in ("resident", "fused")
    )
    assert_allclose(found, plain, rtol=0, atol=1e-5)
