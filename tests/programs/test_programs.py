"""Whole C programs, which check their own answers."""

import re

import pytest
from harness.compilers import client_for
from harness.product import execute

TRANSFERS = ["SetVector", "GetVector", "SetMatrix", "GetMatrix"]
ARITHMETIC = [p + f for p in "SD" for f in ["scal", "swap", "dot", "copy", "axpy", "gemm"]]
LEGACY = ["Init", "Alloc", "Sgemm", "Sdot", "GetError", "Free", "Shutdown"]
CALLS = {
    "documented_program": {"Create", "Destroy", *TRANSFERS, *ARITHMETIC},
    "legacy_program": {*LEGACY, "SetVector", "GetVector"},
}


@pytest.mark.parametrize("name", CALLS)
def test_right_answers_with_every_call_logged_and_no_finding(shim, backend, name):
    log = shim.scratch / "log"
    outcome = shim.run(
        client_for(backend, shim.program(name)), options=["--log-file", log], backend=backend
    )
    assert (outcome.status, outcome.stderr, outcome.findings) == (0, "", [])
    assert outcome.stdout.endswith("all right\n")
    assert set(re.findall(r"\bcublas([A-Z][A-Za-z]+)(?:_v2)?\(", log.read_text())) == CALLS[name]


@pytest.mark.gpu
@pytest.mark.parametrize("name", CALLS)
def test_same_bits_as_without_the_shim(shim, name):
    bare = execute([client_for("cublas", shim.program(name))])
    assert bare.status == 0, bare.stderr
    assert shim.run(shim.program(name), options=["--log"]).stdout == bare.stdout
