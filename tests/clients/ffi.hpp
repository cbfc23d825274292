// Declarations as a foreign-function interface has them: written out, with no header of NVIDIA's or
// of the shim's, and with plain integers for enums.
#pragma once

#include <cstddef>
#include <cstdint>

using Handle = void*;
using Half = std::uint16_t;

constexpr int op_n = 0, op_t = 1;
constexpr int pointer_mode_host = 0, pointer_mode_device = 1;
constexpr int type_f32 = 0, compute_f32 = 68;
constexpr int algo_default = -1, algo_default_tensor_op = 99;

extern "C" {

int cublasCreate_v2(Handle* handle);
int cublasDestroy_v2(Handle handle);
int cublasGetVersion_v2(Handle handle, int* version);
int cublasSetStream_v2(Handle handle, void* stream);
int cublasSetPointerMode_v2(Handle handle, int mode);
int cublasSetAtomicsMode(Handle handle, int mode);
int cublasSetMathMode(Handle handle, int mode);
int cublasLtCreate(Handle* handle);
int cublasLtDestroy(Handle handle);

int cublasSaxpy_v2(Handle, int n, const float* alpha, const float* x, int incx, float* y, int incy);
int cublasSdot_v2(Handle, int n, const float* x, int incx, const float* y, int incy, float* result);
int cublasSnrm2_v2(Handle, int n, const float* x, int incx, float* result);
int cublasSscal_v2(Handle, int n, const float* alpha, float* x, int incx);
int cublasSgemv_v2(Handle, int trans, int m, int n, const float* alpha, const float* a, int lda,
                   const float* x, int incx, const float* beta, float* y, int incy);
int cublasSgeam(Handle, int transa, int transb, int m, int n, const float* alpha, const float* a,
                int lda, const float* beta, const float* b, int ldb, float* c, int ldc);
int cublasSgemm_v2(Handle, int transa, int transb, int m, int n, int k, const float* alpha,
                   const float* a, int lda, const float* b, int ldb, const float* beta, float* c,
                   int ldc);
int cublasHgemm(Handle, int transa, int transb, int m, int n, int k, const Half* alpha,
                const Half* a, int lda, const Half* b, int ldb, const Half* beta, Half* c, int ldc);
int cublasSgemmStridedBatched(Handle, int transa, int transb, int m, int n, int k,
                              const float* alpha, const float* a, int lda, long long stride_a,
                              const float* b, int ldb, long long stride_b, const float* beta,
                              float* c, int ldc, long long stride_c, int batches);
int cublasGemmEx(Handle, int transa, int transb, int m, int n, int k, const void* alpha,
                 const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                 const void* beta, void* c, int c_type, int ldc, int compute, int algo);
int cublasGemmStridedBatchedEx(Handle, int transa, int transb, int m, int n, int k,
                               const void* alpha, const void* a, int a_type, int lda,
                               long long stride_a, const void* b, int b_type, int ldb,
                               long long stride_b, const void* beta, void* c, int c_type, int ldc,
                               long long stride_c, int batches, int compute, int algo);

int cudaMalloc(void** address, std::size_t size);
int cudaMemcpy(void* to, const void* from, std::size_t size, int kind);
int cudaStreamCreate(void** stream);
int cudaStreamBeginCapture(void* stream, int mode);
int cudaStreamEndCapture(void* stream, void** graph);
int cudaDeviceSynchronize();
}
