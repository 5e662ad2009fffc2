"""Going on from a result or a checkpoint, stepping by hand, progress, and files."""

import os
import pickle
import subprocess

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose, assert_array_equal

DELAYED = """
kind = "network"
parameters.gain = 1
initial.x = 1
edges.c = "weight * x_j"
equations.x = "-gain * c"
"""
DOSED = """
parameters = { dose = 1, rate = 0 }
equations.y = "-rate * y"
[[events]]
at = { first = 0, every = 1 }
set = { y = "y + dose", dose = "2 * dose" }
"""
DECAY = 'parameters.rate = 1\ninitial.y = 1\nequations.y = "-rate * y"'
RK4 = {"method": "rk4", "dt": 0.05}


@pytest.fixture
def delayed(device):
    """x' = -x(t - 1), whose solution is a polynomial on each unit of time."""
    return rhodes.Model(DELAYED, graph=np.ones((1, 1)), delays=1, device=device)


def test_a_result_resumes_with_its_history_and_options(delayed):
    first = rhodes.solve(delayed, (0, 1.5), **RK4)
    for found in (first, pickle.loads(pickle.dumps(first)), first):
        later = rhodes.solve(delayed, (1.5, 3), t_eval=[1.5, 2, 3], resume=found)
        assert_array_equal(later.t, [1.5, 2, 3])
        assert_allclose(later["x"][:, 0], [-0.375, -0.5, -1 / 6], atol=1e-12)
        assert later.steps == 30
    last = rhodes.solve(delayed, (3, 4), save_every=0.5, resume=later)
    assert_array_equal(last.t, [3, 3.5, 4])
    assert last.final[0] == pytest.approx(5 / 24)


def test_a_resumed_solve_has_new_parameters_and_a_changed_state(delayed):
    first = rhodes.solve(delayed, (0, 1), **RK4)
    delayed.set(gain=3)
    assert rhodes.solve(delayed, (1, 2), resume=first).final[0] == pytest.approx(-1.5)
    assert rhodes.solve(delayed, (1, 1.5), {"x": 7}, resume=first).final[0] == pytest.approx(5.875)


@pytest.mark.parametrize("delays", [None, 0.3])
def test_a_resumed_solve_goes_on_with_its_noise(device, delays):
    model = rhodes.Model("kuramoto", graph="ring:n=6", delays=delays, device=device)
    first = rhodes.solve(model, (0, 1), None, "heun", dt=0.01, noise=0.5)
    later = rhodes.solve(model, (1, 2), resume=first)
    whole = rhodes.solve(model, (0, 2), None, "heun", dt=0.01, noise=0.5, seed=first.seed)
    assert later.seed == first.seed
    assert_allclose(later.final, whole.final, atol=1e-11)
    assert abs(rhodes.solve(model, (1, 2), resume=first, seed=77).final - later.final).max() > 0.01


def test_what_events_have_set_holds_for_the_resumed_solve_alone(device):
    model = rhodes.Model(DOSED, device=device)
    first = rhodes.solve(model, (0, 2))
    later = rhodes.solve(model, (2, 4), resume=pickle.loads(pickle.dumps(first)))
    assert (first.final[0], later.final[0], model.parameters["dose"]) == (3, 15, 1)
    assert rhodes.solve(model, (4, 5), resume=later).final[0] == 31
    model.set(dose=100)
    assert rhodes.solve(model, (2, 3), resume=first).final[0] == 103


def test_a_function_resumes():
    def decay(t, y, rate=1):
        return -rate * y

    first = rhodes.solve(decay, (0, 1), [1], args=(2,), rtol=1e-10)
    later = rhodes.solve(decay, (1, 2), args=(2,), resume=first)
    assert later.final[0] == pytest.approx(np.exp(-4), rel=1e-7)
    with pytest.raises(rhodes.InputError, match="had args"):
        rhodes.solve(decay, (1, 2), resume=first)


