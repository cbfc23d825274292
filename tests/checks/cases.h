/* Small programs that each make one mistake, or are correct and only look wrong.
 *
 * `needs` is "any" (either back end), "gpu" (real cuBLAS), "cpu" (the CPU back end) or "deep"
 * (--check deep).
 * `routine` has no _v2. An `argument` of "a|b" accepts either. */
#pragma once

#include <cublas.h>
#include <pthread.h>
#include <string.h>

#define N CUBLAS_OP_N
#define T CUBLAS_OP_T
#define F32 CUDA_R_32F
#define F16 CUDA_R_16F

struct test_case {
  const char *name, *rules, *routine, *argument, *needs, *file;
  int line;
  int (*run)(void);
};

void add_case(struct test_case added);

#define MISTAKE(name, rule, routine, argument, needs)                                              \
  static int name(void);                                                                           \
  __attribute__((constructor)) static void add_##name(void) {                                      \
    add_case((struct test_case){#name, rule, routine, argument, needs, __FILE__, __LINE__, name}); \
  }                                                                                                \
  static int name(void)

/* `rules` are those that it comes close to breaking: it is their silent twin. */
#define CORRECT(name, rules, needs) MISTAKE(name, rules, "", "", needs)

extern cublasHandle_t h; /* destroyed after the case, unless the case sets it to NULL */
extern const float one, zero;
extern const double one_d, zero_d;

/* Device memory of small finite values, whatever floating-point type reads it. */
void* device(size_t bytes);
float* floats(size_t n);
double* doubles(size_t n);

void* upload(const void* from, size_t bytes);
void* host(size_t bytes); /* zeros; the same memory each time */
cudaStream_t new_stream(void);
void set_stream_in_another_thread(cudaStream_t stream);

/* What include/cublas.h leaves out. */
cublasStatus_t cublasSetWorkspace(cublasHandle_t, void*, size_t) __asm__("cublasSetWorkspace_v2");
cublasStatus_t cublasSgemmBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                  int, const float*, const float* const*, int, const float* const*,
                                  int, const float*, float* const*, int, int);
cublasStatus_t cublasSgetrfBatched(cublasHandle_t, int, float* const*, int, int*, int*, int);
cublasStatus_t cublasSgetrsBatched(cublasHandle_t, cublasOperation_t, int, int, float* const*, int,
                                   const int*, float* const*, int, int*, int);
cublasStatus_t cublasSgeqrfBatched(cublasHandle_t, int, int, float* const*, int, float* const*,
                                   int*, int);
void cublasSscal_legacy(int, float, float*, int) __asm__("cublasSscal");
void cublasSswap_without_v2(cublasHandle_t, int, float*, int, float*, int) __asm__("cublasSswap");
cublasStatus_t cublasZscal(cublasHandle_t, int, const void*, void*, int) __asm__("cublasZscal_v2");
cublasStatus_t cublasFree(void*);
