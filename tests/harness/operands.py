"""Operands for tests, and the independent view of them that NumPy gives."""

import numpy as np

from harness.routines import DTYPES, Type

PRECISIONS = {"S": Type.F32, "D": Type.F64, "C": Type.C32, "Z": Type.C64}


def encode(values, element: Type) -> np.ndarray:
    """Rounds numbers to an element type, to nearest and ties to even."""
    if element != Type.BF16:
        return np.asfortranarray(values).astype(DTYPES[element])
    bits = np.asfortranarray(values, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16).astype(np.uint16)


def decode(array: np.ndarray) -> np.ndarray:
    """The elements as doubles, or as complex doubles."""
    if array.dtype == DTYPES[Type.BF16]:
        array = (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.result_type(array.dtype, np.float64))


def whole_numbers(rng: np.random.Generator, element: Type, *shape: int) -> np.ndarray:
    """Small enough that sums of products are exact in any order, so results can be held equal."""
    values = rng.integers(-4, 5, shape)
    if element in (Type.C32, Type.C64):
        values = values + 1j * rng.integers(-4, 5, shape)
    return encode(values, element)


def elements(vector: np.ndarray, n: int, increment: int) -> np.ndarray:
    """A view of the n elements that BLAS sees, in its order."""
    used = vector[:: abs(increment)][:n]
    return used if increment > 0 else used[::-1]


def operated(matrix: np.ndarray, trans: str, rows: int, cols: int) -> np.ndarray:
    """op(matrix), which is rows x cols, without its padding."""
    if trans == "N":
        return decode(matrix[:rows, :cols])
    transposed = decode(matrix[:cols, :rows]).T
    return transposed.conj() if trans == "C" else transposed
