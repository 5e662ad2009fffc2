"""Whole jobs as users run them from Python. Each gives both sides the same inputs."""

from ..job import Job
from . import gradients, grids, real_networks, spiking, stiff_grids, stiff_sweep, sweeps

STUDIES: dict[str, Job] = {
    "pde-default": grids.default_method,
    "pde-masked": grids.masked,
    "pde-passes": grids.passes,
    "pde-8-fields": grids.eight_fields,
    "pde-3d-wave": grids.wave,
    "sweep-pde": sweeps.grids,
    "sweep-5k-nodes": sweeps.power_grids,
    "sweep-dense": sweeps.dense_networks,
    "sweep-delays": sweeps.delayed_networks,
    "sweep-connectome": real_networks.connectomes,
    "sweep-outages": real_networks.outages,
    "sweep-40-variables": sweeps.lorenz_96,
    "sweep-saves": sweeps.saves,
    "sweep-stiff": stiff_sweep.pollu,
    "stiff-brusselator": stiff_grids.brusselator,
    "stiff-spinodal": stiff_grids.spinodal,
    "spiking": spiking.neurons,
    "grad-net-1k": gradients.small_network,
    "grad-net-100k": gradients.large_network,
    "grad-wave": gradients.wave,
    "grad-sweep": gradients.sweep,
}
