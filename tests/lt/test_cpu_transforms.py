"""cublasLtMatrixTransform against NumPy."""

import pytest
from harness.lt_storage import ORDERS, TILES
from harness.routines import Status
from lt.products import Transform

SIZES = {"m": 41, "n": 70}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("side", "AC")
@pytest.mark.parametrize("transa", "NT")
def test_into_and_out_of_each_order(cublas, order, side, transa):
    transform = Transform(a="i8", **SIZES, transa=transa, orders={side: order})
    if cublas.backend == "cublas" and side == "A" and order in ("COL4_4R2_8C", "COL32_2R_4R4"):
        assert transform.run(cublas).returned == Status.NOT_SUPPORTED
    else:
        transform.check(cublas)


def test_the_tiles_of_the_reference_are_those_that_nvidia_describes():
    for row, col in ((0, 0), (1, 0), (2, 5), (7, 31), (6, 12)):
        inner_tile = row % 2 * 8 + col // 4
        assert TILES["COL4_4R2_8C"][row, col] == inner_tile * 16 + row // 2 * 4 + col % 4
    assert [TILES["COL32_2R_4R4"][row, 3] // 32 for row in (1, 2, 8, 31)] == [1, 8, 2, 31]


@pytest.mark.parametrize(
    "case",
    [
        {"alpha": 2, "beta": -3, "transb": "T", "padding": 3, "batches": 2},
        {"a": "f64", "scale": "f64", "beta": 1, "orders": {"B": "ROW"}, "pointer_mode": "device"},
        {"a": "i32", "orders": {"A": "COL32"}, "batches": 2},
        {"a": "f16", "c": "f32", "beta": 1},
        {"a": "c32", "transa": "C", "alpha": 1j, "beta": 2},
    ],
)
def test_types_factors_and_batches(cublas, case):
    Transform(**SIZES | case).check(cublas)


@pytest.mark.parametrize(
    "case",
    [
        {"pointer_mode": "vectors", "beta": 1},
        {"pointer_mode": "alpha_vector", "a": "bf16"},
        {"by_pointers": True, "batches": 3},
        {"lds": {"A": 0}},
        {"a": "c16", "is_planar": True, "batches": 2},
        {"a": "f32", "c": "i8", "alpha": 100},
        {"a": "i32", "alpha": 0.3},
    ],
)
def test_further_forms_on_the_cpu(cpu, case):
    Transform(**SIZES | case).check(cpu)


def test_inputs_pass_through_the_scale_type(cpu):
    for scale, result in ("f32", 2**24), ("i32", 2**24 + 1):
        transform = Transform(a="i32", scale=scale)
        transform.operands["A"].values[:] = 2**24 + 1
        assert (transform.results(transform.check(cpu))["C"] == result).all()


def test_refusals(cpu):
    transform = Transform(**SIZES)
    transform.attributes["TRANSA"] = 1
    assert transform.run(cpu).returned == Status.INVALID_VALUE
    reply = Transform(a="c32", scale="f32").run(cpu)
    assert reply.returned == Status.NOT_SUPPORTED
    assert "cannot transform CUDA_C_32F with a SCALE_TYPE of CUDA_R_32F" in reply.stderr
    transform = Transform()
    transform.arguments["C"] = 4096
    assert transform.run(cpu).returned == Status.EXECUTION_FAILED
