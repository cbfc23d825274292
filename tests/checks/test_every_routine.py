"""Each rule about operands holds for every family and spelling. See sweep.py."""

import json
import sys

import pytest
from harness.layouts import NO_OPERANDS
from harness.routines import load_routines


def sweep(shim, backend: str, kind: str, level: str, api: str) -> set[str]:
    """Returns the routines that were tried."""
    # The sweep reads the findings as they come, and nothing faulty may reach a GPU.
    options = ["--check", level, "--on-error", "refuse"]
    command = [sys.executable, "-m", "checks.sweep", kind, api, shim.build, backend]
    outcome = shim.run(*command, options=options, backend=backend)
    assert outcome.status == 0, outcome.stderr[-3000:]
    report = json.loads(outcome.stdout)
    failures = report["failures"]
    assert not failures, f"{len(failures)} calls, such as:\n" + "\n".join(failures[:40])
    return set(report["tried"])


@pytest.mark.parametrize("api", ["v2", "legacy", "xt"])
def test_an_exact_fit_is_silent_and_each_misplaced_operand_is_named(shim, backend, api):
    if (backend, api) == ("cublas", "xt"):
        pytest.skip("the sweep has no cuBLASXt handle")
    assert sweep(shim, backend, "operands", "memory", api) == {
        routine.name
        for routine in load_routines(shim.build).values()
        if routine.family not in NO_OPERANDS and routine.api == api
    }


def test_each_misplaced_entry_of_a_batch_is_named(shim, backend):
    assert sweep(shim, backend, "entries", "deep", "v2") == {
        routine.name
        for routine in load_routines(shim.build).values()
        if any(param.kind == "operand_array" for param in routine.params)
    }


@pytest.mark.parametrize("api", ["v2", "legacy"])
def test_a_nan_is_placed_exactly_and_unused_elements_do_not_count(shim, backend, api):
    expected = {"Sgemm", "Daxpy", "Sgemv", "Zgbmv", "Chpmv", "Stbsv", "Dtrsm"}
    if api == "v2":
        expected = {name + "_v2" for name in expected} | {"GemmEx", "Hgemm", "SgemmStridedBatched"}
    assert sweep(shim, backend, "values", "deep", api) >= {"cublas" + name for name in expected}