def test_what_would_lose_the_history_is_refused(delayed):
    first = rhodes.solve(delayed, (0, 1.5), **RK4)
    for words, call in {
        "resume=": lambda: rhodes.solve(delayed, (1.5, 3), first.y[:, -1], **RK4),
        "past=": lambda: rhodes.Integrator(delayed, 1.5, first.final, **RK4),
        "must start there": lambda: rhodes.solve(delayed, (0, 3), resume=first),
        "differ in dt": lambda: rhodes.solve(delayed, (1.5, 3), dt=0.1, resume=first),
        "takes no past": lambda: rhodes.solve(delayed, (1.5, 3), past=0, resume=first),
        "outside the interval": lambda: rhodes.solve(delayed, (1.5, 3), t_eval=[1], resume=first),
        "other fields": lambda: rhodes.solve(rhodes.Model("lorenz"), (1.5, 3), resume=first),
        "keep_history": lambda: rhodes.solve(
            delayed, (1, 2), resume=rhodes.solve(delayed, (0, 1), keep_history=False, **RK4)
        ),
        "whole number of steps": lambda: rhodes.solve(
            delayed, (1.01, 2), resume=rhodes.solve(delayed, (0, 1.01), **RK4)
        ),
    }.items():
        with pytest.raises(rhodes.InputError, match=words):
            call()
    anew = rhodes.solve(delayed, (1.5, 2.5), first.final, past=first.final, **RK4)
    assert anew.final[0] == pytest.approx(0, abs=1e-12)


def test_a_run_that_got_nowhere_may_be_tried_again(delayed):
    rhodes.solve(delayed, (0, 0), [1], **RK4)
    assert rhodes.solve(delayed, (0, 1), [1], **RK4).final[0] == pytest.approx(0, abs=1e-12)


def test_a_past_may_be_a_function(delayed):
    exact = {"y0": [1], "past": lambda t: {"x": np.cos(np.pi / 2 * t)}, **RK4}
    delayed.set(gain=np.pi / 2)
    assert rhodes.solve(delayed, (0, 2), **exact).final[0] == pytest.approx(-1, abs=1e-5)
    assert_allclose(rhodes.sweep(delayed, (0, 2), members=2, **exact).final, -1, atol=1e-5)
    with pytest.raises(ZeroDivisionError):
        rhodes.solve(delayed, (0, 2), past=lambda t: 1 / 0, **RK4)
    with pytest.raises(rhodes.InputError, match="past has the shape"):
        rhodes.solve(delayed, (0, 2), past=lambda t: [1, 2], **RK4)


def test_an_integrator_keeps_the_history_and_takes_changes(delayed):
    steps = rhodes.Integrator(delayed, **RK4)
    assert [steps.advance_to(t) for t in (0.5, 1)] == ["reached"] * 2
    delayed.set(gain=3)
    steps["x"] = 7
    steps.advance_to(1.5)
    assert (steps.t, steps.steps, steps.y[0]) == (1.5, 30, pytest.approx(5.875))
    assert steps.reason
    with pytest.raises(ValueError, match="read-only"):
        steps["x"][0] = 1


def test_each_integrator_has_its_own_events(device):
    model = rhodes.Model(DOSED, device=device)
    one, other = rhodes.Integrator(model), rhodes.Integrator(model)
    for t in (1.5, 3):
        one.advance_to(t)
        other.advance_to(t)
    assert (one["y"], other["y"], model.parameters["dose"]) == (7, 7, 1)
    assert_array_equal(one.events.t, [0, 1, 2])


def test_an_integrator_of_a_function_and_its_failure():
    steps = rhodes.Integrator(lambda t, y: y**2, 0, [1])
    steps.advance_to(0.5)
    assert steps.y[0] == pytest.approx(2, rel=1e-5)
    with pytest.raises(rhodes.SolveError):
        steps.advance_to(2)
    assert steps.t == pytest.approx(1, abs=1e-4)
    with pytest.raises(TypeError, match="a solve's"):
        rhodes.Integrator(rhodes.Model("lorenz"), out="x.csv")


def test_progress_is_told_and_cancels(delayed):
    told = []
    found = rhodes.solve(delayed, (0, 1e4), progress=lambda *now: bool(told.append(now)), **RK4)
    assert (found.ending, found.success) == ("cancelled", False)
    assert told == [(found.t_final, pytest.approx(found.t_final / 1e4))]
    end = found.t_final + 1
    later = rhodes.solve(delayed, (found.t_final, end), resume=found, progress=lambda *_: None)
    assert later.final == pytest.approx(rhodes.solve(delayed, (0, end), **RK4).final, 1e-9, 0)
    with pytest.raises(ZeroDivisionError):
        rhodes.solve(delayed, (0, 1e4), progress=lambda *_: 1 / 0, **RK4)


