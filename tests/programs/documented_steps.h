/* The steps of documented.c, included once for each precision. */

static void TYPED(vectors)(cublasHandle_t handle) {
  const REAL scale = (REAL)0.3, alpha = (REAL)-1.7;
  REAL x[LENGTH], y[LENGTH], got[LENGTH], dot;
  REAL *dx, *dy, *dz;
  double wanted_dot = 0;
  for (int i = 0; i < LENGTH; ++i) {
    x[i] = (REAL)sample(i);
    y[i] = (REAL)sample(3 * i + 1);
  }
  MUST(cudaMalloc((void**)&dx, sizeof x));
  MUST(cudaMalloc((void**)&dy, 2 * sizeof y));
  MUST(cudaMalloc((void**)&dz, sizeof x));
  MUST(cublasSetVector(LENGTH, sizeof(REAL), x, 1, dx, 1));
  MUST(cublasSetVector(LENGTH, sizeof(REAL), y, 1, dy, 2));

  MUST(BLAS(scal)(handle, LENGTH, &scale, dx, 1));        /* dx = scale x */
  MUST(BLAS(swap)(handle, LENGTH, dx, 1, dy, 2));         /* dx = y, dy = scale x */
  MUST(BLAS(copy)(handle, LENGTH, dx, 1, dz, 1));         /* dz = y */
  MUST(BLAS(axpy)(handle, LENGTH, &alpha, dy, 2, dz, 1)); /* dz = y + alpha scale x */
  MUST(BLAS(dot)(handle, LENGTH, dz, 1, dx, 1, &dot));

  MUST(cublasGetVector(LENGTH, sizeof(REAL), dz, 1, got, 1));
  for (int i = 0; i < LENGTH; ++i) {
    const double wanted = y[i] + (double)alpha * scale * x[i];
    expect("z", i, got[i], wanted, TOLERANCE);
    wanted_dot += wanted * y[i];
  }
  expect("dot", 0, dot, wanted_dot, TOLERANCE);
  MUST(cudaFree(dx));
  MUST(cudaFree(dy));
  MUST(cudaFree(dz));
}

static REAL* TYPED(upload)(int rows, int columns, REAL* matrix, int seed) {
  REAL* device;
  for (int i = 0; i < HOST_LD * columns; ++i) matrix[i] = (REAL)sample(seed + i);
  MUST(cudaMalloc((void**)&device, sizeof(REAL) * DEVICE_LD * columns));
  MUST(cublasSetMatrix(rows, columns, sizeof(REAL), matrix, HOST_LD, device, DEVICE_LD));
  return device;
}

/* C = alpha A B' + beta C */
static void TYPED(matrices)(cublasHandle_t handle) {
  const REAL alpha = (REAL)1.1, beta = (REAL)-0.6;
  REAL a[HOST_LD * K], b[HOST_LD * K], c[HOST_LD * N], got[M * N];
  REAL* da = TYPED(upload)(M, K, a, 0);
  REAL* db = TYPED(upload)(N, K, b, 5);
  REAL* dc = TYPED(upload)(M, N, c, 11);
  MUST(BLAS(gemm)(handle, CUBLAS_OP_N, CUBLAS_OP_T, M, N, K, &alpha, da, DEVICE_LD, db, DEVICE_LD,
                  &beta, dc, DEVICE_LD));
  MUST(cublasGetMatrix(M, N, sizeof(REAL), dc, DEVICE_LD, got, M));
  for (int j = 0; j < N; ++j) {
    for (int i = 0; i < M; ++i) {
      double sum = 0;
      for (int l = 0; l < K; ++l) sum += (double)a[i + l * HOST_LD] * b[j + l * HOST_LD];
      expect("C", i + j * M, got[i + j * M], alpha * sum + (double)beta * c[i + j * HOST_LD],
             TOLERANCE);
    }
  }
  MUST(cudaFree(da));
  MUST(cudaFree(db));
  MUST(cudaFree(dc));
}

#undef REAL
#undef TOLERANCE
#undef BLAS
#undef TYPED
