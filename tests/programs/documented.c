/* Uses all 18 documented functions of cublas.h, and holds the answers against plain loops. */
#include <cublas.h>

#include "expect.h"

enum { LENGTH = 33, M = 5, N = 4, K = 7, HOST_LD = 9, DEVICE_LD = 8 };

#define REAL float
#define TOLERANCE 1e-5
#define BLAS(name) cublasS##name
#define TYPED(name) name##_float
#include "documented_steps.h"

#define REAL double
#define TOLERANCE 1e-13
#define BLAS(name) cublasD##name
#define TYPED(name) name##_double
#include "documented_steps.h"

int main(void) {
  cublasHandle_t handle;
  MUST(cublasCreate(&handle));
  vectors_float(handle);
  matrices_float(handle);
  vectors_double(handle);
  matrices_double(handle);
  MUST(cublasDestroy(handle));
  puts("all right");
  return 0;
}
