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
