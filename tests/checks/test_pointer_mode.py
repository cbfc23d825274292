"""--pointer-mode auto."""

import pytest
from harness.compilers import client_for

ANSWERS = {
    "scal": "2 4 6 8",
    "axpy": "5 10 15 20",
    "dot to the device": "30",
    "asum to the host": "10",
    "both on the device": "17 26 39 56",
    "alpha on the device": "17 26 39 56",
    "beta on the device": "17 26 39 56",
}


@pytest.mark.parametrize("check", ["off", "memory", "deep"])
@pytest.mark.parametrize("mode", [0, 1], ids=["host_mode", "device_mode"])
def test_scalars_may_be_on_either_side_and_the_mode_is_kept(shim, backend, mode, check):
    program = client_for(backend, shim.program("device_scalars"))
    options = ["--pointer-mode", "auto", "--check", check]
    outcome = shim.run(program, mode, options=options, backend=backend)
    assert (outcome.status, outcome.stderr, outcome.findings) == (0, "", [])
    assert outcome.stdout.splitlines() == [
        f"{name}: status 0, {values}, mode {mode}" for name, values in ANSWERS.items()
    ]


def test_without_it_each_device_scalar_is_named(shim, backend):
    outcome = shim.run(client_for(backend, shim.program("device_scalars")), backend=backend)
    assert outcome.status == 0
    assert {(each["rule"], each["routine"], each["argument"]) for each in outcome.findings} == {
        ("pointer-mode", "cublasSscal_v2", "alpha"),
        ("pointer-mode", "cublasSdot_v2", "result"),
        ("pointer-mode", "cublasSgemm_v2", "alpha"),
        ("pointer-mode", "cublasSgemm_v2", "beta"),
    }
