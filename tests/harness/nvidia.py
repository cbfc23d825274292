"""NVIDIA's own cuBLAS installations, for tests that need no GPU."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.product import Product


@dataclass
class Installation:
    include: Path
    lib: Path

    @property
    def version(self) -> tuple[int, int]:
        header = (self.include / "cublas_api.h").read_text()
        major, minor = re.findall(r"define CUBLAS_VER_M(?:AJ|IN)OR (\d+)", header)
        return int(major), int(minor)

    def library(self, part: str = "cublas") -> Path:
        return self.lib / f"lib{part}.so.{self.version[0]}"


def installation(shim: Product) -> Installation:
    """The toolkit's, unless TEST_CUBLAS_ROOT names a folder with another's include/ and lib/."""
    if root := os.environ.get("TEST_CUBLAS_ROOT"):
        return Installation(Path(root, "include"), Path(root, "lib"))
    folders = (shim.build / "tests/nvidia_folders.txt").read_text().splitlines()
    if not folders:
        pytest.skip("built without the CUDA Toolkit")
    return Installation(*map(Path, folders))
