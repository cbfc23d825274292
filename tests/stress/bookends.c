/* A library that calls cuBLAS as it is loaded and unloaded, when the shim's own constructors have
 * not run yet, or its destructors have. */
int cublasGetProperty(int type, int* value);

static int major;

__attribute__((constructor)) static void first(void) { cublasGetProperty(0, &major); }
__attribute__((destructor)) static void last(void) { cublasGetProperty(1, &major); }
