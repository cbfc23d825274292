"""Programs for a GPU, or for the simulated one. Usage: python -m scanning.scenes SCENE

The fake cuBLAS computes nothing, so an output starts out as what the call would make of it.
"""

import ctypes
import json
import os
import sys
from ctypes import byref, c_float, c_longlong, c_size_t, c_ulong, c_void_p

import numpy as np
from harness.operands import decode, encode
from harness.routines import Type
from harness.trace_format import multilinear_digest
from scanning.simulated_gpu import SimulatedGpu

driver, cublas = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libcublas.so.13")
program = ctypes.CDLL(None)  # it has the shim's hooks
handle, stream, context = c_void_p(), c_void_p(), c_void_p()
gpu = SimulatedGpu(driver) if hasattr(driver, "fake_gpu") else None
if gpu is None:
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(byref(context), 0)
    driver.cuCtxSetCurrent(context)
driver.cuStreamCreate(byref(stream), 0)
cublas.cublasCreate_v2(byref(handle))
cublas.cublasSetStream_v2(handle, stream)
ONE, ZERO = byref(c_float(1)), byref(c_float(0))
rng = np.random.default_rng(1)


def upload(values, offset=0) -> c_void_p:
    data, address = np.asarray(values).tobytes("F"), c_void_p()
    driver.cuMemAlloc_v2(byref(address), c_size_t(offset + len(data)))
    if gpu:
        gpu.memory[address.value] = np.zeros(offset + len(data), np.uint8)
    address.value += offset
    write(address, values)
    return address


def write(address, values):
    data = np.asarray(values).tobytes("F")
    driver.cuMemcpy(address, data, c_size_t(len(data)))


def floats(*values):
    return upload(np.array(values, np.float32))


def noise(*shape):
    return rng.uniform(-9, 9, shape).astype(np.float32)


def expect(name: str, packed, parts=None):
    """Prints what the next call's record must say of one input."""
    parts = np.asarray(packed if parts is None else parts, float).ravel()
    finite = parts[np.isfinite(parts)]
    statistics = min(finite), max(finite), sum(finite), np.linalg.norm(finite)
    digest = multilinear_digest(np.asarray(packed).tobytes("F"))
    print(json.dumps([name, digest, [*statistics, len(parts) - len(finite)]]))


def note(label: str):
    waits = f", {gpu.waits} waits" if gpu else ""
    print(label + waits, file=sys.stderr, flush=True)


def start():
    if gpu:
        gpu.waits = 0


def vectors_of_each_type():
    for element in (Type.F16, Type.BF16, Type.F32, Type.F64, Type.C32, Type.C64):
        is_complex = element in (Type.C32, Type.C64)
        for n, step, skipped in [(1, 1, 0), (1501, 1, 0), (4096, 1, 0), (64, 1, 1), (77, 3, 0)]:
            values = noise(n * step) + (1j * noise(n * step) if is_complex else 0)
            values[step : 5 * step : step] = [np.nan, np.inf, -np.inf, 1e-7][: n - 1]
            x = encode(values, element)
            expect("x", x[::step], np.ascontiguousarray(decode(x[::step])).view(float))
            at = upload(x, skipped * x.itemsize)
            cublas.cublasCopyEx(handle, n, at, int(element), step, upload(x), int(element), 1)


def one_long_vector():
    x = noise(70_000)
    expect("x", x)
    cublas.cublasScopy_v2(handle, len(x), upload(x), 1, upload(x), 1)


