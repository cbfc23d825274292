"""The size of an error in each type, and its place in each kind of storage."""

import copy

import numpy as np
import pytest
from capturing.recordings import capturing
from differential.cases import ORDINARY, Case
from diffing.reports import contents, operand
from harness import trace_format as tf
from harness.layouts import Form
from harness.routines import Type

E4M3 = 28


@pytest.mark.parametrize(
    ("element", "storage", "a", "b", "absolute", "ulps"),
    [
        (Type.F16, np.float16, 1, 1 + 3 * 2**-10, 3 * 2**-10, 3),
        (Type.F16, np.float16, -(2**-24), 2**-23, 3 * 2**-24, 3),
        (Type.BF16, np.uint16, 0x3F80, 0x3F7E, 2**-7, 2),
        (E4M3, np.uint8, 0x38, 0x3A, 0.25, 2),
        (Type.F64, np.float64, -1, -1 - 2**-52, 2**-52, 1),
        (Type.C64, np.complex128, 1 + 1j, complex(1 + 3 * 2**-52, 1 + 2**-50), 5 * 2**-52, 4),
        (Type.I8, np.int8, -128, 127, 255, 255),
        (Type.I64, np.int64, 2**62, 2**62 + 1, 1, 1),
    ],
)
def test_an_error_in_each_type(routines, diff, element, storage, a, b, absolute, ulps):
    def copied(value) -> tf.Trace:
        values = np.zeros(1000, storage)
        values[777] = value
        trace, types = tf.Trace(), {"xType": element, "yType": element}
        arguments = {"n": 1000, "x": 1 << 20, "incx": 1, "y": 2 << 20, "incy": 1, **types}
        trace.add(
            routines["cublasCopyEx"], arguments, contents=[contents("y", True, values, element)]
        )
        return trace

    found = operand(diff(copied(a), copied(b))["first_difference"], "output", "y")["elements"]
    assert (found["count"], found["different"], found["ulps"]["element"]) == (1000, 1, 777)
    assert (found["absolute"]["error"], found["ulps"]["error"]) == (absolute, ulps)


def test_a_place_in_each_kind_of_storage(shim, diff):
    form = Form(7, 6, 2, 3, uplo="U", diag="U")
    names = ["Ssymv_v2", "Sgbmv_v2", "Stpmv_v2", "Stbmv_v2", "SgemmStridedBatched", "SgemmBatched"]
    with capturing(shim, "host", "--capture", "--filter", "S*") as recorded:
        worker = recorded.worker
        cases = [Case(worker.routines["cublas" + name], form, "general", {}, 1) for name in names]
        for case in cases:
            worker.succeed(case.routine.name, **case.arguments(ORDINARY))
    for at, case in enumerate(cases):
        changed = copy.deepcopy(recorded.trace)
        matrix = changed.calls[at].contents[0]
        values = np.frombuffer(matrix.elements.data, np.float32).copy()
        values[-3] += 1
        matrix.elements = tf.Blob.of(values.tobytes())
        first = diff(recorded.path, changed)["first_difference"]
        peak = operand(first, "input", case.operands[0].name)["elements"]["absolute"]
        offsets = case.elements(case.operands[0])
        assert (peak["row"], peak["column"]) == sorted(offsets, key=offsets.get)[-3], case
        assert peak["batch"] == (2 if "batchCount" in case.names else 0), case
