"""A sweep of POLLU, the model of air pollution in the Bari test set, over its first rate."""

import numpy as np

from ..in_jax import adaptive, jitted
from ..in_rhodes import sweeping, text
from ..job import Array, Run, Runs, Side, size
from ..libraries import jax, jnp, rhodes

SPECIES = range(1, 21)
START = {2: 0.2, 4: 0.04, 7: 0.1, 8: 0.3, 9: 0.01, 17: 0.007}
# The rate constant, the reactants and the products.
REACTIONS = [
    (0.35, [1], [2, 3]),
    (26.6, [2, 4], [1]),
    (12300, [5, 2], [1, 6]),
    (8.6e-4, [7], [5, 5, 8]),
    (8.2e-4, [7], [8]),
    (15000, [7, 6], [5, 8]),
    (1.3e-4, [9], [5, 8, 10]),
    (24000, [9, 6], [11]),
    (16500, [11, 2], [1, 10, 12]),
    (9000, [11, 1], [13]),
    (0.022, [13], [1, 11]),
    (12000, [10, 2], [1, 14]),
    (1.88, [14], [5, 7]),
    (16300, [1, 6], [15]),
    (4.8e6, [3], [4]),
    (3.5e-4, [4], [16]),
    (0.0175, [4], [3]),
    (1e8, [16], [6, 6]),
    (4.44e11, [16], [3]),
    (1240, [17, 6], [5, 18]),
    (2.1, [19], [2]),
    (5.78, [19], [1, 3]),
    (0.0474, [1, 4], [19]),
    (1780, [19, 1], [20]),
    (3.12, [20], [1, 19]),
]


def rate(j: int) -> str:
    constant, reactants, _ = REACTIONS[j]
    return "*".join([str(constant) if j else f"{constant}*scale", *(f"y{s}" for s in reactants)])


def derivative(species: int) -> str:
    return "0" + "".join(
        f" - r{j}" * reactants.count(species) + f" + r{j}" * products.count(species)
        for j, (_, reactants, products) in enumerate(REACTIONS)
    )


def pollu(side: Side) -> Runs:
    count = size(65536, 4)
    scale = 0.5 + np.arange(count) / count
    x0 = np.array([START.get(species, 0) for species in SPECIES])
    rates = {f"r{j}": rate(j) for j in range(len(REACTIONS))}
    equations = {f"y{species}": derivative(species) for species in SPECIES}

    def f(y: Array, scale: Array) -> Array:
        names = {"scale": scale, **dict(zip(equations, y, strict=True))}
        names |= {name: eval(expression, names) for name, expression in rates.items()}
        return jnp.stack([eval(expression, names) for expression in equations.values()])

    if side == "rhodes":
        model = rhodes.Model(
            text("ode", parameters={"scale": 1}, definitions=rates, equations=equations)
        )
        options = {"method": "rosenbrock", "rtol": 1e-6, "atol": 1e-10}
        yield Run("rhodes", sweeping(model, x0, 60, over={"scale": scale}, **options))
    else:
        solve = jax.vmap(lambda scale: adaptive(f, x0, scale, 60.0, 1e-6, 1e-10, "Kvaerno5").ys)
        yield Run("diffrax", jitted(solve, scale))
