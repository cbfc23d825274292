"""gemv, gemm and geam, in every precision and spelling, against NumPy."""

import itertools

import numpy as np
import pytest
from harness.memory import Host
from harness.operands import PRECISIONS, decode, elements, encode, operated, whole_numbers
from harness.routines import DTYPES, Compute, Type
from numpy.testing import assert_array_equal

M, N, K, LD, COLS, BATCHES = 5, 4, 3, 8, 6, 3
STRIDE = LD * COLS
SIZES = {"m": M, "n": N, "lda": LD, "ldb": LD, "ldc": LD}
TRANSPOSES = list(itertools.product("NTC", repeat=2))

every_precision = pytest.mark.parametrize("letter", PRECISIONS)


def scalars(letter):
    return {"alpha": 2 - 1j, "beta": 1 + 3j} if letter in "CZ" else {"alpha": 2, "beta": -3}


def matrices(rng, element, *batches):
    return {name: whole_numbers(rng, element, LD, COLS, *batches) for name in "ABC"}


def product(A, B, C, alpha, beta, transa="N", transb="N", m=M, n=N, k=K, **_):
    """All of C after a gemm, padding included."""
    after = decode(C)
    after[:m, :n] *= beta
    after[:m, :n] += alpha * operated(A, transa, m, k) @ operated(B, transb, k, n)
    return after


def gemm_arguments(letter, transa="N", transb="T"):
    return SIZES | scalars(letter) | {"k": K, "transa": transa, "transb": transb}


def pointer_arrays(stacks):
    return {
        f"{name}array": [stack[..., i].copy("F") for i in range(BATCHES)]
        for name, stack in stacks.items()
    }


def batch(stacks, index):
    return {name: stack[..., index] for name, stack in stacks.items()}


@every_precision
def test_gemv(cublas, rng, letter, suffix):
    alpha, beta = scalars(letter).values()
    for trans, (incx, incy) in itertools.product("NTC", [(1, 1), (2, -3), (-1, 2)]):
        a = whole_numbers(rng, PRECISIONS[letter], LD, N)
        x, y = (whole_numbers(rng, PRECISIONS[letter], 3 * M) for _ in range(2))
        given = {"m": M, "n": N, "A": a, "lda": LD, "x": x, "incx": incx, "y": y, "incy": incy}
        reply = cublas.succeed(
            f"cublas{letter}gemv{suffix}", trans=trans, **given, **scalars(letter)
        )
        rows, cols = (M, N) if trans == "N" else (N, M)
        used = elements(y, rows, incy)
        used[:] = alpha * operated(a, trans, rows, cols) @ elements(x, cols, incx) + beta * used
        assert_array_equal(reply["y"], y)


@pytest.mark.parametrize(
    ("prefix", "inputs", "output"),
    [("D", Type.F64, Type.F64), ("HSH", Type.F16, Type.F16), ("TSS", Type.BF16, Type.F32)],
)
def test_strided_gemv(cublas, rng, prefix, inputs, output):
    a, x = whole_numbers(rng, inputs, LD, N, BATCHES), whole_numbers(rng, inputs, LD, BATCHES)
    y = whole_numbers(rng, output, LD, BATCHES)
    reply = cublas.succeed(
        f"cublas{prefix}gemvStridedBatched",
        **{"trans": "N", "m": M, "n": N, "alpha": 2, "beta": -1, "batchCount": BATCHES},
        **{"A": a, "lda": LD, "strideA": LD * N},
        **{"x": x, "incx": 1, "stridex": LD, "y": y, "incy": 1, "stridey": LD},
    )
    y[:M] = 2 * np.einsum("ijb,jb->ib", decode(a[:M]), decode(x[:N])) - y[:M]
    assert_array_equal(reply["y"], y)


@every_precision
def test_gemm(cublas, rng, letter, suffix):
    for transposes in TRANSPOSES:
        given = gemm_arguments(letter, *transposes) | matrices(rng, PRECISIONS[letter])
        reply = cublas.succeed(f"cublas{letter}gemm{suffix}", **given)
        assert_array_equal(reply["C"], product(**given))


def test_dgemm_is_accurate_at_size(cublas, rng):
    n = 200
    given = {name: np.asfortranarray(rng.standard_normal((n, n))) for name in "ABC"}
    given |= dict.fromkeys(["m", "n", "k", "lda", "ldb", "ldc"], n) | scalars("D")
    reply = cublas.succeed("cublasDgemm_v2", transa="N", transb="N", **given)
    np.testing.assert_allclose(reply["C"], product(**given), rtol=0, atol=1e-11)


