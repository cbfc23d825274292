// A cuBLAS that does nothing, so that all the time measured over it is the shim's.

extern "C" {

int cublasCreate_v2(void** handle) {
  *handle = new char;
  return 0;
}

/// The shim would load the driver to see whether an old release suits the GPU.
int cublasGetProperty(int property, int* value) {
  *value = property == 0 ? 13 : 1;
  return 0;
}

int cublasSetStream_v2(void* /*handle*/, void* /*stream*/) { return 0; }
int cublasSetMathMode(void* /*handle*/, int /*mode*/) { return 0; }
int cublasGetStream_v2(void* /*handle*/, void** /*stream*/) { return 0; }
int cublasGetPointerMode_v2(void* /*handle*/, int* /*mode*/) { return 0; }
int cublasGetMathMode(void* /*handle*/, int* /*mode*/) { return 0; }

int cublasSaxpy_v2(void* /*handle*/, int /*n*/, const float* /*alpha*/, const float* /*x*/,
                   int /*incx*/, float* /*y*/, int /*incy*/) {
  return 0;
}

int cublasSgemm_v2(void* /*handle*/, int /*transa*/, int /*transb*/, int /*m*/, int /*n*/,
                   int /*k*/, const float* /*alpha*/, const float* /*A*/, int /*lda*/,
                   const float* /*B*/, int /*ldb*/, const float* /*beta*/, float* /*C*/,
                   int /*ldc*/) {
  return 0;
}
}
