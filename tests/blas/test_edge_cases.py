"""What cuBLAS 13.1.0 was recorded to do on an H100 with odd increments, NaN and empty sizes.

Each case lists a routine's arguments in order, after the handle. x, y and z are device memory that
holds 1 2 3 4, 10 20 30 40 and 5 6 7 8, unless the case says otherwise.
"""

from math import inf, nan

import numpy as np
import pytest
from harness.memory import Host
from harness.routines import Status
from numpy.testing import assert_allclose

OK, INVALID, MAPPING = Status.SUCCESS, Status.INVALID_VALUE, Status.MAPPING_ERROR
NANS = [nan] * 4
X, Y, Z, HOST, OTHER_HOST = "x", "y", "z", "host", "other host"

# routine, arguments, memory that differs, the argument to look at, what it then holds
RESULTS = [
    ("Sscal_v2", (4, 2, X, 0), {}, "x", [1, 2, 3, 4]),
    ("Sscal_v2", (4, 2, X, -1), {}, "x", [1, 2, 3, 4]),
    ("Sscal_v2", (-1, 2, X, 1), {}, "x", [1, 2, 3, 4]),
    ("Sscal_v2", (4, 0, X, 1), {X: [nan, inf, 3, 4]}, "x", [nan, nan, 0, 0]),
    ("Saxpy_v2", (4, 0, X, 1, Y, 1), {X: [nan, inf, 3, 4]}, "y", [10, 20, 30, 40]),
    ("Saxpy_v2", (4, 1, X, -1, Y, 1), {}, "y", [14, 23, 32, 41]),
    ("Saxpy_v2", (4, 1, X, 0, Y, 1), {}, "y", [11, 21, 31, 41]),
    ("Saxpy_v2", (4, 1, X, 1, X, 1), {}, "y", [2, 4, 6, 8]),
    ("Scopy_v2", (4, X, 0, Y, 1), {}, "y", [1, 1, 1, 1]),
    ("Scopy_v2", (4, X, 1, Y, -1), {}, "y", [4, 3, 2, 1]),
    ("Sswap_v2", (4, X, -1, Y, 1), {}, "y", [4, 3, 2, 1]),
    ("Sdot_v2", (0, X, 1, Y, 1), {}, "result", 0),
    ("Sdot_v2", (-1, X, 1, Y, 1), {}, "result", 0),
    ("Sdot_v2", (4, X, -1, Y, 1), {}, "result", 200),
    ("Sdot_v2", (4, X, 0, Y, 1), {}, "result", 100),
    ("Snrm2_v2", (4, X, 0), {}, "result", 0),
    ("Snrm2_v2", (4, X, -1), {}, "result", 0),
    ("Sasum_v2", (4, X, -1), {}, "result", 0),
    ("Snrm2_v2", (4, X, 1), {X: [3e30, 4e30, 0, 0]}, "result", 5e30),
    ("Isamax_v2", (4, X, 1), {}, "result", 4),
    ("Isamax_v2", (0, X, 1), {}, "result", 0),
    ("Isamax_v2", (4, X, -1), {}, "result", 0),
    ("Isamax_v2", (4, X, 1), {X: [1, nan, 9, 9]}, "result", 3),
    ("Sgemm_v2", (0, 0, 2, 2, 2, 1, X, 2, Y, 2, 0, Z, 2), {Z: NANS}, "C", [70, 100, 150, 220]),
    ("Sgemm_v2", (0, 0, 2, 2, 2, 0, X, 2, Y, 2, 2, Z, 2), {X: NANS}, "C", [10, 12, 14, 16]),
    ("Sgemm_v2", (0, 0, 2, 2, 0, 1, None, 2, None, 1, 2, Z, 2), {}, "C", [10, 12, 14, 16]),
    ("Sgemm_v2", (0, 0, 2, 2, 2, 0, None, 2, None, 2, 2, Z, 2), {}, "C", [10, 12, 14, 16]),
    ("Sgemv_v2", (0, 2, 0, 1, X, 2, Y, 1, 2, Z, 1), {}, "y", [5, 6, 7, 8]),
    ("Sgeam", (0, 0, 2, 2, 1, X, 2, 0, None, 2, Z, 2), {}, "C", [1, 2, 3, 4]),
    ("Sgeam", (0, 0, 2, 2, 2, Z, 2, 1, Y, 2, Z, 2), {}, "C", [20, 32, 44, 56]),
]