@pytest.mark.parametrize("letter", [*PRECISIONS, "H"])
@pytest.mark.parametrize("wide", ["", "_64"])
def test_batched_gemm(cublas, rng, letter, wide):
    stacks = matrices(rng, PRECISIONS.get(letter, Type.F16), BATCHES)
    given = gemm_arguments(letter) | {"batchCount": BATCHES}
    strides = {"strideA": STRIDE, "strideB": STRIDE, "strideC": STRIDE}
    strided = cublas.succeed(
        f"cublas{letter}gemmStridedBatched{wide}", **given, **stacks, **strides
    )
    listed = cublas.succeed(f"cublas{letter}gemmBatched{wide}", **given, **pointer_arrays(stacks))
    for i in range(BATCHES):
        expected = product(**given, **batch(stacks, i))
        assert_array_equal(strided["C"][..., i], expected)
        assert_array_equal(listed["Carray"][i], expected)


def test_grouped_gemm(cublas, rng):
    stacks = matrices(rng, Type.F32, BATCHES)
    groups = [
        gemm_arguments("S") | {"transa": 0, "transb": 0},
        gemm_arguments("S") | {"transa": 0, "transb": 0, "m": 2, "k": 5, "alpha": -1},
    ]
    arrays = {
        f"{name}_array": Host(
            np.array([each[name] for each in groups], "f4" if name in scalars("S") else "i4")
        )
        for name in groups[0]
    }
    reply = cublas.succeed(
        "cublasSgemmGroupedBatched",
        group_count=2,
        group_size=Host(np.array([2, 1], "i4")),
        **arrays,
        **pointer_arrays(stacks),
    )
    for i, group in enumerate([groups[0], groups[0], groups[1]]):
        expected = product(**group | {"transa": "N", "transb": "N"}, **batch(stacks, i))
        assert_array_equal(reply["Carray"][i], expected)


def test_hgemm(cublas, rng):
    given = gemm_arguments("H") | matrices(rng, Type.F16)
    assert_array_equal(cublas.succeed("cublasHgemm", **given)["C"], product(**given))


@pytest.mark.parametrize(
    ("inputs", "output", "compute", "scale"),
    [
        (Type.F16, Type.F16, Compute.F16, Type.F16),
        (Type.F16, Type.F16, Compute.F32, Type.F32),
        (Type.F16, Type.F32, Compute.F32, Type.F32),
        (Type.F16, Type.F32, Type.F32, Type.F32),
        (Type.BF16, Type.BF16, Compute.F32, Type.F32),
        (Type.BF16, Type.F32, Compute.F32, Type.F32),
        (Type.I8, Type.I32, Compute.I32, Type.I32),
        (Type.I8, Type.F32, Compute.F32, Type.F32),
        (Type.F32, Type.F32, Compute.F32, Type.F32),
        (Type.F64, Type.F64, Compute.F64, Type.F64),
        (Type.C32, Type.C32, Compute.F32, Type.C32),
        (Type.C64, Type.C64, Compute.F64, Type.C64),
    ],
)
def test_gemm_ex(cublas, rng, inputs, output, compute, scale):
    # On a GPU, 8-bit products need this transpose, multiples of 4, and scalars of 0 or 1.
    stacks = matrices(rng, inputs, BATCHES) | {"C": matrices(rng, output, BATCHES)["C"]}
    alpha, beta = (1, 1) if inputs == Type.I8 else (2, -3)
    given = SIZES | {"transa": "T", "transb": "N", "m": 4, "k": 8, "algo": -1}
    given |= {"Atype": inputs, "Btype": inputs, "Ctype": output, "computeType": compute}
    given |= {"alpha": DTYPES[scale](alpha), "beta": DTYPES[scale](beta)}
    batching = {"strideA": STRIDE, "strideB": STRIDE, "strideC": STRIDE, "batchCount": BATCHES}

    single = cublas.succeed("cublasGemmEx", **given, **batch(stacks, 0))
    strided = cublas.succeed("cublasGemmStridedBatchedEx", **given, **stacks, **batching)

    expected = [encode(product(**given, **batch(stacks, i)), output) for i in range(BATCHES)]
    assert_array_equal(decode(single["C"]), decode(expected[0]))
    assert_array_equal(decode(strided["C"]), decode(np.stack(expected, axis=-1)))


@every_precision
@pytest.mark.parametrize("wide", ["", "_64"])
def test_geam(cublas, rng, letter, wide):
    alpha, beta = scalars(letter).values()
    for transa, transb in TRANSPOSES:
        given = SIZES | scalars(letter) | matrices(rng, PRECISIONS[letter])
        reply = cublas.succeed(f"cublas{letter}geam{wide}", transa=transa, transb=transb, **given)
        a, b = operated(given["A"], transa, M, N), operated(given["B"], transb, M, N)
        given["C"][:M, :N] = alpha * a + beta * b
        assert_array_equal(reply["C"], given["C"])


@pytest.mark.parametrize("null, other", [("alpha", "B"), ("beta", "A")])
def test_geam_takes_a_null_scalar_as_zero(cublas, rng, null, other):
    """cuSOLVER's SVD does this."""
    given = SIZES | {"alpha": 2.0, "beta": 2.0, null: None} | matrices(rng, PRECISIONS["S"])
    reply = cublas.succeed("cublasSgeam", transa=0, transb=0, **given)
    assert_array_equal(reply["C"][:M, :N], 2 * given[other][:M, :N])
