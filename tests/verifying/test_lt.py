"""cublasLtMatmul, on the faulty cuBLAS, whose descriptors are arrays of attributes."""

import numpy as np
import pytest
from harness.memory import Host
from harness.operands import decode
from harness.routines import Compute, Type
from verifying.tools import Fault, final_tally, normal

M, N, K, BATCHES = 5, 6, 7, 2
COMPUTE, TRANSA, FILL, EPILOGUE, BIAS, BIAS_TYPE = 0, 3, 6, 7, 8, 26
RELU, ADD_BIAS = 2, 4


def layout(element: Type, rows: int, cols: int, by_rows: bool) -> Host:
    ld = cols if by_rows else rows
    return Host(np.array([element, by_rows, rows, cols, ld, BATCHES, rows * cols, 0, 0], np.int64))


def matmul(faulty, element=Type.F32, by_rows=False, attributes=None) -> dict:
    """D = 2 A' B + 3 C"""
    descriptor = np.zeros(40, np.int64)
    usual = {COMPUTE: Compute.F32, TRANSA: 1, FILL: 2, EPILOGUE: 1, BIAS_TYPE: -1}
    for attribute, value in (usual | (attributes or {})).items():
        descriptor[attribute] = value
    handle = int(faulty.worker.call("cublasCreate_v2")["handle"])
    given = {"lightHandle": handle, "computeDesc": Host(descriptor), "algo": None, "stream": None}
    given |= {"workspace": None, "workspaceSizeInBytes": 0}
    given |= {"alpha": np.float32(2), "beta": np.float32(3)}
    for name, shape in {"A": (K, M), "B": (K, N), "C": (M, N), "D": (M, N)}.items():
        given[name] = normal(BATCHES * shape[0] * shape[1], element=element, seed=ord(name))
        given[name + "desc"] = layout(element, *shape, by_rows)
    return given


def with_bias(faulty, element: Type, **others) -> dict:
    """A descriptor holds the bias's address, so it needs memory that outlives a call."""
    bias = normal(M, element=element)
    address = faulty.worker.call("cublasAlloc", n=M, elemSize=bias.itemsize)["devicePtr"]
    sizes = {"n": M, "elemSize": bias.itemsize, "incx": 1, "incy": 1}
    faulty.worker.succeed("cublasSetVector", **sizes, x=Host(bias), devicePtr=int(address))
    return matmul(faulty, element, attributes={EPILOGUE: ADD_BIAS, BIAS: address}, **others)


@pytest.mark.parametrize(("element", "by_rows"), [(Type.F32, True), (Type.BF16, False)])
def test_a_product_with_a_bias(faulty, element, by_rows):
    given = with_bias(faulty, element, by_rows=by_rows)
    reply = faulty.call(Fault.NONE, "cublasLtMatmul", given)
    assert reply.findings == []
    order = "C" if by_rows else "F"
    a, b, c, d = (
        decode(reply[name])[: rows * cols].reshape(rows, cols, order=order)
        for name, rows, cols in (("A", K, M), ("B", K, N), ("C", M, N), ("D", M, N))
    )
    bias = decode(normal(M, element=element))[:, None]
    np.testing.assert_allclose(d, 2 * a.T @ b + 3 * c + bias, rtol=0.01)

    for fault, detail in ((Fault.DROPPED_BIAS, 0), (Fault.WRONG_ELEMENT, "D")):
        (finding,) = faulty.findings(fault, "cublasLtMatmul", given, detail)
        assert (finding["rule"], finding["argument"]) == ("wrong-result", "D")
    assert "at row 0, column 0 of batch 1 " in finding["message"]


def test_a_descriptor_that_asks_for_tf32(faulty):
    (finding,) = faulty.findings(
        Fault.TF32_INPUTS, "cublasLtMatmul", matmul(faulty, attributes={COMPUTE: 77})
    )
    assert (finding["rule"], finding["argument"]) == ("reduced-precision", "computeDesc")


def test_other_forms_are_named(faulty):
    for attributes in ({EPILOGUE: RELU}, {FILL: 0}):
        given = matmul(faulty, attributes=attributes)
        assert faulty.findings(Fault.WRONG_ELEMENT, "cublasLtMatmul", given, "D") == []
    given = matmul(faulty)
    given["Adesc"].array[0] = 28  # FP8
    assert faulty.findings(Fault.WRONG_ELEMENT, "cublasLtMatmul", given, "D") == []
    assert final_tally(faulty.worker)[1] == {
        ("cublasLtMatmul", "its epilogue, layout or scaling is not supported"): 2,
        ("cublasLtMatmul", "its types are not supported"): 1,
    }
