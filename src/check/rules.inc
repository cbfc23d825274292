// RULE(name, severity, id, explanation, wrong example, right example). An id never changes.
// clang-format off

RULE(null_handle, error, "null-handle",
     "A routine was given NULL as its handle. Usually cublasCreate was never called, or failed and its status was not read.",
     "cublasHandle_t h = NULL;\ncublasSscal(h, n, &two, x, 1);",
     "cublasHandle_t h;\nif (cublasCreate(&h) != CUBLAS_STATUS_SUCCESS) return 1;\ncublasSscal(h, n, &two, x, 1);")

RULE(null_argument, error, "null-argument",
     "alpha, beta or a result is NULL, or an array of a grouped call cannot be read on the host. cuBLAS refuses some of these calls and crashes in others.",
     "cublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, 0, C, ldc);",
     "const float zero = 0;\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, ldc);")

RULE(invalid_enum, error, "invalid-enum",
     "A flag, a mode or an algorithm has a value that the routine does not take. The handle-based routines take enums, and only the legacy ones take letters. gemv does not check its flag.",
     "cublasSgemv(h, 'N', m, n, &one, A, lda, x, 1, &zero, y, 1);",
     "cublasSgemv(h, CUBLAS_OP_N, m, n, &one, A, lda, x, 1, &zero, y, 1);")

RULE(negative_size, error, "negative-size",
     "A size or a count is negative, often because it overflowed an int. Level 1 and gemv do nothing and report success.",
     "cublasSscal(h, (int)3000000000, &two, x, 1);",
     "cublasSscal_64(h, 3000000000, &two, x, 1);")

RULE(leading_dimension, error, "leading-dimension",
     "A leading dimension is the distance between columns, so it is at least 1 and at least the number of rows as stored, before any transpose. A band needs a row for each diagonal. Row-major data is the usual cause: cuBLAS sees it as its transpose.",
     "/* Row-major: A is m x k, B is k x n, C is m x n. */\ncublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, A, k, B, n, &zero, C, n);",
     "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, B, n, A, k, &zero, C, n);")

RULE(invalid_increment, error, "invalid-increment",
     "An increment is zero in a level 2 routine, or not positive in a transfer. Level 1 and dgmm take any increment.",
     "cublasSetVector(n, sizeof(float), host, 0, x, 0);",
     "cublasSetVector(n, sizeof(float), host, 1, x, 1);")

RULE(element_size, error, "element-size",
     "The element size of a transfer or an allocation is not positive.",
     "cublasSetVector(n, 0, host, 1, x, 1);",
     "cublasSetVector(n, sizeof(float), host, 1, x, 1);")

RULE(unsupported_types, error, "unsupported-types",
     "cuBLAS refused a call whose types do not go together. Each version supports its own set, so this is reported only once cuBLAS has refused.",
     "cublasGemmEx(h, ta, tb, m, n, k, &one, A, CUDA_R_32F, lda, B, CUDA_R_32F, ldb,\n             &zero, C, CUDA_R_16F, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);",
     "cublasGemmEx(h, ta, tb, m, n, k, &one, A, CUDA_R_32F, lda, B, CUDA_R_32F, ldb,\n             &zero, C, CUDA_R_32F, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);")

RULE(in_place_layout, error, "in-place-layout",
     "geam works in place only if the input that is also C is not transposed and has C's leading dimension.",
     "cublasSgeam(h, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, A, n, &zero, NULL, n, A, n);",
     "cublasSgeam(h, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, A, n, &zero, NULL, n, C, n);")
