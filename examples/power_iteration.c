/* Finds a matrix's largest eigenvalue by multiplying a vector with it again and again.
 * docs/guides.md hunts down its two mistakes, --freed and --unscaled. */
#include <cublas.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 32, STEPS = 30 };

static const float zero = 0;

#define CHECK(call)                                    \
  if ((call) != 0) {                                   \
    printf("The call on line %d failed.\n", __LINE__); \
    exit(1);                                           \
  }

/* Element (i, j) is 1 + |i - j|. */
static float* on_device(int columns) {
  float values[N * N];
  float* device;
  for (int i = 0; i < N * columns; ++i) values[i] = (float)(1 + abs(i % N - i / N));
  CHECK(cudaMalloc((void**)&device, sizeof(float) * N * columns));
  CHECK(cublasSetMatrix(N, columns, sizeof(float), values, N, device, N));
  return device;
}

int main(int argc, char** argv) {
  const char* mistake = argc > 1 ? argv[1] : "";
  cublasHandle_t handle;
  CHECK(cublasCreate(&handle));
  float *A = on_device(N), *x = on_device(1), *y = on_device(1);
  float eigenvalue = 0, length = 0;

  for (int step = 0; step < STEPS; ++step) {
    if (step == 10 && strcmp(mistake, "--freed") == 0) CHECK(cudaFree(A));
    CHECK(cublasSnrm2(handle, N, x, 1, &length));
    const float scale = strcmp(mistake, "--unscaled") == 0 && step >= 10 ? 1 : 1 / length;
    CHECK(cublasSgemv(handle, CUBLAS_OP_N, N, N, &scale, A, N, x, 1, &zero, y, 1));
    CHECK(cublasScopy(handle, N, y, 1, x, 1));
  }
  CHECK(cublasSnrm2(handle, N, x, 1, &eigenvalue));
  printf("The largest eigenvalue is %.2f.\n", eigenvalue);

  CHECK(cublasDestroy(handle));
  CHECK(cudaFree(A));
  CHECK(cudaFree(x));
  CHECK(cudaFree(y));
  return isfinite(eigenvalue) ? 0 : 1;
}
