"""CuPy's BLAS and linear algebra. Usage: python -m frameworks.cupy_workload [SCENARIO...]

Answers are checked on the host, because CuPy compiles a kernel for each new array expression.
"""

import cupy
import numpy as np
from cupy import asarray, cublas, linalg
from frameworks.scenarios import check_close, main

DTYPES = ("float32", "float64", "complex64", "complex128")


def level1(inputs):
    for dtype in DTYPES:
        x, y = inputs.normal(2, 300, dtype=dtype)
        magnitudes = abs(x.real) + abs(x.imag)
        yield check_close(cublas.iamax(asarray(x)).get(), magnitudes.argmax() + 1)
        yield check_close(cublas.iamin(asarray(x)).get(), magnitudes.argmin() + 1)
        yield check_close(cublas.asum(asarray(x)).get(), magnitudes.sum())
        yield check_close(cublas.nrm2(asarray(x)).get(), np.linalg.norm(x))
        yield check_close(cublas.dotc(asarray(x), asarray(y)).get(), np.vdot(x, y))
        on_host = np.zeros((), dtype)
        cublas.dotu(asarray(x), asarray(y), out=on_host)
        yield check_close(on_host, x @ y)
        for alpha in (2, asarray(np.array(2, dtype))):  # both pointer modes
            result = asarray(y)
            cublas.axpy(alpha, asarray(x), result)
            cublas.scal(alpha, result)
            yield check_close(result.get(), 2 * (2 * x + y))


def level2(inputs):
    for dtype in DTYPES:
        a = inputs.normal(40, 24, dtype=dtype)
        x, y = inputs.normal(24, dtype=dtype), inputs.normal(40, dtype=dtype)
        for in_order in (a, np.asfortranarray(a)):
            result = asarray(y)
            cublas.gemv("N", 2, asarray(in_order), asarray(x), 3, result)
            yield check_close(result.get(), 2 * a @ x + 3 * y)
            result = asarray(in_order)
            cublas.geru(2, asarray(y), asarray(x), result)
            yield check_close(result.get(), a + 2 * np.outer(y, x))
        if a.dtype.kind == "f":
            result = asarray(x)
            cublas.sbmv(2, 1, asarray(np.asfortranarray(a[:3])), asarray(x), 0, result)
            yield result.get()


def level3(inputs):
    for dtype in DTYPES:
        a, b = (np.asfortranarray(inputs.normal(40, 24, dtype=dtype)) for _ in range(2))
        x = inputs.normal(40, dtype=dtype)
        yield check_close(cublas.gemm("H", "N", asarray(a), asarray(b)).get(), a.conj().T @ b)
        yield check_close(cublas.geam("N", "N", 2, asarray(a), 3, asarray(b)).get(), 2 * a + 3 * b)
        yield check_close(cublas.dgmm("L", asarray(a), asarray(x)).get(), x[:, None] * a)
        yield check_close(np.triu(cublas.syrk("N", asarray(a)).get()), np.triu(a @ a.T))


def matmul(inputs):
    for dtype in DTYPES:
        for batch in ((), (6,)):
            a, b = (inputs.normal(*batch, *shape, dtype=dtype) for shape in ((40, 24), (24, 56)))
            yield check_close((asarray(a) @ asarray(b)).get(), a @ b)
    half = asarray(inputs.normal(64, 64, dtype="float16"))
    yield cupy.dot(half, half).get()


def factorise(inputs):
    for dtype in ("float32", "complex128"):
        for shape in ((160,), (12, 16)):
            a = inputs.positive_definite(*shape, dtype=dtype)
            b = inputs.normal(*shape, 5, dtype=dtype)
            yield check_close(a @ linalg.solve(asarray(a), asarray(b)).get(), b)
            yield check_close(linalg.inv(asarray(a)).get(), np.linalg.inv(a))
            yield check_close(linalg.cholesky(asarray(a)).get(), np.linalg.cholesky(a))
            q, r = linalg.qr(asarray(a))
            yield check_close(q.get() @ r.get(), a)
            yield check_close(linalg.svd(asarray(a))[1].get(), np.linalg.svd(a)[1])
            yield check_close(linalg.eigh(asarray(a))[0].get(), np.linalg.eigvalsh(a))


if __name__ == "__main__":
    main(level1, level2, level3, matmul, factorise)
