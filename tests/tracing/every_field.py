"""Runs under the shim: `every_field.py LIBRARY BACKEND`. It prints the addresses that it used."""

import json
import os
import sys
import threading
from ctypes import CDLL, byref, c_float, c_int, c_size_t, c_void_p

import numpy as np
from harness.memory import CpuMemory, GpuMemory, succeed

OP_T, TF32_MATH, DEVICE_MODE, PER_THREAD_STREAM = 1, 3, 1, 2

blas = CDLL(sys.argv[1])
memory = CpuMemory(blas) if sys.argv[2] == "host" else GpuMemory()
a, b, c, workspace = (c_void_p(memory.upload(np.full(1024, 2, np.float32))) for _ in range(4))
handle, result = c_void_p(), c_float()
succeed(blas.cublasCreate_v2(byref(handle)))

succeed(blas.cublasSdot_v2(handle, 5, a, 1, b, 2, byref(result)))
assert blas.cublasSgemv_v2(handle, 0, 8, 2, byref(result), a, 7, b, 1, byref(result), c, 1) != 0
assert blas.cublasSscal_v2(handle, 1025, byref(result), a, 1) != 0
blas.cublasSscal(3, c_float(0.25), c, 2)

succeed(blas.cublasSetStream_v2(handle, c_void_p(PER_THREAD_STREAM)))
succeed(blas.cublasSetMathMode(handle, TF32_MATH))
succeed(blas.cublasSetAtomicsMode(handle, 1))
succeed(blas.cublasSetWorkspace_v2(handle, workspace, c_size_t(4096)))
succeed(blas.cublasSetSmCountTarget(handle, 8))
alpha, beta = byref(c_float(1.5)), byref(c_float(-2))
succeed(blas.cublasSgemm_v2(handle, OP_T, 0, 2, 3, 4, alpha, a, 5, b, 6, beta, c, 7))
succeed(blas.cublasSetPointerMode_v2(handle, DEVICE_MODE))
succeed(blas.cublasSnrm2_v2(handle, 4, a, 1, c))

other = threading.Thread(target=blas.cublasGetMathMode, args=(handle, byref(c_int())))
other.start()
other.join()
succeed(blas.cublasDestroy_v2(handle))
addresses = {"handle": handle.value, "A": a.value, "B": b.value, "C": c.value}
print(json.dumps(addresses | {"pid": os.getpid()}))
