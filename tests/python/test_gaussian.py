"""Batches and Gaussian processes against NumPy and SciPy."""

import numpy as np
import pytest
import rhodes
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

DRAW = np.random.default_rng(6)
ROOTS = DRAW.normal(size=(2, 3, 7, 7))
K = ROOTS @ ROOTS.swapaxes(-1, -2) + np.eye(7)
Y = DRAW.normal(size=(2, 3, 7))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_batches_keep_their_shape_and_precision(device, dtype):
    tolerance = {"atol": 500 * np.finfo(dtype).eps, "rtol": 0}
    lower = np.tril(K).astype(dtype)
    factors = rhodes.cholesky(lower, device=device)
    assert factors.dtype == dtype
    assert_allclose(factors, np.linalg.cholesky(K), **tolerance)
    skewed = (K + ROOTS / 10).astype(dtype).swapaxes(-1, -2)
    assert_allclose(rhodes.inverse(skewed, device=device), np.linalg.inv(skewed), **tolerance)
    expected = [
        [multivariate_normal(Y[0, 0], K[i, j]).logpdf(Y[i, j]) for j in range(3)] for i in range(2)
    ]
    assert_allclose(rhodes.log_density(lower, Y, Y[0, 0], device=device), expected, **tolerance)
    assert_allclose(
        rhodes.log_density(lower[0, 0], Y, device=device),
        multivariate_normal(cov=K[0, 0]).logpdf(Y),
        **tolerance,
    )


def test_failed_members_are_named(device):
    batch = np.array([np.eye(2), np.ones((2, 2)), np.full((2, 2), np.nan)])
    with pytest.raises(np.linalg.LinAlgError, match="2 of the matrices") as failure:
        rhodes.cholesky(batch, device=device)
    assert list(failure.value.failures) == [(1,), (2,)]
    assert_allclose(failure.value.result[0], np.eye(2))
    assert np.isnan(rhodes.inverse(batch, check=False, device=device)[1:]).all()
    assert np.isfinite(rhodes.cholesky(batch[1], jitter=1e-8, device=device)).all()
    assert rhodes.inverse(np.empty((0, 2, 2)), device=device).shape == (0, 2, 2)


@pytest.mark.parametrize(("k", "y"), [(K[..., :6], Y), (K, Y[..., :6]), (K, Y[0]), (K[0, 0, 0], Y)])
def test_shapes_that_do_not_fit_are_refused(k, y):
    with pytest.raises(ValueError, match="shape"):
        rhodes.log_density(k, y)


@pytest.mark.parametrize("count", [40, 230])
def test_a_written_covariance_is_fitted(device, models, count):
    x = np.linspace(0, 10, count)
    y = np.sin(x) + 0.2 * np.random.default_rng(1).normal(size=count)
    found = rhodes.fit(models / "matern.toml", x, y, starts=2, device=device)

    def matern(a, variance, length, noise):
        s = np.sqrt(3) * abs(a[:, None] - x) / length
        return variance * (1 + s) * np.exp(-s) + noise * (s == 0)

    k = matern(x, **found.parameters)
    assert found.log_likelihood == pytest.approx(multivariate_normal(cov=k).logpdf(y - y.mean()))
    built_in = rhodes.fit("matern32 + noise", x, y, starts=2, device=device)
    assert found.log_likelihood == pytest.approx(built_in.log_likelihood)
    new = np.array([0.123, 11])
    assert_allclose(
        found.predict(new).mean,
        y.mean() + matern(new, **found.parameters) @ np.linalg.solve(k, y - y.mean()),
    )
