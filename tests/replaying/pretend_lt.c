/* A cublasLtMatmul of floats that runs on the CPU. Its descriptors are real cuBLASLt's, which need
 * no GPU. It says on standard error which algorithm it was given, and takes any whose first byte is
 * not 0xff. Its second byte is how many MiB of workspace the algorithm needs. */
#include <cublasLt.h>
#include <stdlib.h>

/* NOLINTBEGIN(misc-unused-parameters,performance-no-int-to-ptr): the signatures are NVIDIA's */

struct matrix {
  int64_t rows, cols, batches, row_step, col_step, batch_step;
};

static int64_t of_product(cublasLtMatmulDesc_t product, int attribute, size_t bytes) {
  int64_t value = 0;
  if (cublasLtMatmulDescGetAttribute(product, attribute, &value, bytes, &bytes) != 0) abort();
  return value;
}

static int64_t of_layout(cublasLtMatrixLayout_t layout, int attribute, size_t bytes) {
  int64_t value = 0;
  if (cublasLtMatrixLayoutGetAttribute(layout, attribute, &value, bytes, &bytes) != 0) abort();
  return value;
}

static struct matrix matrix_of(cublasLtMatrixLayout_t layout, int64_t transposed) {
  const int64_t rows = of_layout(layout, CUBLASLT_MATRIX_LAYOUT_ROWS, 8);
  const int64_t cols = of_layout(layout, CUBLASLT_MATRIX_LAYOUT_COLS, 8);
  const int64_t ld = of_layout(layout, CUBLASLT_MATRIX_LAYOUT_LD, 8);
  const int by_rows = of_layout(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, 4) != transposed;
  return (struct matrix){transposed ? cols : rows,
                         transposed ? rows : cols,
                         of_layout(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4),
                         by_rows ? ld : 1,
                         by_rows ? 1 : ld,
                         of_layout(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8)};
}

static float* at(const void* data, struct matrix of, int64_t batch, int64_t row, int64_t col) {
  return (float*)data + batch * of.batch_step + row * of.row_step + col * of.col_step;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t product,
                              const void* alpha, const void* A, cublasLtMatrixLayout_t Adesc,
                              const void* B, cublasLtMatrixLayout_t Bdesc, const void* beta,
                              const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo,
                              void* workspace, size_t workspace_size, cudaStream_t stream) {
  const struct matrix a = matrix_of(Adesc, of_product(product, CUBLASLT_MATMUL_DESC_TRANSA, 4));
  const struct matrix b = matrix_of(Bdesc, of_product(product, CUBLASLT_MATMUL_DESC_TRANSB, 4));
  const struct matrix c = matrix_of(Cdesc, 0), d = matrix_of(Ddesc, 0);
  const int64_t epilogue = of_product(product, CUBLASLT_MATMUL_DESC_EPILOGUE, 4);
  const float* bias = (const float*)of_product(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8);
  fprintf(stderr, "algorithm=%llx compute=%d workspace=%zu in_place=%d\n",
          algo == NULL ? 0ULL : algo->data[0],
          (int)of_product(product, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4), workspace_size,
          C == D && Cdesc == Ddesc);
  if (workspace_size != 0) ((char*)workspace)[workspace_size - 1] = 0;
  for (int64_t each = 0; each < d.batches * d.rows * d.cols; ++each) {
    const int64_t i = each % d.rows, j = each / d.rows % d.cols, batch = each / d.rows / d.cols;
    double sum = 0;
    for (int64_t k = 0; k < a.cols; ++k) sum += *at(A, a, batch, i, k) * *at(B, b, batch, k, j);
    sum = sum * *(const float*)alpha + *(const float*)beta * *at(C, c, batch, i, j);
    if (epilogue & CUBLASLT_EPILOGUE_BIAS) sum += bias[i];
    *at(D, d, batch, i, j) = epilogue & CUBLASLT_EPILOGUE_RELU && sum < 0 ? 0 : (float)sum;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t product,
                                       cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                       cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                       const cublasLtMatmulAlgo_t* algo,
                                       cublasLtMatmulHeuristicResult_t* result) {
  result->workspaceSize = (algo->data[0] >> 8 & 0xff) << 20;
  return (algo->data[0] & 0xff) == 0xff ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  *handle = (cublasLtHandle_t)handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return CUBLAS_STATUS_SUCCESS; }

/* With these it passes for a libcublas. */
cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) { return CUBLAS_STATUS_NOT_INITIALIZED; }

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  return cublasLtGetProperty(type, value);
}

/* NOLINTEND(misc-unused-parameters,performance-no-int-to-ptr) */
