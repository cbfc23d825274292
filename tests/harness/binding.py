"""Calling any routine in this process, through ctypes, by the names of its arguments.

| Given                   | Passed as                                                    |
|-------------------------|--------------------------------------------------------------|
| an array, or `Inside`   | device memory; one array given twice is one allocation       |
| `Host(array)`           | host memory                                                  |
| a list of arrays        | a device array of device pointers                            |
| a number, for a scalar  | the routine's type; give a NumPy scalar where it has none    |
| a letter, for a flag    | the enum, or the letter itself to a legacy routine           |
| None, or an int         | NULL, or that address                                        |
| nothing                 | the default handle, or room for a result or an output        |
"""

import ctypes
from dataclasses import dataclass, field

import numpy as np

from harness.memory import Host, Inside
from harness.routines import DTYPES, Param, Routine, Type


class Complex32(ctypes.Structure):
    _fields_ = [("real", ctypes.c_float), ("imag", ctypes.c_float)]


class Complex64(ctypes.Structure):
    _fields_ = [("real", ctypes.c_double), ("imag", ctypes.c_double)]


BY_VALUE = {
    Type.F32: ctypes.c_float,
    Type.F64: ctypes.c_double,
    Type.C32: Complex32,
    Type.C64: Complex64,
    Type.I32: ctypes.c_int32,
}
INTEGERS = {"int32": ctypes.c_int32, "int64": ctypes.c_int64, "character": ctypes.c_int8}
RETURNS = {"status": ctypes.c_int, "nothing": None, "text": ctypes.c_char_p}
UNWRITTEN = -77  # what an output holds before the call


@dataclass
class Reply:
    """`reply["y"]` is an argument as the call left it."""

    returned: object  # for most routines, the status
    arguments: dict
    findings: list[dict] = field(default_factory=list)
    stderr: str = ""

    def __getitem__(self, name: str):
        return self.arguments[name]


class Invocation:
    """One call, and the memory that it needs."""

    def __init__(self, memory):
        self.memory = memory
        self.uploaded = {}  # by the array's identity
        self.cells = {}  # host scalars and outputs, by name

    def run(self, library: ctypes.CDLL, routine: Routine, given: dict) -> Reply:
        passed = [param for param in routine.params if param.passing != "returned"]
        if unknown := given.keys() - {param.name for param in passed}:
            raise TypeError(f"{routine.name} has no argument {sorted(unknown)}")
        function = library[routine.name]
        function.restype = RETURNS.get(routine.returns, ctypes.c_int64)
        if routine.returns == "result":
            function.restype = BY_VALUE[routine.params[-1].type]

        returned = function(*[self.convert(param, given) for param in passed])

        for address, array in self.uploaded.values():
            self.memory.take_back(address, array)
        after = {k: v.array if isinstance(v, Host | Inside) else v for k, v in given.items()}
        after |= {name: cell[0] for name, cell in self.cells.items()}
        if isinstance(returned, ctypes.Structure):
            returned = complex(returned.real, returned.imag)
        if routine.returns == "result":
            after["result"] = returned
        return Reply(returned, after)

    def convert(self, param: Param, given: dict):
        if param.name not in given and param.passing == "output":
            return self.cell(param, UNWRITTEN, np.int32 if param.width == "int32" else np.int64)
        value = given.get("result", UNWRITTEN) if param.name == "result" else given[param.name]
        if param.width == "element":
            return BY_VALUE[param.type].from_buffer_copy(np.array(value, DTYPES[param.type]))
        if param.kind == "scalar" and np.isscalar(value):
            return self.cell(param, value, DTYPES.get(param.type) or value.dtype)
        if param.width == "pointer" or param.passing != "direct":
            return ctypes.c_void_p(self.address(value))
        if isinstance(value, str):
            value = ord(value) if param.width == "character" else param.letters.index(value)
        return INTEGERS[param.width](value)

    def cell(self, param: Param, value, dtype) -> ctypes.c_void_p:
        self.cells[param.name] = np.array([value], dtype)
        return ctypes.c_void_p(self.cells[param.name].ctypes.data)

    def address(self, value) -> int | None:
        if isinstance(value, Host):
            return value.array.ctypes.data
        if isinstance(value, Inside):
            return self.address(value.array) + value.index * value.array.itemsize
        if isinstance(value, list):
            return self.address(np.array([self.address(each) for each in value], np.uint64))
        if not isinstance(value, np.ndarray):
            return None if value is None else int(value)
        assert value.flags.f_contiguous, "cuBLAS is column-major"
        if id(value) not in self.uploaded:
            self.uploaded[id(value)] = self.memory.upload(value), value
        return self.uploaded[id(value)][0]


class Binding:
    def __init__(self, library: ctypes.CDLL, routines: dict[str, Routine], memory):
        self.library, self.routines, self.memory = library, routines, memory
        created = self.call("cublasCreate_v2", {})
        assert created.returned == 0, f"cublasCreate returned {created.returned}"
        self.handle = created["handle"]

    def call(self, name: str, arguments: dict) -> Reply:
        routine = self.routines[name]
        if any(p.name == "handle" and p.passing == "direct" for p in routine.params):
            arguments = {"handle": self.handle} | arguments
        return Invocation(self.memory).run(self.library, routine, arguments)
