"""The built product, and running programs through it."""

import ctypes
import functools
import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness.sanitizers import with_sanitizer

SOURCE_DIR = Path(__file__).resolve().parents[2]

# The driver creates contexts one at a time, which takes most of the suite's time on a GPU. One with
# a single work queue is created sooner, and serves any test whose streams need not overlap.
QUICK_START = {"CUDA_DEVICE_MAX_CONNECTIONS": 1}


@functools.cache
def has_gpu() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    started = driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0
    return started and count.value > 0


def clean_environment(**extra) -> dict[str, str]:
    """This process's environment, without what the shim would read."""
    read = "CUBLAS_SHIM_", "PYTEST_CURRENT_TEST"
    kept = {k: v for k, v in os.environ.items() if not k.startswith(read)}
    given = {"PYTHONPATH": SOURCE_DIR / "tests"} | extra
    return with_sanitizer(kept | {k: str(v) for k, v in given.items()})


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    findings: list[dict] = field(default_factory=list)
    # The line that ends a clean `run`, which `stderr` then lacks.
    clean_summary: str = field(default="", compare=False)


CLEAN_SUMMARY = re.compile(r"^cublas-shim: no errors or warnings.*\n(?!  )", re.MULTILINE)


def execute(command, env=None, timeout=600, **arguments) -> Outcome:
    """Runs a command. `env` adds to a clean environment."""
    done = subprocess.run(
        [str(word) for word in command],
        env=clean_environment(**(env or {})),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **arguments,
    )
    summary = "".join(CLEAN_SUMMARY.findall(done.stderr))
    return Outcome(done.returncode, done.stdout, CLEAN_SUMMARY.sub("", done.stderr), [], summary)


@dataclass
class Product:
    build: Path
    scratch: Path

    @property
    def command(self) -> Path:
        return self.build / "bin/cublas-shim"

    @property
    def library(self) -> Path:
        return self.build / "lib/libcublas_shim.so"

    @property
    def replacement_dir(self) -> Path:
        return self.build / "lib/cublas-shim"

    def program(self, name: str, needs_toolkit: bool = False) -> Path:
        """A program that a CMakeLists.txt under tests/ builds."""
        path = self.build / "tests/bin" / name
        if needs_toolkit and not path.exists():
            pytest.skip("built without the CUDA Toolkit")
        assert path.exists(), f"{path} was not built"
        return path

    def subcommand(self, *words, **arguments) -> Outcome:
        return execute([self.command, *words], **arguments)

    def subcommands(self) -> list[str]:
        return re.findall(r"^  (\w+) ", self.subcommand("--help").stdout, re.MULTILINE)

    def options_of(self, subcommand: str) -> list[str]:
        names = re.findall(r"^  (-\S+)", self.subcommand(subcommand, "--help").stdout, re.MULTILINE)
        return [each for name in names for each in name.split(",") if each not in ("-h", "--help")]

    def run(self, *command, options=(), backend="cublas", **arguments) -> Outcome:
        """`cublas-shim run`, with the findings read back."""
        findings = self.scratch / "findings.jsonl"
        flags = ["--backend", backend, "--findings", findings, *options]
        outcome = self.subcommand("run", *flags, "--", *command, **arguments)
        if findings.exists():
            outcome.findings = [json.loads(line) for line in findings.read_text().splitlines()]
        return outcome
