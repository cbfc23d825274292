import numpy as np
import pytest


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(1)


@pytest.fixture(params=["_v2", "_v2_64", ""], ids=["plain", "wide", "legacy"])
def suffix(request) -> str:
    return request.param
