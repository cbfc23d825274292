"""Level 1, in every precision and spelling, against NumPy."""

import numpy as np
import pytest
from harness.operands import PRECISIONS, decode, elements, whole_numbers
from numpy.testing import assert_array_equal

N = 37
INCREMENTS = [(1, 1), (2, 3), (-2, 1), (3, -1), (-1, -2)]
REAL_RESULT = {"S": "S", "D": "D", "C": "Sc", "Z": "Dz"}

pytestmark = pytest.mark.parametrize("letter", PRECISIONS)


def vector(rng, letter):
    return whole_numbers(rng, PRECISIONS[letter], 3 * N)


def factor(letter):
    return 2 - 3j if letter in "CZ" else -3


def pairs(rng, letter):
    """The arguments of a routine of two vectors, and the elements that they select."""
    for incx, incy in INCREMENTS:
        x, y = vector(rng, letter), vector(rng, letter)
        arguments = {"n": N, "x": x, "incx": incx, "y": y, "incy": incy}
        yield arguments, elements(x, N, incx), elements(y, N, incy)


def assert_vectors(reply, arguments):
    assert_array_equal(reply["x"], arguments["x"])
    assert_array_equal(reply["y"], arguments["y"])


def test_axpy(cublas, rng, letter, suffix):
    for arguments, x, y in pairs(rng, letter):
        reply = cublas.succeed(f"cublas{letter}axpy{suffix}", alpha=factor(letter), **arguments)
        y += factor(letter) * x
        assert_vectors(reply, arguments)


def test_copy(cublas, rng, letter, suffix):
    for arguments, x, y in pairs(rng, letter):
        reply = cublas.succeed(f"cublas{letter}copy{suffix}", **arguments)
        y[:] = x
        assert_vectors(reply, arguments)


def test_swap(cublas, rng, letter, suffix):
    for arguments, x, y in pairs(rng, letter):
        reply = cublas.succeed(f"cublas{letter}swap{suffix}", **arguments)
        x[:], y[:] = y.copy(), x.copy()
        assert_vectors(reply, arguments)


def test_dot(cublas, rng, letter, suffix):
    forms = {"dotu": np.dot, "dotc": np.vdot} if letter in "CZ" else {"dot": np.dot}
    for name, product in forms.items():
        for arguments, x, y in pairs(rng, letter):
            reply = cublas.succeed(f"cublas{letter}{name}{suffix}", **arguments)
            assert reply["result"] == product(decode(x), decode(y))


def test_scal(cublas, rng, letter, suffix):
    by_real = {"C": "Cs", "Z": "Zd"}.get(letter, letter)
    for prefix, alpha in [(letter, factor(letter)), (by_real, 5)]:
        x = vector(rng, letter)
        reply = cublas.succeed(f"cublas{prefix}scal{suffix}", n=N, alpha=alpha, x=x, incx=2)
        elements(x, N, 2)[:] *= alpha
        assert_array_equal(reply["x"], x)


@pytest.mark.parametrize("incx", [1, 3])
def test_reductions(cublas, rng, letter, suffix, incx):
    x = vector(rng, letter)
    used = decode(elements(x, N, incx))
    sizes = abs(used.real) + abs(used.imag)

    def result(name):
        return cublas.succeed(f"cublas{name}{suffix}", n=N, x=x, incx=incx)["result"]

    norm = pytest.approx(np.linalg.norm(used), rel=8 * float(np.finfo(x.dtype).eps), abs=0)
    assert result(f"{REAL_RESULT[letter]}nrm2") == norm
    assert result(f"{REAL_RESULT[letter]}asum") == sizes.sum()
    assert result(f"I{letter.lower()}amax") == sizes.argmax() + 1
    assert result(f"I{letter.lower()}amin") == sizes.argmin() + 1
