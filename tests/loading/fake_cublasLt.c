/* A libcublasLt that knows only its version, MAJOR. */
#include <stddef.h>

#pragma GCC visibility push(default)

size_t cublasLtGetVersion(void) { return (size_t)MAJOR * 10000; }
size_t cublasLtGetCudartVersion(void) { return (size_t)MAJOR * 1000; }

int cublasLtCreate(void** handle) {
  static int context;
  *handle = &context;
  return 0;
}