def test_a_cancelled_solve_resumes_from_its_file_into_its_result(device, tmp_path):
    model = rhodes.Model("lorenz", device=device)
    files = {"checkpoint": tmp_path / "c", "save_every": 10}
    noisy = {"method": "euler", "dt": 0.001, "noise": 1}
    part = rhodes.solve(
        model, (0, 100), out=tmp_path / "x.npy", progress=lambda *_: False, **files, **noisy
    )
    assert part.t_final < 100
    rest = rhodes.solve(model, (0, 100), resume=tmp_path / "c", **files)
    whole = rhodes.solve(model, (0, 100), save_every=10, seed=part.seed, **noisy)
    assert_array_equal(np.vstack([part.states, rest.states]), whole.states)
    assert_array_equal(np.load(tmp_path / "x.npy"), np.column_stack([whole.t, whole.states]))
    model.set(rho=1)
    with pytest.warns(rhodes.Note, match="checkpoint's 'rho'"):
        later = rhodes.solve(model, (100, 101), resume=tmp_path / "c")
    assert model.parameters["rho"] == 1
    model.set(rho=28)
    assert_allclose(later.final, rhodes.solve(model, (100, 101), resume=whole).final, 1e-7)
    with pytest.raises(rhodes.InputError, match="must start at one of these"):
        rhodes.solve(model, (50, 200), resume=tmp_path / "c")


def test_a_cancelled_sweep_resumes_from_its_file(device, tmp_path):
    model = rhodes.Model("kuramoto", graph="ring:n=4", delays=0.2, device=device)
    rows = np.arange(12.0).reshape(3, 4) / 10
    job = {"t_eval": [0, 50, 100], "over": {"omega": rows}, "repeats": 2}
    noisy = {"method": "heun", "dt": 0.002, "noise": 0.1}
    file = tmp_path / "c"
    part = rhodes.sweep(model, (0, 100), checkpoint=file, progress=lambda *_: False, **job, **noisy)
    assert (part.success, part.endings[-1], part.final.shape) == (False, "cancelled", (6, 4))
    assert "cancelled" in part.describe(5)
    with pytest.raises(rhodes.InputError, match="swept arrays"):
        rhodes.sweep(model, (0, 100), resume=file, **{**job, "over": {"omega": -rows}})
    rest = rhodes.sweep(model, (0, 100), resume=file, out=tmp_path / "x.npy", **job)
    whole = rhodes.sweep(model, (0, 100), seed=part.seed, **job, **noisy)
    assert_array_equal(rest.states, whole.states)
    assert_array_equal(np.load(tmp_path / "x.npy")[:, 2:], whole.states.reshape(-1, 4))


def test_a_sweeps_result_resumes(device, delayed):
    model = rhodes.Model(DECAY, device=device)
    first = rhodes.sweep(model, (0, 1), over={"rate": [1, 2], "y": [1, 3]}, rtol=1e-10)
    later = rhodes.sweep(model, (1, 2), resume=first)
    assert_allclose(later.shaped(later["y"]), np.outer(np.exp([-2, -4]), [1, 3]), 1e-7)
    assert later.solve(3).final == pytest.approx(later.final[3])
    first = rhodes.sweep(delayed, (0, 1), members=2, **RK4)
    with pytest.raises(rhodes.InputError, match="checkpoint="):
        rhodes.sweep(delayed, (1, 2), resume=first)
    with pytest.raises(rhodes.InputError, match="resume="):
        rhodes.sweep(delayed, (1, 2), first.final, members=2, **RK4)


def test_result_files_are_those_of_the_command_line(device, tmp_path):
    model = rhodes.Model("lorenz", device=device)
    run = [os.environ["RHODES_PROGRAM"], "run", "lorenz", "--t1=1", "--save-every=0.25"]
    files = {"save_every": 0.25, "out": tmp_path / "x.csv", "plot": tmp_path / "x.svg"}
    for words, call in {
        "--t0=0": lambda: rhodes.solve(model, (0, 1), keep_saves=False, **files),
        "--sweep=rho=1,2": lambda: rhodes.sweep(model, (0, 1), over={"rho": [1, 2]}, **files),
        "--sweep=rho=1,2 --summarise-from=0.5": lambda: rhodes.sweep(
            model, (0, 1), over={"rho": [1, 2]}, summarise="mean", summarise_from=0.5, **files
        ),
    }.items():
        call()
        printed = subprocess.check_output([*run, f"--device={device}", *words.split()], text=True)
        assert files["out"].read_text() == printed
        assert "lorenz" in files["plot"].read_text()
        files["plot"].unlink()


