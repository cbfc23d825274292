import pytest
from harness.worker import Worker
from verifying.tools import Faulty


@pytest.fixture
def start(shim):
    """Starts a worker of the test's own under --verify, on a back end or on the faulty cuBLAS."""
    started = []

    def start_worker(backend: str, *options: str, env=None) -> Worker:
        if backend == "faulty":
            options += "--library", shim.build / "tests/lib/libfaulty_cublas.so"
        if "--verify=sample" not in options:
            options = ("--verify", *options)
        started.append(Worker(shim, backend, options, env))
        return started[-1]

    yield start_worker
    for worker in started:
        worker.close()


@pytest.fixture
def faulty(start) -> Faulty:
    """Each test gets its own, because a call's number decides which elements are sampled."""
    return Faulty(start("faulty"))
