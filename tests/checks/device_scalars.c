/* Keeps its scalars on the device and never sets the pointer mode. It needs --pointer-mode auto. */
#include <cublas.h>
#include <stdio.h>

static float* upload(const float* from, size_t n) {
  void* memory = NULL;
  if (cudaMalloc(&memory, n * sizeof *from) != cudaSuccess) abort();
  cudaMemcpy(memory, from, n * sizeof *from, cudaMemcpyHostToDevice);
  return memory;
}

static cublasHandle_t handle;

/* Prints what a call left in `values`, and then the handle's mode. */
static void show(const char* name, cublasStatus_t status, const float* values, size_t n) {
  float copy[4];
  cublasPointerMode_t mode;
  cudaMemcpy(copy, values, n * sizeof *copy, cudaMemcpyDefault);
  cublasGetPointerMode(handle, &mode);
  printf("%s: status %d,", name, (int)status);
  for (size_t i = 0; i < n; i++) printf(" %g", copy[i]);
  printf(", mode %d\n", (int)mode);
}

static cublasStatus_t square(const float* alpha, const float* a, const float* beta, float* c) {
  return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, alpha, a, 2, a, 2, beta, c, 2);
}

int main(int argc, char** argv) {
  const float values[4] = {1, 2, 3, 4};
  const float two = 2;
  const float three = 3;
  float sum = 0;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) return 1;
  if (argc > 1) cublasSetPointerMode(handle, (cublasPointerMode_t)strtol(argv[1], NULL, 10));
  const float* a = upload(values, 4);
  float* result = upload(&sum, 1);

  float* c = upload(values, 4);
  show("scal", cublasSscal(handle, 4, upload(&two, 1), c, 1), c, 4);
  show("axpy", cublasSaxpy(handle, 4, &three, a, 1, c, 1), c, 4);
  show("dot to the device", cublasSdot(handle, 4, a, 1, a, 1, result), result, 1);
  show("asum to the host", cublasSasum(handle, 4, a, 1, &sum), &sum, 1);
  c = upload(values, 4);
  show("both on the device", square(upload(&two, 1), a, upload(&three, 1), c), c, 4);
  c = upload(values, 4);
  show("alpha on the device", square(upload(&two, 1), a, &three, c), c, 4);
  c = upload(values, 4);
  show("beta on the device", square(&two, a, upload(&three, 1), c), c, 4);
  return cublasDestroy(handle);
}
