"""Describes a product to real cuBLASLt, which needs no GPU, and asks for it with no handle."""

import sys
from ctypes import CDLL, byref, c_float, c_int, c_int64, c_void_p

F32, F16, COMPUTE_32F, TRANSA, EPILOGUE, OP_T, RELU = 0, 2, 68, 3, 7, 1, 2

lt = CDLL(sys.argv[1])


def layout(data_type, *rows_cols_ld):
    made = c_void_p()
    assert lt.cublasLtMatrixLayoutCreate(byref(made), data_type, *map(c_int64, rows_cols_ld)) == 0
    return made


product = c_void_p()
assert lt.cublasLtMatmulDescCreate(byref(product), COMPUTE_32F, F32) == 0
for name, value in [(TRANSA, OP_T), (EPILOGUE, RELU)]:
    assert lt.cublasLtMatmulDescSetAttribute(product, name, byref(c_int(value)), c_int64(4)) == 0
inputs = [None, layout(F16, 16, 8, 32), None, layout(F16, 16, 4, 16)]
outputs = [None, layout(F32, 8, 4, 8)] * 2
alpha, beta = byref(c_float(1.5)), byref(c_float(0))
print(
    lt.cublasLtMatmul(None, product, alpha, *inputs, beta, *outputs, None, None, c_int64(0), None)
)
