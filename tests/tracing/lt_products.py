"""Asks real cuBLASLt for two products with no handle, which needs no GPU: `lt_products.py LIBRARY`.

They use the same descriptors, which change between the two.
"""

import sys
from ctypes import CDLL, byref, c_float, c_int, c_int64, c_size_t, c_void_p, sizeof

from harness.memory import succeed

F32, F16, BF16, E4M3, COMPUTE_32F = 0, 2, 14, 28, 68
TRANSA, EPILOGUE, BIAS, A_SCALE = 3, 7, 8, 17  # of a product
TYPE, ORDER, BATCHES, STRIDE = 0, 1, 5, 6  # of a layout

lt = CDLL(sys.argv[1])


def layout(data_type, *rows_cols_ld):
    made = c_void_p()
    succeed(lt.cublasLtMatrixLayoutCreate(byref(made), data_type, *map(c_int64, rows_cols_ld)))
    return made


def change(descriptor, attribute, value):
    kind = "MatmulDesc" if descriptor is product else "MatrixLayout"
    setter = lt[f"cublasLt{kind}SetAttribute"]
    succeed(setter(descriptor, attribute, byref(value), c_size_t(sizeof(value))))


def multiply(algorithm):
    inputs = [byref(c_float(1.5)), c_void_p(0xA000), a, c_void_p(0xB000), b, byref(c_float(-2))]
    outputs = [c_void_p(0xC000), c, c_void_p(0xD000), d]
    lt.cublasLtMatmul(None, product, *inputs, *outputs, algorithm, None, c_size_t(0), None)


product = c_void_p()
succeed(lt.cublasLtMatmulDescCreate(byref(product), COMPUTE_32F, F32))
a, b = layout(F16, 16, 8, 32), layout(F16, 16, 4, 16)
c, d = layout(BF16, 8, 4, 8), layout(BF16, 8, 4, 24)
change(product, TRANSA, c_int(1))
multiply(None)

change(product, EPILOGUE, c_int(4))
change(product, BIAS, c_void_p(0xE000))
change(product, A_SCALE, c_void_p(0xF000))
change(a, TYPE, c_int(E4M3))
change(b, ORDER, c_int(1))
change(d, BATCHES, c_int(3))
change(d, STRIDE, c_int64(96))
multiply(bytes(range(64)))
