"""Calls to record. Usage, under `cublas-shim run`: python -m replaying.workload BUILD BACKEND SET

every: each routine that computes or transfers, in two scenes and in both pointer modes.
sample: one routine of each family, and some products of cuBLASLt.
lt: all the products of cuBLASLt.
"""

import ctypes
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from differential.cases import POISON, Case, cases
from harness.binding import Binding
from harness.layouts import NO_OPERANDS
from harness.memory import CpuMemory, GpuMemory, Host, Inside
from harness.routines import DTYPES, Routine, Type, load_routines
from replaying import lt_products


def with_signed_bytes(routine: Routine) -> Routine:
    """The cases have no unsigned type, and any bytes will do."""
    unsigned = 8
    params = (
        replace(each, type=Type.I8) if each.type == unsigned else each for each in routine.params
    )
    return replace(routine, params=tuple(params))


def working_routines(routines: dict[str, Routine], backend: str) -> list[Routine]:
    idle = NO_OPERANDS - {"rotg", "rotmg"} | {"lt_matmul", "lt_transform"}
    return [
        with_signed_bytes(each)
        for each in routines.values()
        if each.family not in idle and (each.on_cpu or backend == "cublas")
    ]


def with_device_scalars(case: Case) -> dict:
    given = case.arguments(POISON)
    for param in case.routine.params:
        if param.kind == "scalar":
            given[param.name] = given[param.name].array.astype(DTYPES[case.type_of(param)])
    return given


class Workload:
    def __init__(self, build: Path, backend: str):
        library = ctypes.CDLL(build / "lib/libcublas_shim.so")
        memory = CpuMemory(library) if backend == "host" else GpuMemory()
        self.binding = Binding(library, load_routines(build), memory)
        self.routines = working_routines(self.binding.routines, backend)
        self.is_on_gpu, self.xt_handle = backend == "cublas", None

    def make(self, case: Case):
        given = case.arguments(POISON)
        if case.routine.api == "xt":
            if self.xt_handle is None:
                self.xt_handle = self.binding.call("cublasXtCreate", {})["handle"]
                first = {"nbDevices": 1, "deviceId": Host(np.zeros(1, np.int32))}
                self.binding.call("cublasXtDeviceSelect", first | {"handle": self.xt_handle})
            inside = {name: each for name, each in given.items() if isinstance(each, Inside)}
            given |= {name: Host(each.array[each.index :]) for name, each in inside.items()}
            given["handle"] = self.xt_handle
        self.binding.call(case.routine.name, given)

    def make_with_device_scalars(self, case: Case):
        scalars = [param for param in case.routine.params if param.kind == "scalar"]
        if case.routine.api != "v2" or not scalars or scalars[0].passing == "array":
            return
        self.binding.call("cublasSetPointerMode_v2", {"mode": 1})
        self.binding.call(case.routine.name, with_device_scalars(case))
        self.binding.call("cublasSetPointerMode_v2", {"mode": 0})

    def every(self):
        for routine in self.routines:
            general, *others = (case for case in cases(routine) if case.scene != "large")
            other = others[zlib.crc32(routine.name.encode()) % len(others)]
            self.make(general)
            # A capture leaves out what a zero alpha leaves unused, but real kernels read it.
            if other.scene == "alpha is 0" and self.is_on_gpu:
                continue
            # With a k of 0, cublasXtDsyrkx gives other numbers from run to run.
            if routine.api == "xt" and other.scene == "empty" and self.is_on_gpu:
                continue
            self.make(other)
            self.make_with_device_scalars(general if routine.name.endswith("_64") else other)

    def sample(self):
        for turn, family in enumerate(dict.fromkeys(each.family for each in self.routines)):
            spellings = [
                each for each in self.routines if each.family == family and each.is_plain_on_cpu
            ]
            if spellings:
                self.make(next(cases(spellings[turn % len(spellings)])))
        for name in ("cublasGemmEx", "cublasDgemmBatched", "cublasSgemmGroupedBatched"):
            self.make_with_device_scalars(case := next(cases(self.binding.routines[name])))
            self.make(case)
        lt_products.make(self.binding, lt_products.OF_FLOATS)

    def lt(self):
        lt_products.make(self.binding, lt_products.OF_FLOATS + lt_products.OTHERS)


if __name__ == "__main__":
    getattr(Workload(Path(sys.argv[1]), sys.argv[2]), sys.argv[3])()
