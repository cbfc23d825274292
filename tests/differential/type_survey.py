"""Runs under the shim: tries the combinations of types on each `Ex` routine.

Prints those that succeed, in the form of tests/data/types.tsv.
"""

import ctypes
import itertools
import os
import sys
from pathlib import Path

import numpy as np
from harness.binding import Binding, Invocation
from harness.layouts import Form, Problem
from harness.memory import CpuMemory, GpuMemory, Host
from harness.routines import Compute, Routine, Type, load_routines
from harness.typed_forms import type_arguments

COMPLEX_HALF, COMPLEX_BFLOAT = 6, 15
TYPES = sorted({*Type, COMPLEX_HALF, COMPLEX_BFLOAT} - {Type.I64})


def combinations(names: list[str]):
    choices = [list(Compute) if name == "computeType" else TYPES for name in names]
    if names == ["Atype", "Ctype"]:  # these ignore Ctype, where the CPU back end wants it right
        return itertools.product(TYPES, [Type.C32])
    if len(names) > 4:  # rotmg's four inputs go together, or else there are millions
        return ((t, t, t, t, *rest) for t, *rest in itertools.product(TYPES, repeat=3))
    return itertools.product(*choices)


def accepted(binding: Binding, routine: Routine):
    """The operands are zeros, which every type can read."""
    problem = Problem(routine, Form(4, 4, 4, 2, transa="T", ld=16))
    given = problem.plain_arguments() | {"handle": binding.handle}
    for param in routine.params:
        if param.kind == "scalar":
            given[param.name] = Host(np.ones(128, np.uint8))
        elif param in problem.operands:
            zeros = [np.zeros(1024, np.complex128) for _ in range(2)]
            given[param.name] = zeros if param.kind == "operand_array" else zeros[0]

    # Converted once, since there are many thousands of calls.
    invocation = Invocation(binding.memory)
    passed = {param.name: invocation.convert(param, given) for param in routine.params}
    function, names = binding.library[routine.name], type_arguments(routine)
    for types in combinations(names):
        passed.update(zip(names, types, strict=True))
        if function(*passed.values()) == 0:
            yield types


def main(build: str, backend: str):
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # cuBLAS prints some refusals on standard output
    library = ctypes.CDLL(f"{build}/lib/libcublas_shim.so")
    memory = GpuMemory() if backend == "cublas" else CpuMemory(library)
    binding = Binding(library, load_routines(Path(build)), memory)
    with report:
        print("routine\ttypes", file=report)
        for name, routine in binding.routines.items():
            if routine.api == "v2" and "Ex" in name and routine.on_cpu and "_64" not in name:
                for types in accepted(binding, routine):
                    print(name, " ".join(str(int(each)) for each in types), sep="\t", file=report)


if __name__ == "__main__":
    main(*sys.argv[1:])