def test_results_say_how_they_ran(device):
    model = rhodes.Model("kuramoto", graph="ring:n=8", formulation="gather", device=device)
    assert model.formulation_reason
    for found in (rhodes.solve(model, (0, 1)), rhodes.sweep(model, (0, 1), members=2)):
        assert (found.formulation, found.path != "auto", bool(found.reason)) == ("gather", 1, 1)


def test_each_default_in_the_table_is_what_a_solve_has_without_it():
    model = rhodes.Model("lorenz", device="cpu")
    usual = {
        name: default
        for name, _, default, _, calls in rhodes._core.options()
        if default and calls & rhodes._core.INTEGRATOR
    }
    assert {"method", "rtol", "path"} <= usual.keys() <= rhodes.Options.__annotations__.keys()
    assert_array_equal(
        rhodes.solve(model, (0, 5), **usual).final, rhodes.solve(model, (0, 5)).final
    )


SWITCH = """
parameters.on = 1
equations.x = "on"
[[events]]
when = "x > 1"
set = { on = "0" }
"""


def test_setting_a_parameter_overrides_an_event_even_with_the_models_own_value(device):
    model = rhodes.Model(SWITCH, device=device)
    first = pickle.loads(pickle.dumps(rhodes.solve(model, (0, 2))))
    steps = rhodes.Integrator(model)
    steps.advance_to(2)
    assert first.changed_parameters == steps.changed_parameters == {"on": 0}
    other = rhodes.Model(SWITCH, parameters={"on": 1}, device=device)
    assert rhodes.solve(other, (2, 2.5), 0.0, resume=first).final == 0
    assert rhodes.solve(model, (2, 2.5), 0.0, resume=first).final == 0
    model.set(on=1)
    assert_allclose(rhodes.solve(model, (2, 2.5), 0.0, resume=first).final, 0.5)
    steps.y = 0.0
    steps.advance_to(2.5)
    assert_allclose(steps.y, 0.5)


def test_a_checkpoints_parameters_hold_until_they_are_set(tmp_path):
    model, file = rhodes.Model(DECAY, device="cpu"), tmp_path / "c"
    rhodes.solve(model, (0, 1), checkpoint=file, **RK4)
    model.set(rate=3)
    with pytest.warns(rhodes.Note, match="checkpoint's 'rate'"):
        second = rhodes.solve(model, (0, 2), resume=file)
    with pytest.warns(rhodes.Note, match="checkpoint's 'rate'"):
        assert_allclose(rhodes.solve(model, (2, 3), resume=second).final, np.exp(-3), 1e-6)
    model.set(rate=3)
    assert_allclose(rhodes.solve(model, (2, 3), resume=second).final, np.exp(-5), 1e-4)


@pytest.mark.parametrize("ending", ["csv", "npy", "h5"])
def test_a_checkpoint_says_what_is_saved_and_when(tmp_path, ending):
    model = rhodes.Model("kuramoto", graph=np.ones((2, 2)), device="cpu")
    files = {"out": tmp_path / f"x.{ending}", "checkpoint": tmp_path / "c"}
    rhodes.solve(model, (0, 2), observe="order", save_every=1, **files, **RK4)
    with pytest.raises(rhodes.InputError, match="have other columns"):
        rhodes.solve(model, (0, 4), resume=files["checkpoint"], observe=None, **files)
    rest = rhodes.solve(model, (0, 4), resume=files["checkpoint"], **files)
    whole = rhodes.solve(model, (0, 4), observe="order", save_every=1, **RK4)
    assert_array_equal(rest.t, [3, 4])
    assert_array_equal(rest.observed["r"], whole.observed["r"][3:])


