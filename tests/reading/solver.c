/* A program with something for each part of a summary. The tests find a line by the mark in its
   comment. */
#include <cublas.h>
#include <cublas_shim.h>

enum { ORDER = 8, SIZE = ORDER * ORDER, PRODUCTS = 200, STEPS = 300 };

static const float one = 1;
static const float zero = 0;
static cublasHandle_t handle;
static float on_host[SIZE];

static inline __attribute__((always_inline)) void square(const float* a, float* c) {
  const cublasOperation_t n = CUBLAS_OP_N;
  const int m = ORDER;
  cublasSgemm(handle, n, n, m, m, m, &one, a, m, a, m, &zero, c, m); /* line: square */
}

int main(void) {
  float* memory = NULL;
  float norm = 0;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS ||
      cudaMalloc((void**)&memory, sizeof on_host * (PRODUCTS + 1)) != cudaSuccess)
    return 1;
  cublasSetVector(SIZE, sizeof(float), on_host, 1, memory, 1);
  cublasShimMark("products");
  for (long i = 1; i <= PRODUCTS; i += 2) {
    square(memory, memory + i * SIZE);
    square(memory, memory + (i + 1) * SIZE);
  }
  cublasShimMark("norms");
  for (int i = 0; i < STEPS; ++i) cublasSnrm2(handle, SIZE, memory, 1, &norm); /* line: norm */
  cublasShimMark(NULL);
  cublasGetMatrix(ORDER, ORDER, sizeof(float), memory, 1, on_host, ORDER); /* line: mistake */
  cudaFree(memory);
  return cublasDestroy(handle) != CUBLAS_STATUS_SUCCESS;
}
