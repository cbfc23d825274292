"""The compilers and the CUDA Toolkit that this machine has."""

import shutil
from pathlib import Path

import pytest

from harness.product import execute


def compiler(name: str) -> str:
    """Skips the test if it is not installed."""
    return shutil.which(name) or pytest.skip(f"no {name}")


def toolkit() -> Path:
    """Skips the test if it is not installed."""
    root = Path("/usr/local/cuda")
    if not (root / "include/cublas_v2.h").exists():
        pytest.skip("no CUDA Toolkit")
    return root


def can_use_gpu(program: Path) -> bool:
    """Without the toolkit, shim_add_client_program links a program to the CPU stand-in."""
    return "libcublas_shim_cudart.so" not in execute(["readelf", "-d", program]).stdout


def client_for(backend: str, program: Path) -> Path:
    """Skips the test if the program cannot run on this back end."""
    if backend == "cublas" and not can_use_gpu(program):
        pytest.skip("built without the CUDA Toolkit")
    return program
