"""Ordinary PyTorch programs get no warning or error, and compute the same bits as without the shim.

    TEST_SHIM_OPTIONS="--check deep"    gives `cublas-shim run` these options as well
    TEST_TORCH_DEVICE=cpu               tries the workloads themselves where there is no GPU

With `pytest -s`, it prints the time that each process took, and its slowest scenarios.
"""

import importlib.util
import os
import shlex
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest
from frameworks.ordinary.results import read_results
from harness.product import Product, execute

IS_ON_GPU = os.environ.get("TEST_TORCH_DEVICE", "cuda") == "cuda"
pytestmark = [pytest.mark.gpu] if IS_ON_GPU else []


@dataclass(frozen=True)
class Share:
    """The scenarios that one process runs: every `count`th of a module in ordinary/."""

    module: str
    package: str  # which must be installed
    first: int = 0
    count: int = 1

    def __str__(self):
        return f"{self.module}-{self.first}"


SHARES = [
    *(Share("vision", "torchvision", first, 4) for first in range(4)),
    *(Share("architectures", "transformers", first, 2) for first in range(2)),
    Share("linalg", "torch"),
    Share("recurrent", "torch"),
]


@dataclass
class Run:
    results: dict[str, dict] = field(default_factory=dict)
    findings: list[dict] = field(default_factory=list)
    crashes: list[str] = field(default_factory=list)
    stderr: str = ""

    def failures(self) -> list[str]:
        failed = {name: each["error"] for name, each in self.results.items() if "error" in each}
        return [f"{name}: {error}" for name, error in failed.items()] + self.crashes


def launch(shim: Product, share: Share, is_bare: bool) -> Run:
    """Starts the workload again after each crash, for as long as it makes progress."""
    path = shim.scratch / "results.jsonl"
    command = [sys.executable, "-m", "frameworks.ordinary", share.module]
    command += [share.first, share.count, path]
    options = shlex.split(os.environ.get("TEST_SHIM_OPTIONS", ""))
    env = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1, "HF_HUB_OFFLINE": 1}
    how = {"env": env, "cwd": shim.scratch, "timeout": 1200}
    run, start = Run(), time.monotonic()
    while True:
        outcome = execute(command, **how) if is_bare else shim.run(*command, options=options, **how)
        earlier, run.results = run.results, read_results(path)
        run.findings += outcome.findings
        run.stderr += outcome.stderr
        if outcome.status != 0:
            run.crashes.append(f"exit code {outcome.status}: {outcome.stderr[-3000:]}")
        if outcome.status == 0 or run.results == earlier:
            break
    times = sorted((-each.get("seconds", 0), name) for name, each in run.results.items())
    slowest = ", ".join(f"{name} {-seconds:.1f} s" for seconds, name in times[:3])
    print(f"{shim.scratch.name}: {time.monotonic() - start:.1f} s; {slowest}")
    return run


@pytest.fixture(scope="module")
def launched_shares(request, tmp_path_factory):
    """Starts the selected shares at once, each without the shim and with it."""
    build = request.config.getoption("--build-dir").resolve()
    tests = [item for item in request.session.items if item.path == request.path]
    selected = dict.fromkeys(test.callspec.params["share"] for test in tests)

    def start(share: Share, way: str):
        shim = Product(build, tmp_path_factory.mktemp(f"{share}-{way}", numbered=False))
        return pool.submit(launch, shim, share, way == "bare")

    with ThreadPoolExecutor(max_workers=2 * len(SHARES) if IS_ON_GPU else os.cpu_count()) as pool:
        yield {
            share: (start(share, "bare"), start(share, "shim"))
            for share in selected
            if importlib.util.find_spec(share.package)
        }


@pytest.fixture(params=SHARES, ids=str)
def share(request) -> Share:
    return request.param


@pytest.fixture
def runs(launched_shares, share) -> list[Run]:
    if share not in launched_shares:
        pytest.skip(f"{share.package} is not installed")
    return [each.result() for each in launched_shares[share]]


def test_every_scenario_runs(runs):
    for way, run in zip(("without the shim", "with the shim"), runs, strict=True):
        assert run.results and not run.failures(), "\n".join([way, *run.failures()])


def test_no_warning_or_error(runs):
    _, checked = runs
    reported = [
        "{test}: {severity} [{rule}] {routine}: {message}".format(**finding)
        for finding in checked.findings
        if finding["severity"] != "note"
    ]
    assert not reported, "\n".join([*reported, checked.stderr[-5000:]])
    assert ("made no cuBLAS call" not in checked.stderr) == IS_ON_GPU, checked.stderr[-3000:]


def test_the_bits_are_as_without_the_shim(runs):
    bare, checked = (
        {name: each["digest"] for name, each in run.results.items() if "digest" in each}
        for run in runs
    )
    compared = bare.keys() & checked.keys()
    different = sorted(name for name in compared if bare[name] != checked[name])
    assert compared and not different, " ".join(different)
