"""What `save`, `sites` and `loss` ask for, and the arrays that they give."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from . import _core
from ._arrays import Array, Doubles, on_host
from ._errors import InputError
from ._model import Model
from ._options import Keywords

Recorded = dict[str, Array]


def records(options: Keywords) -> bool:
    return bool(options.get("save") or options.get("loss"))


def number_sites(model: Model, options: Keywords) -> None:
    """Turns the names of nodes, and the indices of cells, into their numbers."""
    given = options.get("sites")
    if given is None:
        return
    if model.grid is not None and np.ndim(given) == 2:
        try:
            options["sites"] = np.ravel_multi_index(tuple(np.transpose(given)), model.grid.shape)
        except (TypeError, ValueError):
            raise InputError(
                f"each of sites must be the index of a cell in the shape {model.grid.shape}"
            ) from None
    elif model.graph is not None and not isinstance(model.graph.names, range):
        numbers = {name: k for k, name in enumerate(model.graph.names)}
        listed = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
        for name in listed:
            if name not in numbers:
                raise InputError(
                    f"sites are named as the graph's nodes are, and it has no {name!r}"
                )
        options["sites"] = np.array([numbers[name] for name in listed])
    else:
        options["sites"] = np.atleast_1d(given)


def give_data(run: _core.Run, data: Mapping[str, Array] | None, saves: int) -> None:
    for name, given in (data or {}).items():
        values = on_host(given, f"the data {name!r}")
        if values.shape[:1] != (saves,):
            raise InputError(
                f"the data {name!r} have the shape {values.shape}, but need a row for each of "
                f"{saves} saves"
            )
        run.give_data(name, values)


def arrays_of(
    listed: list[tuple[str, bool, str, int, bool, Doubles]],
    sites: tuple[int, ...] | None,
    members: tuple[int, ...] = (),
) -> Recorded:
    """`sites` is the shape of a grid. The parts of a complex quantity are joined."""
    found: Recorded = {}
    for name, is_over_time, extent, width, is_matrix, values in listed:
        shape = () if extent == "one" else sites if extent == "sites" and sites else (width,)
        times = (-1,) if is_over_time else ()
        found[name] = values.reshape((*members, *times, *((width, width) if is_matrix else shape)))[
            ()
        ]
    for name in [name[:-3] for name in found if name.endswith(".im") and name[:-2] + "re" in found]:
        found[name] = found[name + ".re"] + 1j * found[name + ".im"]
    return found
