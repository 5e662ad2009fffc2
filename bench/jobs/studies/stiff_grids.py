"""Stiff grids, solved to a set error. The peer solves the same finite differences in Fourier space.

Each side runs at several accuracies, and the judge takes its fastest run that is accurate enough.
"""

from __future__ import annotations

import os

import numpy as np

from ..in_jax import Function, jitted
from ..in_rhodes import solving, text
from ..job import Array, Call, Run, Runs, Side, size
from ..libraries import jax, jnp, rhodes


def at_tolerances(model: rhodes.Model, x0: Array, end: float) -> Runs:
    """By the default method, which alone counts for a target, or by the one that METHOD names."""
    method = os.environ.get("METHOD")
    who = f"rhodes by {method}" if method else "rhodes"
    options = {"method": method} if method else {}
    for tolerance in (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8):
        call = solving(model, x0, end, rtol=tolerance, atol=tolerance, **options)
        yield Run(f"{who} at {tolerance}", call)


def laplacian_symbol(n: int, spacing: float) -> Array:
    wave = (2 * np.cos(2 * np.pi * np.arange(n) / n) - 2) / spacing**2
    return wave[:, None] + wave[: n // 2 + 1]


def etdrk4(symbol: Array, nonlinear: Function, x0: Array, dt: float, steps: int) -> Call:
    """Cox and Matthews's method for x' = symbol * x + nonlinear(x).

    Its weights are means over a contour, which avoids their cancellation near zero.
    """
    z = dt * symbol[..., None] + np.exp(1j * np.pi * (np.arange(16) + 0.5) / 16)
    e = np.exp(z)
    on_contour = (
        (np.exp(z / 2) - 1) / z,
        (e * (4 - 3 * z + z * z) - 4 - z) / z**3,
        (2 + z + e * (z - 2)) / z**3,
        (e * (4 - z) - 4 - 3 * z - z * z) / z**3,
    )

    def solve(x: Array, half: Array, q: Array, w1: Array, w2: Array, w3: Array) -> Array:
        def step(_: Array, v: Array) -> Array:
            nv = nonlinear(v)
            a = half * v + q * nv
            na = nonlinear(a)
            nb = nonlinear(half * v + q * na)
            known = half * half * v + w1 * nv + 2 * w2 * (na + nb)
            return known + w3 * nonlinear(half * a + q * (2 * nb - nv))

        return jnp.fft.irfft2(jax.lax.fori_loop(0, steps, step, jnp.fft.rfft2(x), unroll=2))

    weights = (dt * values.mean(-1).real for values in on_contour)
    return jitted(solve, x0, np.exp(dt * symbol / 2), *weights)


def spectral(symbol: Array, nonlinear: Function, x0: Array, end: float, *counts: int) -> Runs:
    for steps in counts:
        yield Run(f"JAX ETDRK4 at {steps} steps", etdrk4(symbol, nonlinear, x0, end / steps, steps))


def brusselator(side: Side) -> Runs:
    n = size(512, 16)
    y, x = (np.indices((n, n)) + 0.5) / n
    x0 = np.stack([22 * (y * (1 - y)) ** 1.5, 27 * (x * (1 - x)) ** 1.5])

    def reaction(spectrum: Array) -> Array:
        u, v = jnp.fft.irfft2(spectrum)
        return jnp.fft.rfft2(jnp.stack([1 + u * u * v - 4.4 * u, 3.4 * u - u * u * v]))

    if side == "rhodes":
        equations = {
            "u": "1 + u^2 * v - 4.4 * u + 0.1 * lap(u)",
            "v": "3.4 * u - u^2 * v + 0.1 * lap(v)",
        }
        grid = rhodes.Grid((n, n), spacing=1 / n)
        model = rhodes.Model(text("stencil", equations=equations), grid=grid)
        yield from at_tolerances(model, x0, 11.5)
    else:
        symbol = 0.1 * laplacian_symbol(n, 1 / n)
        yield from spectral(symbol, reaction, x0, 11.5, 230, 345, 460, 920)


def spinodal(side: Side) -> Runs:
    """PFHub's spinodal decomposition."""
    n, end = size(512, 64), size(100, 10)
    y, x = (np.indices((n, n)) + 0.5) * 200 / n
    x0 = 0.5 + 0.01 * (
        np.cos(0.105 * x) * np.cos(0.11 * y)
        + (np.cos(0.13 * x) * np.cos(0.087 * y)) ** 2
        + np.cos(0.025 * x - 0.15 * y) * np.cos(0.07 * x - 0.02 * y)
    )
    symbol = laplacian_symbol(n, 200 / n)

    def bulk(spectrum: Array) -> Array:
        c = jnp.fft.irfft2(spectrum)
        return 5 * symbol * jnp.fft.rfft2(10 * (c - 0.3) * (0.7 - c) * (1 - 2 * c))

    if side == "rhodes":
        source = text(
            "stencil",
            auxiliary={"mu": "10 * (c - 0.3) * (0.7 - c) * (1 - 2 * c) - 2 * lap(c)"},
            equations={"c": "5 * lap(mu)"},
        )
        model = rhodes.Model(source, grid=rhodes.Grid((n, n), spacing=200 / n))
        yield from at_tolerances(model, x0, end)
    else:
        yield from spectral(-10 * symbol**2, bulk, x0, end, 50, 100, 200, 400)
