from pathlib import Path

import pytest
from harness.product import SOURCE_DIR, Product, has_gpu


def pytest_addoption(parser):
    parser.addoption("--build-dir", type=Path, default=SOURCE_DIR / "build")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("no GPU")


@pytest.fixture
def shim(request, tmp_path) -> Product:
    return Product(request.config.getoption("--build-dir").resolve(), tmp_path)


@pytest.fixture(params=["host", pytest.param("cublas", marks=pytest.mark.gpu)])
def backend(request) -> str:
    """Runs a test on the CPU back end, and again on real cuBLAS."""
    return request.param
