"""Calls every routine with random bits, and prints what the recording library saw differently.

Usage: forward_everything.py RECORDER_FOLDER < the output of print_routines
"""

import ctypes
import json
import random
import sys


def pair_of(real):
    return type("Pair", (ctypes.Structure,), {"_fields_": [("real", real), ("imaginary", real)]})


def as_bits(simple):
    """ctypes leaves a subclass's value alone, where it would turn the class's into a number."""
    return type("Bits", (simple,), {})


TYPES = {
    "char": as_bits(ctypes.c_byte),
    "int32": as_bits(ctypes.c_int32),
    "int64": as_bits(ctypes.c_int64),
    "pointer": as_bits(ctypes.c_uint64),
    "f32": as_bits(ctypes.c_float),
    "f64": as_bits(ctypes.c_double),
    "c32": pair_of(ctypes.c_float),
    "c64": pair_of(ctypes.c_double),
    "void": None,
}


class Record(ctypes.Structure):
    _fields_ = [
        ("wanted_row", ctypes.c_int32),
        ("arrivals", ctypes.c_int32),
        ("errno_seen", ctypes.c_int32),
        ("errno_to_leave", ctypes.c_int32),
        ("result", ctypes.c_ubyte * 16),
        ("arguments", ctypes.c_ubyte * 16 * 24),
    ]


ZEROS = ctypes.create_string_buffer(1 << 20)


def make_argument(param, bits):
    """Random, except that what the shim may follow can be read."""
    kind = TYPES[param["type"]]
    if param["type"] == "pointer":
        return kind(ctypes.addressof(ZEROS) + 16 * bits.randrange(60_000))
    return kind(2) if param["name"] == "group_count" else kind.from_buffer_copy(bits.randbytes(16))


def differences(library, row, routine, bits):
    record = Record.in_dll(library, "record")
    function = library[routine["name"]]
    function.restype = TYPES[routine["result"]]
    function.argtypes = [TYPES[param["type"]] for param in routine["params"]]
    arguments = [make_argument(param, bits) for param in routine["params"]]
    record.wanted_row, record.arrivals, record.errno_to_leave = row, 0, 2000 + row
    record.result[:] = bits.randbytes(16)

    ctypes.set_errno(1000 + row)
    result = function(*arguments)
    record.wanted_row = -1
    if (record.errno_seen, ctypes.get_errno()) != (1000 + row, 2000 + row):
        yield "errno"
    if record.arrivals != 1:
        yield f"{record.arrivals} arrivals"
    if result is not None and not bytes(record.result).startswith(bytes(result)):
        yield "result"
    for at, argument in enumerate(arguments):
        if not bytes(record.arguments[at]).startswith(bytes(argument)):
            yield f"argument {at}"


def main():
    blas = ctypes.CDLL(f"{sys.argv[1]}/libcublas.so.13", use_errno=True)
    lt = ctypes.CDLL(f"{sys.argv[1]}/libcublasLt.so.13", use_errno=True)
    routines = [json.loads(line) for line in sys.stdin]
    bits = random.Random(1)
    # Twice, because a first call may open a shortcut for the second.
    for row, routine in [*enumerate(routines)] * 2:
        library = lt if routine["name"].startswith("cublasLt") else blas
        for difference in differences(library, row, routine, bits):
            print(routine["name"], difference)
    print(len(routines), "routines")


if __name__ == "__main__":
    main()
