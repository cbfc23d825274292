// A framework's extension module, for interpreter.cpp. It is linked to cuBLAS, as those of PyTorch
// and CuPy are, or with OPENS_CUBLAS it opens the library by its soname, as JAX does.
#include "client.hpp"

#ifdef OPENS_CUBLAS
#define BOUND(name) LOOK_UP(open_library(CUBLAS_SONAME), name)
#else
#define BOUND(name) (&(name))
#endif

namespace {

Handle handle = nullptr;

void destroy_handle() { BOUND(cublasDestroy_v2)(handle); }

}  // namespace

extern "C" [[gnu::visibility("default")]] void run_framework() {
  int version = 0;
  SUCCEED(BOUND(cublasGetVersion_v2)(nullptr, &version));
  SUCCEED(BOUND(cublasCreate_v2)(&handle));
  SUCCEED(std::atexit(destroy_handle));
  SUCCEED(BOUND(cublasSetStream_v2)(handle, nullptr));
  check_gemm(BOUND(cublasSgemm_v2), handle);
  check_gemm_ex(BOUND(cublasGemmEx), handle, algo_default_tensor_op);
  check_strided_ex(BOUND(cublasGemmStridedBatchedEx), handle, algo_default_tensor_op);
}
