import os
from pathlib import Path

import pytest
import rhodes


def needs_gpu():
    try:
        rhodes.Model("lorenz", device="gpu")
    except rhodes.DeviceError as absent:
        if os.environ.get("RHODES_REQUIRE_GPU") == "1":
            raise
        pytest.skip(str(absent))


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    os.environ.setdefault("RHODES_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu":
        needs_gpu()
    return request.param


@pytest.fixture
def gpu():
    needs_gpu()


@pytest.fixture
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def models(root):
    return root / "examples/models"


class Family:
    """Makes a model with the same equations at each of its sites, and solves it on one path."""

    def __init__(self, device, kind, sites, path):
        self.device, self.kind, self.sites, self.path = device, kind, sites, path

    def model(self, text, **more):
        """`site_parameters` and `place`, from 0, stand for the family's own words."""
        prefix, place, setting = {
            "ode": ("", "0", {}),
            "network": ("node_", "node", {"graph": f"ring:n={self.sites}"}),
            "stencil": ("cell_", "(x - 0.5)", {"grid": self.sites}),
        }[self.kind]
        text = text.replace("site_parameters", prefix + "parameters").replace("place", place)
        edges = 'edges.unused = "0 * node_j"\n' if self.kind == "network" else ""
        text = f'kind = "{self.kind}"\n{edges}{text}'
        return rhodes.Model(text, device=self.device, **setting, **more)

    def solve(self, model, *arguments, **options):
        return rhodes.solve(model, *arguments, path=self.path, **options)


FAMILIES = [
    ("cpu", "ode", 1, "auto"),
    ("cpu", "network", 8, "auto"),
    ("cpu", "stencil", 8, "auto"),
    ("gpu", "ode", 1, "auto"),
    ("gpu", "network", 8, "auto"),
    ("gpu", "network", 8, "fused"),
    ("gpu", "stencil", 8, "auto"),
]


def fixture_of(families):
    @pytest.fixture(params=families, ids=lambda each: "-".join(map(str, each)))
    def each_family(request):
        if request.param[0] == "gpu":
            needs_gpu()
        return Family(*request.param)

    return each_family


few = fixture_of(FAMILIES)
"""With a few sites, on the paths that see a text's events."""
family = fixture_of([*FAMILIES, ("cpu", "ode", 1, "fused"), ("gpu", "network", 1500, "auto")])
