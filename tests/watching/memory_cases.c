/* Pools, workspaces, and memory that nothing wrote. */
#include "scenes.h"

/* The first block of a new pool. */
static float* pooled(void) {
  float* block = settled(4 * count);
  cublasShimPoolAlloc(block, bytes);
  cudaMemset(block, 0, bytes);
  cudaDeviceSynchronize();
  return block;
}

MISTAKE(runs_past_a_pools_block, "operand-out-of-bounds", "cublasSscal", "x", "any") {
  return cublasSscal(h, count + 1, &one, pooled(), 1);
}

MISTAKE(block_is_back_in_its_pool, "dangling-operand", "cublasSaxpy", "y", "cpu") {
  float *x = settled(count), *y = pooled();
  cublasShimPoolFree(y);
  return cublasSaxpy(h, count, &one, x, 1, y, 1);
}

/* An array of three matrices that lie in order in one allocation. `middle_of` may give the second
 * to a pool. */
static void* three_matrices(float* (*middle_of)(float*)) {
  float* first = settled(3 * count);
  float* all[] = {first, middle_of(first + count), first + 2 * count};
  return upload(all, sizeof all);
}

#define cublasSgemmBatchedOf(middle_of)                                                \
  cublasSgemmBatched(h, N, N, side, side, side, &one, three_matrices(middle_of), side, \
                     three_matrices(no_block), side, &zero, three_matrices(no_block), side, 3)

static float* no_block(float* at) { return at; }
static float* whole_block(float* at) { return cublasShimPoolAlloc(at, bytes), at; }
static float* short_block(float* at) { return cublasShimPoolAlloc(at, bytes / 2), at; }
static float* freed_block(float* at) { return cublasShimPoolFree(whole_block(at)), at; }

CORRECT(matrix_of_a_batch_fills_its_block, "dangling-operand operand-out-of-bounds", "deep") {
  return cublasSgemmBatchedOf(whole_block);
}

MISTAKE(matrix_of_a_batch_runs_past_its_block, "operand-out-of-bounds", "cublasSgemmBatched",
        "Aarray", "deep") {
  return cublasSgemmBatchedOf(short_block);
}

MISTAKE(matrix_of_a_batch_is_back_in_its_pool, "dangling-operand", "cublasSgemmBatched", "Aarray",
        "deep") {
  return cublasSgemmBatchedOf(freed_block);
}

MISTAKE(block_is_handed_out_while_in_use, "reused-block", "cublasScopy", "x", "any") {
  float *x = pooled(), *y = settled(count);
  move_handle();
  cublasScopy(h, count, x, 1, y, 1);
  cublasShimPoolFree(x);
  cublasShimPoolAlloc(x, bytes);
  return cudaMemset(x, 0, bytes);
}

CORRECT(block_is_reused_in_stream_order, "reused-block dangling-operand operand-out-of-bounds",
        "any") {
  float *x = pooled(), *y = settled(count);
  cublasSaxpy(h, count, &one, x, 1, y, 1);
  cublasShimPoolFree(x);
  cublasShimPoolAlloc(x, 2 * bytes);
  cudaMemset(x, 0, 2 * bytes);
  return cublasSscal(h, 2 * count, &one, x, 1);
}

CORRECT(block_is_reused_after_a_wait, "reused-block", "cpu") {
  float* x = pooled();
  cudaStream_t stream = move_handle();
  cublasSscal(h, count, &one, x, 1);
  cublasShimPoolFree(x);
  cudaEventSynchronize(event_after(stream));
  cublasShimPoolAlloc(x, bytes);
  return cudaMemset(x, 0, bytes);
}

MISTAKE(workspace_is_too_short, "operand-out-of-bounds", "cublasSetWorkspace", "workspace", "cpu") {
  return cublasSetWorkspace(h, settled(count), 2 * bytes);
}

MISTAKE(workspace_is_gone, "dangling-operand", "cublasSgemm", "workspace", "any") {
  float *a = settled(count), *c = settled(count), *workspace = settled(1 << 16);
  cublasSetWorkspace(h, workspace, 4 << 16);
  cudaFree(workspace);
  return cublasSgemm(h, N, T, side, side, side, &one, a, side, a, side, &zero, c, side);
}

MISTAKE(operand_is_freed, "dangling-operand", "cublasSscal", "x", "cpu") {
  float* x = settled(count);
  cudaFree(x);
  return cublasSscal(h, count, &one, x, 1);
}

MISTAKE(scalar_is_freed, "dangling-operand", "cublasSscal", "alpha", "cpu") {
  float *x = settled(count), *alpha = settled(1);
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  cudaFree(alpha);
  return cublasSscal(h, count, alpha, x, 1);
}

MISTAKE(sum_starts_from_nothing, "unwritten-input", "cublasSaxpy", "y", "any") {
  float *x = settled(count), *y = unwritten();
  return cublasSaxpy(h, count, &one, x, 1, y, 1);
}

MISTAKE(last_column_is_not_uploaded, "unwritten-input", "cublasSgemv", "A", "cpu") {
  float *x = settled(side), *y = settled(side), *a = unwritten();
  cudaMemcpy(a, host(bytes), bytes - side * sizeof(float), cudaMemcpyHostToDevice);
  return cublasSgemv(h, N, side, side, &one, a, side, x, 1, &zero, y, 1);
}

MISTAKE(odd_elements_are_skipped, "unwritten-input", "cublasSnrm2", "x", "deep") {
  float *from = settled(count), *x = unwritten(), norm;
  cublasScopy(h, count / 2, from, 1, x, 2);
  return cublasSnrm2(h, count - 1, x, 1, &norm);
}

CORRECT(only_even_elements_are_read, "unwritten-input", "deep") {
  float *from = settled(count), *x = unwritten(), norm;
  cublasScopy(h, count / 2, from, 1, x, 2);
  return cublasSnrm2(h, count / 2, x, 2, &norm);
}

CORRECT(output_is_new_and_then_read, "unwritten-input", "any") {
  float *a = settled(count), *y = unwritten();
  cublasSgemv(h, N, side, side, &one, a, side, a, 1, &zero, y, 1);
  return cublasSscal(h, side, &one, y, 1);
}

CORRECT(host_writes_pinned_memory, "unwritten-input", "cpu") {
  void* x = NULL;
  cudaMallocHost(&x, bytes);
  return cublasScopy(h, count, memset(x, 0, bytes), 1, unwritten(), 1);
}
