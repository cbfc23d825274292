/* A program of the kind written before cuBLAS had handles. */
#include "expect.h"

/* The legacy interface, declared here so that no toolkit is needed. */
int cublasInit(void);
int cublasShutdown(void);
int cublasGetError(void);
int cublasAlloc(int n, int elemSize, void** address);
int cublasFree(void* address);
int cublasSetVector(int n, int elemSize, const void* x, int incx, void* y, int incy);
int cublasGetVector(int n, int elemSize, const void* x, int incx, void* y, int incy);
void cublasSgemm(char transa, char transb, int m, int n, int k, float alpha, const float* A,
                 int lda, const float* B, int ldb, float beta, float* C, int ldc);
float cublasSdot(int n, const float* x, int incx, const float* y, int incy);

enum { M = 6, N = 3, K = 5 };

static float* upload(float* values, int count, int seed) {
  float* device;
  for (int i = 0; i < count; ++i) values[i] = (float)sample(seed + i);
  MUST(cublasAlloc(count, sizeof(float), (void**)&device));
  MUST(cublasSetVector(count, sizeof(float), values, 1, device, 1));
  return device;
}

int main(void) {
  const float alpha = 0.7f, beta = 1.3f;
  float a[M * K], b[N * K], c[M * N], got[M * N];
  double squares = 0;
  MUST(cublasInit());
  float *da = upload(a, M * K, 0), *db = upload(b, N * K, 4), *dc = upload(c, M * N, 9);

  cublasSgemm('n', 't', M, N, K, alpha, da, M, db, N, beta, dc, M);
  MUST(cublasGetError());
  MUST(cublasGetVector(M * N, sizeof(float), dc, 1, got, 1));
  for (int i = 0; i < M * N; ++i) {
    double wanted = (double)beta * c[i];
    for (int l = 0; l < K; ++l) wanted += (double)alpha * a[i % M + l * M] * b[i / M + l * N];
    expect("C", i, got[i], wanted, 1e-5);
    squares += wanted * wanted;
  }
  expect("dot", 0, cublasSdot(M * N, dc, 1, dc, 1), squares, 1e-5);
  MUST(cublasGetError());

  MUST(cublasFree(da));
  MUST(cublasFree(db));
  MUST(cublasFree(dc));
  MUST(cublasShutdown());
  puts("all right");
  return 0;
}
