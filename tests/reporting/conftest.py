from dataclasses import dataclass
from pathlib import Path

import pytest
from harness.compilers import client_for
from harness.product import Outcome, Product, execute


@dataclass
class Faulty:
    """Runs faulty.c, whose arguments name the mistakes to make."""

    shim: Product

    @property
    def program(self) -> Path:
        return self.shim.program("faulty_program")

    @property
    def plugin(self) -> Path:
        return self.shim.build / "tests/lib/libfaulty_plugin.so"

    def __call__(self, *steps, program=None, backend="host", env=None, **arguments) -> Outcome:
        program = client_for(backend, program or self.program)
        env = {"PLUGIN": self.plugin} | (env or {})
        return self.shim.run(program, *steps, backend=backend, env=env, **arguments)

    def preloaded(self, *steps, **options) -> Outcome:
        """With no `run`. `error_exitcode=9` sets CUBLAS_SHIM_ERROR_EXITCODE."""
        folder = self.shim.replacement_dir
        env = {
            "LD_PRELOAD": f"{self.shim.library}:{folder.parent / 'libcublas_shim_cudart.so'}",
            "LD_LIBRARY_PATH": f"{folder / 'host'}:{folder}",
            "CUBLAS_SHIM_BACKEND": "host",
        }
        env |= {f"CUBLAS_SHIM_{name.upper()}": value for name, value in options.items()}
        return execute([self.program, *steps], env=env)

    @staticmethod
    def line(mark: str, file: str = "faulty.c") -> int:
        lines = (Path(__file__).parent / file).read_text().splitlines()
        (number,) = [n for n, text in enumerate(lines, 1) if f"/* line: {mark} */" in text]
        return number


@pytest.fixture
def faulty(shim) -> Faulty:
    return Faulty(shim)
