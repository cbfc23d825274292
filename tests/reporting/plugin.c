#include <cublas.h>

void plugin_step(cublasHandle_t handle, float* x, cublasStatus_t* status) {
  const float one = 1;
  *status = cublasSaxpy(handle, 2, &one, x, 1, x + 1, 1); /* line: plugin */
}
