#!/usr/bin/env python3
"""The delayed-sweep benchmark of noise.cpp as a jitted JAX loop, written in four ways.

It takes the connectome's prefix, and prints the benchmark, the way, microseconds for a step, and
the mean square of the final state. Without noise that agrees with Rhodes to rounding.
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

jax.config.update("jax_enable_x64", True)

DT = 0.1
STEPS = 2000
SPEEDS = np.linspace(1, 20, 64)
COUPLINGS = np.linspace(0, 0.005, 64)

Carry = tuple[Array, Array]


def make_sweep(
    prefix: str, method: str, noise: float, by_speed: bool, padded: bool
) -> Callable[[], Array]:
    """With by_speed, the members of one speed share their indices, and lie side by side."""
    weights = np.loadtxt(prefix + "_weights.txt")
    lengths = np.loadtxt(prefix + "_tract_lengths.txt")
    nodes = len(weights)
    if padded:
        degree = (weights != 0).sum(1).max()
        sources = np.argsort(weights == 0, axis=1, kind="stable")[:, :degree].T
        targets = np.broadcast_to(np.arange(nodes), sources.shape)
    else:
        targets, sources = np.nonzero(weights)
    weight = weights[targets, sources][..., None]
    length = np.where(weights != 0, lengths, 0)[targets, sources]
    slots = int(length.max() / SPEEDS.min() / DT) + 3
    # A product adds up listed terms many times as fast as segment_sum does.
    incidence = (np.arange(nodes)[:, None] == targets.ravel()).astype(float)
    omega = 0.25 + 0.0002 * np.arange(nodes)[:, None]

    def solve(speed: Array, coupling: Array, key: Array) -> Array:
        lag = length / (speed * DT)
        whole = jnp.floor(lag).astype(jnp.int32)
        part = (lag - whole)[..., None]

        def slope(x: Array, past: Array, now: Array) -> Array:
            newer = past[(now - whole) % slots, sources]
            older = past[(now - whole - 1) % slots, sources]
            terms = weight * jnp.sin(newer + part * (older - newer) - (x if padded else x[targets]))
            if padded:
                return jnp.asarray(omega + coupling * terms.sum(0))
            return jnp.asarray(omega + coupling * (incidence @ terms))

        def step(now: Array, carry: Carry) -> Carry:
            x, past = carry
            kick = noise * DT**0.5 * jax.random.normal(jax.random.fold_in(key, now), x.shape)
            first = slope(x, past, now)
            end = x + DT * first + kick
            if method == "heun":
                past = jax.lax.dynamic_update_index_in_dim(past, end, (now + 1) % slots, 0)
                end = x + DT / 2 * (first + slope(end, past, now + 1)) + kick
            return end, jax.lax.dynamic_update_index_in_dim(past, end, (now + 1) % slots, 0)

        x = jnp.broadcast_to(jnp.arange(float(nodes))[:, None], (nodes, coupling.size))
        start = x, jnp.broadcast_to(x, (slots, *x.shape))
        return jnp.asarray(jax.lax.fori_loop(jnp.int32(0), jnp.int32(STEPS), step, start)[0])

    if by_speed:
        speeds, couplings = SPEEDS, np.tile(COUPLINGS, (len(SPEEDS), 1))
    else:
        speeds = np.repeat(SPEEDS, len(COUPLINGS))
        couplings = np.tile(COUPLINGS, len(SPEEDS))[:, None]
    keys = jax.random.split(jax.random.key(0), len(speeds))
    arguments = jnp.asarray(speeds), jnp.asarray(couplings), keys
    jitted = jax.jit(jax.vmap(solve))
    return lambda: jnp.asarray(jitted(*arguments)).block_until_ready()


def measure(name: str, way: str, run: Callable[[], Array]) -> None:
    check = float((run() ** 2).mean())
    times = []
    for _ in range(3):
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    print(f"{name},{way},{statistics.median(times) * 1e6 / STEPS:.3f},{check:.12g}", flush=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for method in ("euler", "heun"):
        for by_speed, padded in itertools.product((True, False), repeat=2):
            way = ("by speed" if by_speed else "by member") + (" padded" if padded else " listed")
            run = make_sweep(sys.argv[1], method, 0.05, by_speed, padded)
            measure(f"noise/delayed-sweep-{method}", way, run)
        run = make_sweep(sys.argv[1], method, 0, True, True)
        measure(f"noiseless/delayed-sweep-{method}", "by speed padded", run)


if __name__ == "__main__":
    main()