def matrices_of_each_storage():
    x, y = upload(noise(100)), upload(noise(100))
    for rows, ld in [(32, 32), (32, 36), (33, 35), (1, 7)]:
        a = noise(ld, 40)
        expect("A", a[:rows])
        cublas.cublasSgemv_v2(handle, 0, rows, 40, ONE, upload(a), ld, x, 1, ZERO, y, 1)
    n = 37
    row, column = np.indices((n, n))
    for upper in (0, 1):
        a = noise(n, n)
        used = (row <= column if upper else row >= column).T
        for unit in (0, 1):
            expect("A", a.T[used & ((row != column) | (not unit))])
            cublas.cublasStrmv_v2(handle, upper, 0, unit, n, upload(a), n, x, 1)
        expect("AP", a.T[used])
        cublas.cublasSspmv_v2(handle, upper, n, ONE, upload(a.T[used]), x, 1, ZERO, y, 1)
    for m, n, below, above in [(9, 30, 2, 3), (30, 9, 4, 0), (12, 12, 0, 5), (3, 3, 5, 5)]:
        a = noise(below + above + 2, n)
        rows = np.arange(len(a))[:, None] + np.arange(n) - above
        used = (rows >= 0) & (rows < m) & (np.arange(len(a))[:, None] <= below + above)
        expect("A", a.T[used.T])
        cublas.cublasSgbmv_v2(
            handle, 0, m, n, below, above, ONE, upload(a), len(a), x, 1, ZERO, y, 1
        )


def batches():
    b, c = upload(noise(16 * 16)), upload(noise(3 * 16 * 16))
    for columns in (16, 17):
        a = rng.integers(-128, 128, (16, columns, 3), np.int8)
        expect("A", a[:, :16])
        strides = [c_longlong(each) for each in (16 * columns, 0, 256)]
        one, zero = byref(ctypes.c_int(1)), byref(ctypes.c_int(0))
        i8, i32, compute = int(Type.I8), int(Type.I32), 72
        cublas.cublasGemmStridedBatchedEx(
            *(handle, 1, 0, 16, 16, 16, one, upload(a), i8, 16, strides[0], b, i8, 16, strides[1]),
            *(zero, c, i32, 16, strides[2], 3, compute, -1),
        )
    a = noise(4, 4, 3)
    expect("Aarray", a)
    arrays = [upload([upload(a[..., i]).value for i in range(3)]) for _ in range(3)]
    cublas.cublasSgemmBatched(
        handle, 0, 0, 4, 4, 4, ONE, arrays[0], 4, arrays[1], 4, ZERO, arrays[2], 4, 3
    )


def checksums():
    vectors_of_each_type()
    one_long_vector()
    matrices_of_each_storage()
    batches()
    driver.cuStreamSynchronize(stream)


def rows_of_a_tall_matrix():
    """Its columns are so far apart that each would take a copy of its own."""
    a = np.arange(20_000 * 50, dtype=np.float32).reshape(50, -1).T
    matrix, x, y = upload(a, 4), upload(noise(50)), upload(noise(3))
    start()
    cublas.cublasSgemv_v2(handle, 0, 3, 50, ONE, matrix, len(a), x, 1, ZERO, y, 1)
    note("returned")


def batch_in_one_allocation():
    """A's matrices are in reverse order, and B's are all the same one."""
    count = 500
    a, b, c = (upload(np.arange(4 * count, dtype=np.float32)).value for _ in range(3))
    steps = 16 * np.arange(count)
    arrays = [upload(each) for each in (a + steps[::-1], b + 0 * steps, c + steps)]
    start()
    cublas.cublasSgemmBatched(
        handle, 0, 0, 2, 2, 2, ONE, arrays[0], 2, arrays[1], 2, ZERO, arrays[2], 2, count
    )
    note("returned")


def gemv(a, y, alpha=ONE, beta=ZERO, x=None):
    cublas.cublasSgemv_v2(handle, 0, 2, 2, alpha, a, 2, x, 1, beta, y, 1)


def overflowing():
    a, x, y = floats(1, 3e38, 1, 3e38), floats(1, 1), floats(2, np.inf)
    start()
    return lambda: gemv(a, y, x=x)


def until_a_synchronisation():
    call = overflowing()
    program.cublasShimMark(b"first")
    call()
    program.cublasShimMark(b"second")
    program.cublasShimTraceStop()
    note("returned")
    driver.cuStreamSynchronize(stream)
    note("synchronised")


def spread_to_a_call_that_waits():
    a, x, y = floats(1, 3e38, 1, 3e38), floats(1, 1), floats(2, np.inf)
    if gpu is None:  # keeps the stream busy, so that the gemv returns before it is scanned
        big, out = upload(noise(4096, 4096)), upload(noise(4096, 4096))
        gemv(upload(noise(4)), out, x=x)
        cublas.cublasSgemm_v2(
            handle, 0, 0, 4096, 4096, 4096, ONE, big, 4096, big, 4096, ZERO, out, 4096
        )
    gemv(a, y, x=x)
    cublas.cublasSnrm2_v2(handle, 2, y, 1, byref(c_float(np.inf)))