STATUSES = [
    ("Sgemm_v2", (0, 0, 0, 2, 2, 1, None, 1, None, 2, 2, None, 1), OK),
    ("Sgeam", (1, 0, 2, 2, 1, Z, 2, 0, Y, 2, Z, 2), INVALID),
    ("Sgemm_v2", (0, 0, 2, 2, 2, None, X, 2, Y, 2, 0, Z, 2), INVALID),
    ("Sgemm_v2", (0, 0, 2, 2, 2, 1, X, 2, Y, 2, None, Z, 2), INVALID),
    ("SetVector", (-1, 4, HOST, 1, X, 1), MAPPING),
    ("SetVector", (0, 4, None, 1, None, 1), OK),
    ("SetVector", (2, 0, HOST, 1, X, 1), INVALID),
    ("SetVector", (2, 4, HOST, 0, X, 1), INVALID),
    ("SetVector", (2, 4, HOST, 1, X, -1), INVALID),
    ("SetVector", (2, 3, HOST, 2, X, 1), OK),
    ("SetVector", (2, 4, None, 1, X, 1), MAPPING),
    ("SetVector", (2, 4, HOST, 1, None, 1), MAPPING),
    ("SetVector", (2, 4, Y, 1, X, 1), OK),
    ("SetVector", (2, 4, X, 1, HOST, 1), MAPPING),
    ("GetVector", (2, 4, HOST, 1, X, 1), MAPPING),
    ("GetVector", (2, 4, X, 1, Y, 1), OK),
    ("SetVector", (2, 4, HOST, 1, OTHER_HOST, 1), MAPPING),
    ("SetMatrix", (-1, 2, 4, HOST, 2, X, 2), INVALID),
    ("SetMatrix", (0, 2, 4, HOST, 0, X, 0), INVALID),
    ("SetMatrix", (2, 2, 4, HOST, 1, X, 2), MAPPING),
    ("SetMatrix", (2, 2, 4, HOST, 2, X, 1), MAPPING),
    ("SetMatrix", (2, 1, 4, HOST, 1, X, 1), MAPPING),
    ("SetMatrix", (2, 2, 0, HOST, 2, X, 2), INVALID),
    ("GetMatrix", (2, 2, 4, X, 1, HOST, 2), MAPPING),
    ("SetMatrix", (2, 2, 4, HOST, 2, X, 0), INVALID),
    ("SetPointerMode_v2", (2,), INVALID),
    ("SetAtomicsMode", (2,), INVALID),
]

STARTING = {X: [1, 2, 3, 4], Y: [10, 20, 30, 40], Z: [5, 6, 7, 8]}


def call(worker, routine, values, differing):
    memory = {name: np.array(start, "f4") for name, start in (STARTING | differing).items()}
    memory |= {name: Host(np.ones(16, "f4")) for name in (HOST, OTHER_HOST)}
    params = worker.routines["cublas" + routine].params
    names = [param.name for param in params if param.name not in ("handle", "result")]
    arguments = {name: memory.get(value, value) for name, value in zip(names, values, strict=True)}
    return worker.call("cublas" + routine, **arguments)


@pytest.mark.parametrize(("routine", "values", "differing", "output", "expected"), RESULTS)
def test_result(unchecked, routine, values, differing, output, expected):
    reply = call(unchecked, routine, values, differing)
    assert reply.returned == OK
    assert_allclose(reply[output], expected, rtol=1e-6)


@pytest.mark.parametrize(("routine", "values", "status"), STATUSES)
def test_status(unchecked, routine, values, status):
    reply = call(unchecked, routine, values, {})
    assert reply.returned == status
    if reply.arguments.get("C") is not None:
        assert list(reply["C"]) == STARTING[Z]


def test_destroying_null(unchecked):
    assert unchecked.call("cublasDestroy_v2", handle=None).returned == Status.NOT_INITIALIZED


def test_any_math_mode_is_taken(unchecked):
    modes = range(20, -1, -1)  # ends on the default
    assert {unchecked.call("cublasSetMathMode", mode=mode).returned for mode in modes} == {OK}


def test_gemm_ex_algorithms(unchecked):
    given = dict.fromkeys(["m", "n", "k", "lda", "ldb", "ldc"], 2)
    given |= dict.fromkeys(["transa", "transb", "Atype", "Btype", "Ctype"], 0)
    given |= {name: np.ones(4, "f4") for name in "ABC"}
    given |= {"alpha": np.float32(1), "beta": np.float32(0), "computeType": 68}
    for algo in [*range(-2, 26), *range(98, 118)]:
        expected = OK if -1 <= algo <= 23 or 99 <= algo <= 115 else INVALID
        assert unchecked.call("cublasGemmEx", algo=algo, **given).returned == expected, algo
