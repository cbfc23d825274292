"""Every argument of every symbol arrives unchanged, and every result comes back."""

import json
import re
import sys
from pathlib import Path

import pytest
from harness.nvidia import installation
from harness.product import execute

HERE = Path(__file__).parent
ARGS = ["--check", "args"]
FORWARD = {"CUBLAS_SHIM_ON_ERROR": "forward"}


@pytest.mark.parametrize(
    "options",
    [["--check", "off"], ["--check", "off", "--log"], ARGS, [*ARGS, "--log"]],
    ids=" ".join,
)
def test_every_symbol_is_forwarded_bit_for_bit(shim, options):
    table = execute([shim.program("print_routines")]).stdout
    names = [json.loads(line)["name"] for line in table.splitlines()]
    client = [sys.executable, HERE / "forward_everything.py", shim.build / "tests/lib/recorder"]
    outcome = shim.run(*client, options=options, input=table, env=FORWARD)
    assert (outcome.status, outcome.stdout) == (0, f"{len(names)} routines\n"), outcome.stderr[
        -999:
    ]
    assert "no cuBLAS call" not in outcome.stderr
    if "--log" in options:
        assert (
            re.findall(r"^\[\d+:1\] #\d+ (\w+)\(.* = ", outcome.stderr, re.MULTILINE) == names * 2
        )


def test_the_log_shows_what_real_lt_descriptors_hold(shim):
    client = [sys.executable, HERE / "lt_matmul.py", installation(shim).library("cublasLt")]
    outcome = shim.run(*client, options=[*ARGS, "--log", "--filter", "LtMatmul"], env=FORWARD)
    assert (outcome.status, outcome.stdout) == (0, execute(client).stdout)
    [line] = [line for line in outcome.stderr.splitlines() if line.startswith("[")]
    for expected in [
        "computeDesc={m=8 n=4 k=16 transa=CUBLAS_OP_T transb=CUBLAS_OP_N ",
        "computeType=CUBLAS_COMPUTE_32F scaleType=CUDA_R_32F epilogue=CUBLASLT_EPILOGUE_RELU}",
        "alpha=1.5,",
        "Adesc={CUDA_R_16F 16x8 ld=32}",
        "Bdesc={CUDA_R_16F 16x4 ld=16}",
        "Ddesc={CUDA_R_32F 8x4 ld=8}",
    ]:
        assert expected in line
