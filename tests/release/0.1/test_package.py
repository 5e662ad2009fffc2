"""The Python package."""

import numpy as np
import pytest
import rhodes

PAIR = np.array([[0, 1], [1, 0]])
DECAY = "parameters.rate = 1\ninitial.y = 1\nequations.y = '-rate * y'"


def test_no_name_is_gone():
    names = """Comparison DeviceError Error Evenly Events Fit Graph Grid InputError MemberError Model
        Note Options OutOfMemoryError Prediction Solution SolveError Summary Sweep Timing
        built_in_models cholesky compare fit inverse log_density solve sweep"""
    assert set(names.split()) <= set(rhodes.__all__)
    options = """rtol atol dt first_step min_step max_step max_steps fixed_step stop_at steady noise
        seed past path"""
    assert set(options.split()) <= set(rhodes.Options.__annotations__)


def test_a_network():
    graph = rhodes.Graph.from_edges(2, [0], [1], [2.0], directed=False)
    model = rhodes.Model("diffusion", graph=graph, parameters={"diffusivity": 1}, seed=1)
    model.set(diffusivity=0.25)
    result = rhodes.solve(model, (0, 1), [1, 0], "RK45", [0, 0.5, 1], rtol=1e-9)
    assert (result.success, result.status, result.t_final, model.fields) == (True, 0, 1, ["x"])
    assert result.y[0] - result.y[1] == pytest.approx(np.exp(-result.t))
    assert model(0, result.final) == pytest.approx(np.array([-0.5, 0.5]) / np.e)
    assert "gather" in str(rhodes.compare(rhodes.Model("kuramoto", graph=PAIR), seconds=0.001))


def test_a_grid():
    grid = rhodes.Grid((3, 4), spacing=0.5, boundaries="dirichlet=2")
    model = rhodes.Model("heat", grid=grid, dtype="float32", device="cpu", threads=1)
    result = rhodes.solve(model, (0, 5), {"u": 0}, method="rk4", dt=0.05)
    assert result["u"][-1] == pytest.approx(np.full((3, 4), 2), abs=1e-5)


def test_a_function_with_an_event():
    def half(t, y, rate):
        return y[0] - 0.5

    half.terminal = True
    result = rhodes.solve(lambda t, y, rate: -rate * y, (0, 9), [1], events=half, args=(2,))
    assert result.t_events[0] == pytest.approx([np.log(2) / 2], rel=1e-5)


def test_a_sweep():
    over = {"rate": rhodes.Evenly(1, 2, 3), "y": [1, 3]}
    found = rhodes.sweep(rhodes.Model(DECAY), (0, 1), t_eval=[0, 1], over=over, summarise="mean")
    exact = found.values("y") * np.exp(-found.values("rate"))
    assert (found.shape, found.failure_count, found.endings[0]) == ((3, 2), 0, "reached")
    assert found.final[:, 0] == pytest.approx(exact, rel=1e-5)
    assert found.summaries["mean[y]"].min == pytest.approx(exact, rel=1e-5)


def test_batches_and_a_fit():
    k = np.array([[[4.0, 2], [2, 5]]])
    assert rhodes.cholesky(k)[0] == pytest.approx(np.array([[2, 0], [1, 2]]))
    assert rhodes.inverse(k) == pytest.approx(np.linalg.inv(k))
    assert rhodes.log_density(k, np.zeros(2)) == pytest.approx([-np.log(8 * np.pi)])
    fitted = rhodes.fit("noise", [0, 1], [1, 3], mean=0, starts=2)
    assert fitted.parameters["noise.variance"] == pytest.approx(5, rel=1e-3)


def test_errors():
    with pytest.raises(rhodes.InputError):
        rhodes.Model("equations.y = 'unknown'")
    with pytest.raises(rhodes.SolveError) as failed:
        rhodes.solve(rhodes.Model("lorenz"), (0, 100), max_steps=3)
    assert failed.value.result.t_final < 100
    with pytest.raises(rhodes.MemberError):
        rhodes.cholesky(np.array([[[1.0, 2], [2, 1]]]))
