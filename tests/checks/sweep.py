"""Runs under the shim: tries one kind of mistake on every operand of every routine.

Prints, as JSON, the routines that it tried and the calls that drew the wrong findings.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

import numpy as np
from harness.binding import Binding
from harness.layouts import FACTORISATIONS, NO_OPERANDS, TRANSFERS, Form, Problem
from harness.memory import CpuMemory, GpuMemory, Host
from harness.routines import DTYPES, Param, load_routines
from harness.worker import GrowingFile

# No two forms share a size, so that their messages differ.
PLAIN = Form(5, 4, 3, 3)
FORMS = [PLAIN, Form(7, 6, 2, 4, *"TTURU", incx=-3, incy=2, other_types=True)]
PAGEABLE_MEMORY_ACCESS = 88


class Sweep:
    def __init__(self, build: Path, backend: str):
        library = ctypes.CDLL(str(build / "lib/libcublas_shim.so"))
        self.on_gpu = backend == "cublas"
        self.memory = GpuMemory() if self.on_gpu else CpuMemory(library)
        self.binding = Binding(library, load_routines(build), self.memory)
        self.findings = GrowingFile(Path(os.environ["CUBLAS_SHIM_FINDINGS"]))
        self.failures, self.tried = [], set()
        self.held = []  # what the next call's operands have allocated
        self.status = 0  # of the last call
        reaches = ctypes.c_int()
        if self.on_gpu:
            self.memory.driver.cuDeviceGetAttribute(
                ctypes.byref(reaches), PAGEABLE_MEMORY_ACCESS, 0
            )
        self.reaches_host = reaches.value != 0

    def problems(self, api: str):
        for routine in self.binding.routines.values():
            if routine.api == api and routine.family not in NO_OPERANDS:
                yield from (Problem(routine, form) for form in FORMS)

    def upload(self, array: np.ndarray) -> int:
        self.held.append((self.memory.upload(array), array.copy()))
        return self.held[-1][0]

    def other_arguments(self, problem: Problem) -> dict:
        given = problem.plain_arguments()
        for param in problem.routine.params:
            if param.kind == "scalar" and param.passing != "returned":
                ones = np.ones(5, DTYPES[problem.type_of(param)])
                given[param.name] = 1 if param.width == "element" else Host(ones)
        return given

    def place(self, problem: Problem, param: Param, data: np.ndarray, put=None, put_last=None):
        """The address of an operand. `put` places it, and `put_last` the last entry of a batch."""
        if param.kind == "operand_array":
            entries = [
                self.upload(contents(problem, param)) for _ in range(problem.form.batches - 1)
            ]
            data = np.array([*entries, (put_last or self.upload)(data)], np.uint64)
        return (put or self.upload)(data)

    def call(self, problem: Problem, changed: Param | None = None, data=None, **how) -> list[dict]:
        given = self.other_arguments(problem)
        # The changed one comes last, so that nothing takes the place of memory that it frees.
        for param in sorted(problem.operands, key=lambda each: each == changed):
            own = data if param == changed and data is not None else contents(problem, param)
            given[param.name] = self.place(problem, param, own, **(how if param == changed else {}))
        reply = self.binding.call(problem.routine.name, given)
        has_status = problem.routine.returns == "status"
        self.status = (reply if has_status else self.binding.call("cublasGetError", {})).returned
        while self.held:
            self.memory.take_back(*self.held.pop())
        return [json.loads(line) for line in self.findings.news().splitlines()]

    def expect(self, problem: Problem, findings: list[dict], rule="", argument="", words=""):
        self.tried.add(problem.routine.name)
        found = {(each["rule"], each["argument"]) for each in findings}
        messages = " ".join(each["message"] for each in findings)
        if found != ({(rule, argument)} if rule else set()) or words not in messages:
            wanted = f"{rule} {argument} {words}".strip() or "nothing"
            self.failures.append(
                f"{problem.routine.name} {problem.form}: wanted {wanted}, got {found} {messages}"
            )

    def freed(self, data: np.ndarray) -> int:
        address = self.memory.upload(data)
        self.memory.take_back(address, data.copy())
        return address

    def faults(self, problem: Problem, param: Param, is_entry: bool):
        """Each way to misplace an operand, with the rule that it breaks, if any."""
        yield "operand-out-of-bounds", lambda data: self.upload(data[:-1])
        if problem.form != PLAIN:
            return
        optional = param.name in ("P", "devIpiv", "devInfoArray")
        yield "" if optional else "null-operand", lambda _: 0
        yield "dangling-operand", self.freed
        anywhere = problem.routine.api == "xt"
        if problem.family in TRANSFERS:
            anywhere = problem.is_on_host(param)
        elif not anywhere and (contents(problem, param).itemsize > 1 or is_entry):
            yield "misaligned-operand", lambda data: self.upload(np.append(data, data[:1])) + 1
        if anywhere or not self.reaches_host:
            rule = "transfer-direction" if problem.family in TRANSFERS else "host-operand"
            yield "" if anywhere else rule, on_host

    def operands(self, problem: Problem):
        self.expect(problem, self.call(problem))
        for param in problem.operands:
            for rule, put in self.faults(problem, param, is_entry=False):
                self.expect(problem, self.call(problem, param, put=put), rule, param.name)

    def entries(self, problem: Problem):
        for param in problem.operands:
            if param.kind != "operand_array":
                continue
            for rule, put in self.faults(problem, param, is_entry=True):
                # Any later allocation could take a freed entry's place on a GPU.
                if not (self.on_gpu and rule == "dangling-operand"):
                    findings = self.call(problem, param, put_last=put)
                    self.expect(problem, findings, rule, param.name, f"{param.name}[")

    def values(self, problem: Problem):
        if problem.family in TRANSFERS | FACTORISATIONS or problem.routine.api == "xt":
            return
        if any(contents(problem, param).dtype.kind not in "fc" for param in problem.operands):
            return
        findings = self.call(problem)
        if self.status != 0:
            return  # this back end lacks it
        self.expect(problem, findings)
        for param in problem.operands:
            data = contents(problem, param)
            elements = problem.elements(param)
            position = [each for each in elements if len(set(each)) == len(each)][-1]
            last_batch = len(data) - 1 - max(elements.values())
            data[last_batch + elements[position]] = (
                complex(1, np.nan) if data.dtype.kind == "c" else np.nan
            )
            findings = self.call(problem, param, data)
            if problem.only_writes(param):
                self.expect(problem, findings)
                continue
            words = ("at row {}, column {}" if position[1:] else "at element {}").format(*position)
            if "batchCount" in problem.names:
                words += f" of batch {problem.form.batches - 1}"
            self.expect(problem, findings, "non-finite-input", param.name, words + " ")


def on_host(data: np.ndarray, kept=[]) -> int:  # noqa: B006 (the memory must outlive the call)
    kept.append(data)
    return data.ctypes.data


def contents(problem: Problem, param: Param) -> np.ndarray:
    """Exactly as long as it must be. The elements in use are 1, and the others NaN."""
    used = np.array(list(problem.elements(param).values()))
    if "strideA" in problem.names:
        used = np.add.outer(np.arange(problem.form.batches) * problem.form.stride, used)
    dtype = np.dtype(DTYPES.get(problem.type_of(param), np.uint8))
    data = np.full(used.max() + 1, np.nan if dtype.kind in "fc" else 1, dtype)
    data[used] = 1
    return data


def main(kind: str, api: str, build: str, backend: str):
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # cuBLAS prints some refusals on standard output
    sweep = Sweep(Path(build), backend)
    for problem in sweep.problems(api):
        getattr(sweep, kind)(problem)
    with report:
        json.dump({"tried": sorted(sweep.tried), "failures": sweep.failures}, report)


if __name__ == "__main__":
    main(*sys.argv[1:])
