from pathlib import Path

import pytest
from harness.product import Product
from replaying.support import Forgery, record


@pytest.fixture(scope="session")
def recordings() -> dict[str, Path]:
    return {}


@pytest.fixture
def every_routine(shim: Product, backend: str, recordings) -> Path:
    """A capture of all that a back end can do."""
    if backend not in recordings:
        recordings[backend] = record(shim, backend, "every")
    return recordings[backend]


@pytest.fixture
def forgery(shim: Product) -> Forgery:
    return Forgery(shim)
