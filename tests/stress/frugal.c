/* A few calls that the fake cuBLAS computes, one of them wrong. */
#include <stddef.h>
#include <stdio.h>

int cublasCreate_v2(void** handle);
int cublasSscal_v2(void* handle, int n, const float* alpha, float* x, int incx);

int main(void) {
  void* handle = NULL;
  float x[3] = {1, 2, 3};
  const float two = 2;
  if (cublasCreate_v2(&handle) != 0 || cublasSscal_v2(handle, 3, &two, x, 1) != 0) return 1;
  const int refusal = cublasSscal_v2(NULL, 3, &two, x, 1);
  printf("%g %g %g, refused with %d\n", x[0], x[1], x[2], refusal);
  return 0;
}
