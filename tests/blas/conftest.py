import numpy as np
import pytest
from harness.product import Product
from harness.worker import Worker


@pytest.fixture(scope="session")
def workers(request, tmp_path_factory):
    """Gives the one worker for a back end and a set of options."""
    build = request.config.getoption("--build-dir").resolve()
    started = {}

    def worker_for(backend: str, *options: str) -> Worker:
        key = (backend, *options)
        if key not in started or not started[key].alive:
            scratch = tmp_path_factory.mktemp("worker")
            started[key] = Worker(Product(build, scratch), backend, options)
        return started[key]

    yield worker_for
    for worker in started.values():
        worker.close()


@pytest.fixture
def cublas(workers, backend) -> Worker:
    """Each back end, with the default checks."""
    return workers(backend)


@pytest.fixture
def unchecked(workers, backend) -> Worker:
    """Each back end, with no check in its way."""
    return workers(backend, "--check", "off")


@pytest.fixture
def cpu(workers) -> Worker:
    """The CPU back end, for calls that real cuBLAS would not survive."""
    return workers("host", "--check", "off")


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(1)


@pytest.fixture(params=["_v2", "_v2_64", ""], ids=["plain", "wide", "legacy"])
def suffix(request) -> str:
    return request.param
