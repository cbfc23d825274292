"""A process under `cublas-shim run` that makes calls for the tests.

Options are read once in a process, so each back end and set of options has a worker of its own.
"""

import ctypes
import json
import os
import pickle
import subprocess
import sys
import traceback
from pathlib import Path

from harness.binding import Binding, Reply
from harness.memory import CpuMemory, GpuMemory
from harness.product import QUICK_START, Product, clean_environment
from harness.routines import load_routines


class GrowingFile:
    def __init__(self, path: Path):
        self.path, self.seen = path, 0

    def news(self) -> str:
        if not self.path.exists() or self.path.stat().st_size == self.seen:
            return ""
        with self.path.open("rb") as file:
            file.seek(self.seen)
            added = file.read()
        self.seen += len(added)
        return added.decode(errors="replace")


class Worker:
    """`worker.call("cublasSscal_v2", n=4, alpha=2, x=x, incx=1)["x"]`: see harness.binding.

    The caller's arrays are never changed; the reply holds copies. A back end other than `host`
    and `cublas` is a fake that --library names, and works on the CPU.
    """

    def __init__(self, product: Product, backend: str, options=(), env=None):
        self.routines = load_routines(product.build)
        self.findings = []  # all so far
        self._findings = GrowingFile(product.scratch / "findings.jsonl")
        self._stderr = GrowingFile(product.scratch / "stderr.txt")
        self.scratch, self.backend = product.scratch, backend
        chosen = "host" if backend == "host" else "cublas"
        flags = ["--backend", chosen, "--findings", self._findings.path, *options]
        program = [sys.executable, "-m", "harness.worker", product.build, product.library, backend]
        with self._stderr.path.open("ab") as stderr:
            self._process = subprocess.Popen(
                [product.command, "run", *flags, "--", *program],
                env=clean_environment(**QUICK_START | (env or {})),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    def call(self, routine: str, /, **arguments) -> Reply:
        return self.perform(Binding.call, routine, arguments)

    def perform(self, function, *arguments) -> Reply:
        """Has the worker run `function(binding, *arguments)`, from a module that it can import."""
        try:
            pickle.dump((function, arguments), self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            status = self._process.wait()
            reply = f"the worker ended with status {status}"
        if not isinstance(reply, Reply):
            self.close()
            raise AssertionError(f"{(*arguments, function)[0]}: {reply}\n{self._stderr.news()}")
        reply.findings = [json.loads(line) for line in self._findings.news().splitlines()]
        reply.stderr = self._stderr.news()
        self.findings += reply.findings
        return reply

    def succeed(self, routine: str, /, **arguments) -> Reply:
        """A correct call, which must succeed and draw no error."""
        reply = self.call(routine, **arguments)
        has_status = self.routines[routine].returns == "status"
        status = (reply if has_status else self.call("cublasGetError")).returned
        assert status == 0, f"{routine} gave status {status}\n{reply.stderr}"
        assert [each for each in reply.findings if each["severity"] == "error"] == []
        return reply

    def close(self):
        if self.alive:
            self._process.communicate(timeout=600)


def serve(build: str, library_path: str, backend: str):
    # cuBLAS prints some refusals on standard output, so the replies need a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    library = ctypes.CDLL(library_path)
    memory = GpuMemory() if backend == "cublas" else CpuMemory(library)
    binding = Binding(library, load_routines(Path(build)), memory)
    while sys.stdin.buffer.peek(1):
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
            reply = function(binding, *arguments)
        except Exception:
            reply = traceback.format_exc()
        pickle.dump(reply, replies)
        replies.flush()
    binding.call("cublasDestroy_v2", {})


if __name__ == "__main__":
    serve(*sys.argv[1:])