def test_a_cancelled_run_goes_on_with_its_times(tmp_path):
    model, file = rhodes.Model(DECAY, device="cpu"), tmp_path / "c"
    times = [0, 900, 950, 1000]
    first = rhodes.solve(
        model, (0, 1000), t_eval=times, checkpoint=file, progress=lambda *_: False, **RK4
    )
    assert first.ending == "cancelled"
    assert list(rhodes.solve(model, (0, 960), resume=file).t) == [900, 950]
    assert list(rhodes.solve(model, (0, 1000), resume=file, checkpoint=file).t) == times[1:]
    assert list(rhodes.solve(model, (0, 1001), resume=file).t) == [1001]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_checkpoint_refuses_another_start(tmp_path, dtype):
    model, file = rhodes.Model(DECAY, dtype=dtype, device="cpu"), tmp_path / "c"
    first = rhodes.solve(model, (0, 1), [0.3], checkpoint=file, **RK4)
    for start in ([0.3], first.final, None):
        found = rhodes.solve(model, (0, 2), start, resume=file)
        assert_allclose(found.final, 0.3 * np.exp(-2), 1e-5)
    with pytest.raises(rhodes.InputError, match="leave y0 out"):
        rhodes.solve(model, (0, 2), [5], resume=file)


def test_a_resumed_result_keeps_its_file(tmp_path):
    model, out = rhodes.Model(DECAY, device="cpu"), tmp_path / "x.csv"
    first = rhodes.solve(model, (0, 1), out=out)
    swept = rhodes.sweep(model, (0, 1), over={"rate": [1, 2]}, out=tmp_path / "s.csv")
    rows = out.read_text()
    with pytest.raises(rhodes.InputError, match="would be replaced"):
        rhodes.solve(model, (1, 2), resume=first, out=str(out))
    with pytest.raises(rhodes.InputError, match="would be replaced"):
        rhodes.sweep(model, (1, 2), resume=swept, out=tmp_path / "s.csv")
    assert out.read_text() == rows


def test_a_member_of_a_resumed_sweep_runs_from_the_first_start(tmp_path, delayed):
    file, over = tmp_path / "c", {"gain": [1, 2]}
    past = {"past": lambda t: [1 + t]}
    rhodes.sweep(delayed, (0, 1), over=over, checkpoint=file, save_every=1, **past, **RK4)
    rest = rhodes.sweep(delayed, (1, 2), over=over, resume=file)
    with pytest.raises(rhodes.InputError, match="give past"):
        rest.solve(1)
    # Up to t = 1, x' = -2 t.
    assert_allclose(rest.solve(1, **past).states, [[1], [0], [-4 / 3]], atol=1e-12)
    assert_allclose(rest.states[1], [[1], [0], [-4 / 3]], atol=1e-12)


SILENT = """
kind = "network"
equations = { a = "-a", x = "-c", b = "x - b", z = "-z" }
edges.c = "weight * x_j * z_j"
"""


@pytest.mark.parametrize("method", ["heun", "rk4"])
def test_the_history_holds_only_what_edges_read(device, method, tmp_path):
    """With z = 0 before the start and exp(-t) after it, x' = -x(t - 1) z(t - 1)."""
    nodes, dt = 50, 0.01
    model = rhodes.Model(SILENT, graph=np.eye(nodes), delays=1, device=device)
    start = np.repeat([3.0, 2, 0, 1], nodes)
    options = {"method": method, "dt": dt, "past": {"z": 0, "a": 7}}
    first = rhodes.solve(model, (0, 1.5), start, checkpoint=tmp_path / "c", **options)
    found = rhodes.solve(model, (1.5, 2), resume=first)
    assert_allclose(found.final.reshape(4, -1)[1], 2 * np.exp(-1), atol=2e-5)
    of_a_variable = nodes * (1 / dt + 4) * 8 * (3 if method == "rk4" else 1)
    assert 2 < (tmp_path / "c").stat().st_size / of_a_variable < 2.5


@pytest.mark.parametrize("method", ["heun", "rk4"])
@pytest.mark.parametrize(("nodes", "path"), [(50, "auto"), (400, "auto"), (400, "fused")])
def test_so_does_that_of_a_sweep(device, method, nodes, path):
    model = rhodes.Model(SILENT, graph=np.eye(nodes), delays=1, device=device)
    starts = np.linspace(1, 2, 40)
    start = np.repeat([3.0, 2, 0, 1], nodes)
    options = {"method": method, "dt": 0.01, "past": {"z": 0}, "path": path}
    found = rhodes.sweep(model, (0, 2), start, over={"x": starts}, **options)
    x = found.final.reshape(40, 4, nodes)[:, 1]
    assert_allclose(x, np.outer(starts, np.full(nodes, np.exp(-1))), atol=2e-5)
