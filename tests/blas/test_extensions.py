"""What cuBLAS adds to BLAS, which the reference programs do not try, against NumPy."""

import itertools

import numpy as np
import pytest
from harness.memory import Host
from harness.operands import PRECISIONS, decode, elements, encode, operated, whole_numbers
from harness.routines import Type
from numpy.testing import assert_allclose, assert_array_equal

N, K, LD = 5, 3, 8

every_precision = pytest.mark.parametrize("letter", PRECISIONS)
complex_precisions = pytest.mark.parametrize("letter", "CZ")


def triangle(uplo: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of its elements, column by column."""
    columns, rows = (np.tril_indices if uplo == "U" else np.triu_indices)(N)
    return rows, columns


@pytest.mark.parametrize("name", ["Ssyrkx", "Dsyrkx", "Csyrkx", "Zsyrkx", "Cherkx", "Zherkx"])
def test_a_triangle_of_a_product(cublas, rng, name):
    hermitian = "her" in name
    alpha = 2 - 1j if name[0] in "CZ" else 2
    for uplo, trans in itertools.product("LU", "NC" if hermitian else "NT"):
        a, b, c = (whole_numbers(rng, PRECISIONS[name[0]], LD, N) for _ in range(3))
        given = {"n": N, "k": K, "A": a, "B": b, "C": c, "lda": LD, "ldb": LD, "ldc": LD}
        reply = cublas.succeed(
            f"cublas{name}", uplo=uplo, trans=trans, alpha=alpha, beta=3, **given
        )
        right = operated(b, trans, N, K).T
        whole = (
            alpha * operated(a, trans, N, K) @ (right.conj() if hermitian else right) + 3 * c[:N]
        )
        if hermitian:
            np.fill_diagonal(whole, whole.diagonal().real)
        c[triangle(uplo)] = whole[triangle(uplo)]
        assert_array_equal(reply["C"], c)


@every_precision
def test_dgmm(cublas, rng, letter):
    for side, incx in itertools.product("LR", [1, -2]):
        a, c = (whole_numbers(rng, PRECISIONS[letter], LD, N) for _ in range(2))
        x = whole_numbers(rng, PRECISIONS[letter], 2 * N)
        given = {"m": K, "n": N, "A": a, "lda": LD, "x": x, "incx": incx, "C": c, "ldc": LD}
        reply = cublas.succeed(f"cublas{letter}dgmm", mode=side, **given)
        diagonal = np.diag(elements(x, K if side == "L" else N, incx))
        c[:K] = diagonal @ a[:K] if side == "L" else a[:K] @ diagonal
        assert_array_equal(reply["C"], c)


@every_precision
@pytest.mark.parametrize("uplo", "LU")
def test_packing_and_unpacking(cublas, rng, letter, uplo):
    a, other = (whole_numbers(rng, PRECISIONS[letter], LD, N) for _ in range(2))
    given = {"uplo": uplo, "n": N, "lda": LD}
    room = np.zeros(N * (N + 1) // 2, a.dtype)
    packed = cublas.succeed(f"cublas{letter}trttp", A=a, AP=room, **given)["AP"]
    assert_array_equal(packed, a[triangle(uplo)])
    reply = cublas.succeed(f"cublas{letter}tpttr", AP=packed, A=other, **given)
    other[triangle(uplo)] = packed
    assert_array_equal(reply["A"], other)


@complex_precisions
@pytest.mark.parametrize("uplo", "LU")
def test_complex_symmetric_matrices(cublas, rng, letter, uplo):
    a = whole_numbers(rng, PRECISIONS[letter], N, N)
    a = np.asfortranarray(a + a.T)
    x, y = (whole_numbers(rng, PRECISIONS[letter], N) for _ in range(2))
    given = {"uplo": uplo, "n": N, "alpha": 1j, "A": a, "lda": N, "x": x[::-1].copy(), "incx": -1}
    reply = cublas.succeed(f"cublas{letter}symv_v2", beta=2, y=y, incy=1, **given)
    assert_array_equal(reply["y"], 1j * a @ x + 2 * y)

    used = triangle(uplo)
    reply = cublas.succeed(f"cublas{letter}syr_v2", **given)
    assert_array_equal(reply["A"][used], (a + 1j * np.outer(x, x))[used])
    reply = cublas.succeed(f"cublas{letter}syr2_v2", y=y, incy=1, **given)
    assert_array_equal(reply["A"][used], (a + 1j * (np.outer(x, y) + np.outer(y, x)))[used])


@complex_precisions
def test_a_complex_rotation_clears_what_it_was_made_for(cublas, letter):
    made = cublas.succeed(f"cublas{letter}rotg_v2", a=3 + 4j, b=-12j, c=0, s=0)
    assert_allclose(abs(made["a"]), 13, rtol=1e-6)
    x, y = (encode([value], PRECISIONS[letter]) for value in (3 + 4j, -12j))
    given = {"n": 1, "x": x, "incx": 1, "y": y, "incy": 1, "c": made["c"], "s": made["s"]}
    reply = cublas.succeed(f"cublas{letter}rot_v2", **given)
    assert_allclose([*reply["x"], *reply["y"]], [made["a"], 0], atol=1e-5)


@every_precision
def test_trmm_leaves_b_alone(cublas, rng, letter):
    a, b, c = (whole_numbers(rng, PRECISIONS[letter], rows, N) for rows in (N, N, LD))
    given = {"side": "L", "uplo": "U", "trans": "N", "diag": "N", "m": N, "n": N, "alpha": 2}
    given |= {"A": a, "lda": N, "B": b, "ldb": N, "C": c, "ldc": LD}
    reply = cublas.succeed(f"cublas{letter}trmm_v2", **given)
    c[:N] = 2 * np.triu(a) @ b
    assert_array_equal(reply["C"], c)
    assert_array_equal(reply["B"], b)


@pytest.mark.parametrize("element", [Type.F16, Type.BF16])
def test_narrow_vectors_are_worked_on_in_float(cublas, element):
    x, y = encode([300, 400], element), encode([1, 2], element)
    given = {"n": 2, "x": x, "xType": element, "incx": 1}
    # The squares are beyond a half.
    result = {"result": Host(encode([0], element)), "resultType": element, "executionType": 0}
    assert decode(cublas.succeed("cublasNrm2Ex", **given, **result)["result"]) == 500

    given |= {"y": y, "yType": element, "incy": -1}
    reply = cublas.succeed("cublasDotEx", **given, **result)
    assert decode(reply["result"]) == 1000
    scalar = {"alpha": np.float32(0.25), "alphaType": Type.F32, "executiontype": Type.F32}
    assert list(decode(cublas.succeed("cublasAxpyEx", **given, **scalar)["y"])) == [101, 77]


def test_rotg_does_not_overflow(cublas):
    reply = cublas.succeed("cublasDrotg_v2", a=3e200, b=4e200, c=0, s=0)
    assert_allclose([reply[name] for name in "abcs"], [5e200, 1 / 0.6, 0.6, 0.8])


def test_rotmg_with_no_weight_on_x(cublas):
    reply = cublas.succeed("cublasDrotmg_v2", d1=0, d2=1, x1=1, y1=1, param=Host(np.full(5, 9.0)))
    assert list(reply["param"]) == [1, 0, 9, 9, 1]
