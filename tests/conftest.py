from pathlib import Path

import pytest
from harness import sanitizers
from harness.product import SOURCE_DIR, Product, has_gpu
from harness.worker import Worker


def pytest_addoption(parser):
    parser.addoption("--build-dir", type=Path, default=SOURCE_DIR / "build")


def pytest_configure(config):
    sanitizers.follow_build(config.getoption("--build-dir").resolve())


# These fixtures take long, and each of pytest-xdist's workers would set them up again. With
# `--dist loadgroup`, the tests in a group go to one worker. The first two start a process for
# every workload at once, so they share a group in order to take turns.
SLOW_FIXTURES = {
    "finished": "frameworks",
    "launched_shares": "frameworks",
    "every_routine": "replay",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in SLOW_FIXTURES.keys() & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(SLOW_FIXTURES[fixture]))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("no GPU")
    if sanitizers.RUNTIMES and (marker := item.get_closest_marker("unsanitized")):
        pytest.skip(f"not under a sanitizer: {marker.args[0]}")


@pytest.fixture(autouse=True)
def no_sanitizer_report():
    """Even from a process whose end the test does not look at."""
    yield
    assert sanitizers.take_reports() == ""


@pytest.fixture
def shim(request, tmp_path) -> Product:
    return Product(request.config.getoption("--build-dir").resolve(), tmp_path)


@pytest.fixture(params=["host", pytest.param("cublas", marks=pytest.mark.gpu)])
def backend(request) -> str:
    """Runs a test on the CPU back end, and again on real cuBLAS."""
    return request.param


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