def until_the_exit():
    overflowing()()
    if gpu:
        gpu.run()
    note("returned")


def after_more_scans_than_answers():
    call, x, y = overflowing(), floats(1, 2), floats(3, 4)
    for _ in range(12_000):
        cublas.cublasSaxpy_v2(handle, 2, ONE, x, 1, y, 1)
        if gpu:
            gpu.skip()
    call()
    driver.cuStreamSynchronize(stream)


def never_run():
    overflowing()()


def killed():
    overflowing()()
    os._exit(0)


def launches():
    call, x, y = overflowing(), floats(1, 2), floats(3, 4)
    call()
    first = gpu.launches
    cublas.cublasSaxpy_v2(handle, 2, ONE, x, 1, y, 1)
    print(first, gpu.launches - first)
    gpu.run()


def input_that_is_gone_by_then():
    a, x, y = floats(1, 1, np.nan, 1), floats(1, 1), floats(np.nan, 2)
    gemv(a, y, x=x)
    write(a, np.ones(4, np.float32))


def mask():
    x, y = floats(1, -np.inf, 1), floats(1, -np.inf, 1)
    cublas.cublasSaxpy_v2(handle, 3, ONE, x, 1, y, 1)
    driver.cuStreamSynchronize(stream)


def far_into_a_matrix():
    a, y = np.ones((72, 90), np.float32), np.ones(64, np.float32)
    a[64:], a[61, 80], a[62, 80], a[0, 81], y[61] = np.nan, -np.inf, np.nan, np.nan, np.nan
    x = upload(np.ones(90, np.float32))
    cublas.cublasSgemv_v2(handle, 0, 64, 90, ONE, upload(a), 72, x, 1, ZERO, upload(y), 1)
    driver.cuStreamSynchronize(stream)


def unwritten():
    y = upload(np.array([0, 0x3F80, 0xFFFD, 0xFFFD], np.uint16))
    cublas.cublasSscal_v2(handle, 2, byref(c_float(2)), y, 1)
    driver.cuStreamSynchronize(stream)


def with_factors_on_the_device(alpha, beta):
    a, x, y = floats(1, 1, 1, np.nan), floats(1, 1), floats(1, np.nan)
    factors = floats(alpha), floats(beta)
    cublas.cublasSetPointerMode_v2(handle, 1)
    start()
    gemv(a, y, *factors, x=x)
    note("returned")
    driver.cuStreamSynchronize(stream)


def axpy_with_alpha_on_the_device(alpha):
    x, y = floats(1, np.nan), floats(1, np.nan)
    factor = floats(alpha)
    cublas.cublasSetPointerMode_v2(handle, 1)
    cublas.cublasSaxpy_v2(handle, 2, factor, x, 1, y, 1)
    driver.cuStreamSynchronize(stream)


def captured(work) -> c_void_p:
    graph = c_void_p()
    if gpu:
        gpu.graph.clear()
    driver.cuStreamBeginCapture_v2(stream, 0)
    work()
    driver.cuStreamEndCapture(stream, byref(graph))
    return graph


def in_a_graph(earlier_graphs=0):
    a, x, y = floats(1, 1, 1, 1), floats(1, 1), floats(2, 2)
    runnable = c_void_p()
    gemv(a, y, x=x)
    for _ in range(int(earlier_graphs)):
        driver.cuGraphDestroy(captured(lambda: [gemv(a, y, x=x) for _ in range(60)]))
    graph = captured(lambda: gemv(a, y, x=x))
    driver.cuGraphInstantiateWithFlags(byref(runnable), graph, c_ulong(0))
    start()
    driver.cuGraphLaunch(runnable, stream)
    note("launched")
    write(x, np.array([1, np.inf], np.float32))
    write(y, np.array([np.inf, np.inf], np.float32))
    driver.cuGraphLaunch(runnable, stream)
    driver.cuStreamSynchronize(stream)


globals()[sys.argv[1]](*map(float, sys.argv[2:]))
