/* Mistakes with cuBLASLt, and correct code that only looks wrong. */
#include "lt_cases.h"

#include <math.h>

/* Refusals */

MISTAKE(layout_as_if_not_transposed, "layout-mismatch", "cublasLtMatmul", "Adesc", "any") {
  struct product p = product(F32, F32);
  p.la = layout(F32, ROWS, INNER, ROWS);
  return cublasLtMatmulOf(p);
}

MISTAKE(batch_count_on_one_layout, "layout-mismatch", "cublasLtMatmul", "Bdesc", "any") {
  struct product p = product(F32, F32);
  SET_LAYOUT(p.lb, BATCH_COUNT, int32_t, 2);
  return cublasLtMatmulOf(p);
}

MISTAKE(lt_leading_dimension_too_small, "leading-dimension", "cublasLtMatmul", "Adesc", "any") {
  struct product p = product(F32, F32);
  SET_LAYOUT(p.la, LD, int64_t, ROWS);
  return cublasLtMatmulOf(p);
}

MISTAKE(bias_not_given, "invalid-epilogue", "cublasLtMatmul", "BIAS_POINTER", "any") {
  struct product p = product(F32, F32);
  SET(p, EPILOGUE, uint32_t, BIAS);
  return cublasLtMatmulOf(p);
}

MISTAKE(bias_without_its_epilogue, "invalid-epilogue", "cublasLtMatmul", "BIAS_POINTER", "any") {
  struct product p = product(F32, F32);
  SET(p, BIAS_POINTER, void*, floats(ROWS));
  return cublasLtMatmulOf(p);
}

MISTAKE(mask_with_a_step_in_bytes, "invalid-epilogue", "cublasLtMatmul", "EPILOGUE_AUX_LD", "any") {
  struct product p = product(BF16, BF16);
  SET(p, EPILOGUE, uint32_t, RELU_AUX);
  SET(p, EPILOGUE_AUX_POINTER, void*, device(4096));
  SET(p, EPILOGUE_AUX_LD, int64_t, ROWS / 8);
  return cublasLtMatmulOf(p);
}

MISTAKE(scale_on_a_wide_type, "invalid-scaling", "cublasLtMatmul", "A_SCALE_POINTER", "any") {
  struct product p = product(BF16, BF16);
  SET(p, A_SCALE_POINTER, void*, floats(1));
  return cublasLtMatmulOf(p);
}

MISTAKE(lt_workspace_on_16_bytes, "misaligned-workspace", "cublasLtMatmul", "workspace", "any") {
  struct product p = product(F32, F32);
  p.workspace = (char*)p.workspace + 16, p.workspace_size /= 2;
  return cublasLtMatmulOf(p);
}

MISTAKE(fp8_not_transposed, "unsupported-problem", "cublasLtMatmul", "TRANSA", "any") {
  struct product p = product(E4M3, BF16);
  SET(p, TRANSA, int32_t, N);
  p.la = layout(E4M3, ROWS, INNER, ROWS);
  return cublasLtMatmulOf(p);
}

MISTAKE(fp8_inner_size_unaligned, "unsupported-problem", "cublasLtMatmul", "Adesc|Bdesc", "any") {
  struct product p = product(E4M3, BF16);
  p.la = layout(E4M3, 500, ROWS, INNER), p.lb = layout(E4M3, 500, COLS, INNER);
  return cublasLtMatmulOf(p);
}

MISTAKE(heuristic_for_unaligned_fp8, "unsupported-problem", "cublasLtMatmulAlgoGetHeuristic",
        "Adesc", "any") {
  struct product p = product(E4M3, BF16);
  void* wish = NULL;
  uint64_t best[12];
  int found = 0;
  cublasLtMatmulPreferenceCreate(&wish);
  SET_LAYOUT(p.la, LD, int64_t, INNER + 8);
  return cublasLtMatmulAlgoGetHeuristic(h, p.op, p.la, p.lb, p.lc, p.ld, wish, 1, best, &found);
}

/* Memory that a descriptor points to */

MISTAKE(scale_on_the_host, "host-operand", "cublasLtMatmul", "A_SCALE_POINTER", "any") {
  struct product p = product(E4M3, BF16);
  SET(p, A_SCALE_POINTER, void*, host(4));
  return cublasLtMatmulOf(p);
}

MISTAKE(amax_freed, "dangling-operand", "cublasLtMatmul", "AMAX_D_POINTER", "any") {
  struct product p = product(E4M3, BF16);
  void* amax = floats(1);
  cudaFree(amax);
  SET(p, AMAX_D_POINTER, void*, amax);
  return cublasLtMatmulOf(p);
}

MISTAKE(row_scales_too_short, "operand-out-of-bounds", "cublasLtMatmul", "B_SCALE_POINTER", "any") {
  struct product p = product(E4M3, BF16);
  SET(p, A_SCALE_MODE, int32_t, OUTER_VEC);
  SET(p, B_SCALE_MODE, int32_t, OUTER_VEC);
  SET(p, A_SCALE_POINTER, void*, floats(ROWS));
  SET(p, B_SCALE_POINTER, void*, floats(COLS - 1));
  return cublasLtMatmulOf(p);
}

MISTAKE(block_scales_too_short, "operand-out-of-bounds", "cublasLtMatmul", "A_SCALE_POINTER",
        "any") {
  struct product p = product(E4M3, BF16);
  SET(p, A_SCALE_MODE, int32_t, VEC128);
  SET(p, B_SCALE_MODE, int32_t, BLK128);
  SET(p, A_SCALE_POINTER, void*, floats(ROWS * 4 - 1));
  SET(p, B_SCALE_POINTER, void*, floats(8));
  return cublasLtMatmulOf(p);
}

MISTAKE(aux_too_short, "operand-out-of-bounds", "cublasLtMatmul", "EPILOGUE_AUX_POINTER", "any") {
  struct product p = product(BF16, BF16);
  SET(p, EPILOGUE, uint32_t, GELU_AUX);
  SET(p, EPILOGUE_AUX_POINTER, void*, device((size_t)ROWS * COLS));
  SET(p, EPILOGUE_AUX_LD, int64_t, ROWS);
  return cublasLtMatmulOf(p);
}

MISTAKE(aux_is_also_a, "operand-overlap", "cublasLtMatmul", "EPILOGUE_AUX_POINTER", "any") {
  struct product p = product(BF16, BF16);
  SET(p, EPILOGUE, uint32_t, GELU_AUX);
  SET(p, EPILOGUE_AUX_POINTER, void*, p.a);
  SET(p, EPILOGUE_AUX_LD, int64_t, ROWS);
  return cublasLtMatmulOf(p);
}

MISTAKE(gradient_of_b_as_long_as_a_column, "operand-out-of-bounds", "cublasLtMatmul",
        "BIAS_POINTER", "any") {
  struct product p = product(F32, F32);
  SET(p, TRANSB, int32_t, T);
  p.lb = layout(F32, COLS, INNER, COLS);
  SET(p, EPILOGUE, uint32_t, BGRADB);
  SET(p, BIAS_POINTER, void*, floats(ROWS));
  return cublasLtMatmulOf(p);
}

MISTAKE(alpha_vector_of_one, "operand-out-of-bounds", "cublasLtMatmul", "alpha", "any") {
  struct product p = product(F32, F32);
  SET(p, POINTER_MODE, int32_t, ALPHA_VECTOR_HOST_BETA);
  p.alpha = floats(1);
  return cublasLtMatmulOf(p);
}

MISTAKE(scale_modes_that_abort_cublaslt, "invalid-scaling", "cublasLtMatmul", "B_SCALE_MODE",
        "any") {
  struct product p = product(E4M3, BF16);
  SET(p, A_SCALE_MODE, int32_t, OUTER_VEC);
  SET(p, B_SCALE_MODE, int32_t, BLK128);
  SET(p, A_SCALE_POINTER, void*, floats(ROWS));
  SET(p, B_SCALE_POINTER, void*, floats(COLS));
  return cublasLtMatmulOf(p);
}

MISTAKE(amax_of_a_wide_result, "invalid-scaling", "cublasLtMatmul", "AMAX_D_POINTER", "any") {
  struct product p = product(E4M3, BF16);
  SET(p, AMAX_D_POINTER, void*, floats(1));
  return cublasLtMatmulOf(p);
}

MISTAKE(fp4_too_short, "operand-out-of-bounds", "cublasLtMatmul", "B", "cpu") {
  struct product p = product(E2M1, BF16);
  SET(p, A_SCALE_MODE, int32_t, VEC16);
  SET(p, B_SCALE_MODE, int32_t, VEC16);
  SET(p, A_SCALE_POINTER, void*, device(4096));
  SET(p, B_SCALE_POINTER, void*, device(8192));
  p.b = matrix(E2M1, INNER * COLS - 2);
  return cublasLtMatmulOf(p);
}

MISTAKE(scale_is_nan, "non-finite-input", "cublasLtMatmul", "B_SCALE_POINTER", "deep") {
  struct product p = product(E4M3, BF16);
  SET(p, B_SCALE_POINTER, void*, upload(&(float){NAN}, sizeof(float)));
  return cublasLtMatmulOf(p);
}

MISTAKE(overflow_in_place_through_two_arrays, "non-finite-result", "cublasLtMatmul", "D", "deep") {
  struct product p = product(F32, F32);
  const float large = 3e38F;
  void *a = upload(&large, sizeof large), *b = upload(&one, sizeof one),
       *c = upload(&large, sizeof large);
  p.la = p.lb = p.lc = p.ld = layout(F32, 1, 1, 1);
  SET_LAYOUT(p.la, BATCH_MODE, int32_t, 1);
  p.a = upload((void*)&a, sizeof a);
  p.b = upload((void*)&b, sizeof b);
  p.c = upload((void*)&c, sizeof c);
  p.d = upload((void*)&c, sizeof c);
  p.beta = &one;
  return cublasLtMatmulOf(p);
}

MISTAKE(tiles_without_their_padding, "operand-out-of-bounds", "cublasLtMatrixTransform", "C",
        "any") {
  void *op = NULL, *plain = layout(F32, 8, 33, 8), *tiled = layout(F32, 8, 33, 8 * 32);
  float *from = floats((size_t)8 * 33), *to = floats((size_t)8 * 33);
  cublasLtMatrixTransformDescCreate(&op, F32);
  SET_LAYOUT(tiled, ORDER, int32_t, COL32);
  return cublasLtMatrixTransform(h, op, &one, from, plain, &zero, NULL, NULL, to, tiled, NULL);
}

/* The lives of descriptors */

MISTAKE(layout_destroyed, "destroyed-descriptor", "cublasLtMatmul", "Adesc", "any") {
  struct product p = product(F32, F32);
  cublasLtMatrixLayoutDestroy(p.la);
  return cublasLtMatmulOf(p);
}

MISTAKE(layout_destroyed_and_its_memory_reused, "destroyed-descriptor", "cublasLtMatmul", "Adesc",
        "cpu") {
  struct product p = product(F32, F32);
  static void* room;
  uint64_t made[8];
  cublasLtMatrixLayoutInit_internal(made, sizeof made, F32, INNER, ROWS, INT64_MIN);
  cublasLtMatrixLayoutDestroy(p.la);
  room = malloc(sizeof made);
  memcpy(room, made, sizeof made);
  return cublasLtMatmulOf(p);
}

MISTAKE(layout_never_created, "unknown-descriptor", "cublasLtMatmul", "Bdesc", "any") {
  struct product p = product(F32, F32);
  p.lb = (void*)0x5a5a5a5a58;
  return cublasLtMatmulOf(p);
}

MISTAKE(layout_never_initialised, "unknown-descriptor", "cublasLtMatmul", "Bdesc", "any") {
  struct product p = product(F32, F32);
  p.lb = host(128);
  return cublasLtMatmulOf(p);
}

MISTAKE(layout_is_null, "null-argument", "cublasLtMatmul", "Adesc", "any") {
  struct product p = product(F32, F32);
  p.la = NULL;
  return cublasLtMatmulOf(p);
}

MISTAKE(layout_destroyed_twice, "destroyed-descriptor", "cublasLtMatrixLayoutDestroy", "matLayout",
        "any") {
  void* shared = layout(F32, 8, 8, 8);
  cublasLtMatrixLayoutDestroy(shared);
  return cublasLtMatrixLayoutDestroy(shared);
}

MISTAKE(layout_on_the_stack_destroyed, "unknown-descriptor", "cublasLtMatrixLayoutDestroy",
        "matLayout", "any") {
  uint64_t room[14];
  cublasLtMatrixLayoutInit_internal(room, sizeof room, F32, 8, 8, 8);
  return cublasLtMatrixLayoutDestroy(room);
}

MISTAKE(stride_in_an_int, "attribute-size", "cublasLtMatrixLayoutSetAttribute", "sizeInBytes",
        "any") {
  const int stride = 64, id = MATRIX_LAYOUT_STRIDED_BATCH_OFFSET;
  return cublasLtMatrixLayoutSetAttribute(layout(F32, 8, 8, 8), id, &stride, sizeof stride);
}

MISTAKE(pointer_in_place_of_its_address, "device-operand", "cublasLtMatmulDescSetAttribute", "buf",
        "gpu") {
  const struct product p = product(F32, F32);
  return cublasLtMatmulDescSetAttribute(p.op, BIAS_POINTER, floats(ROWS), sizeof(void*));
}

MISTAKE(preference_for_each_product, "descriptor-leak", "cublasLtMatmulPreferenceCreate", "pref",
        "any") {
  void* wish = NULL;
  for (int i = 0; i < 10001; i++) cublasLtMatmulPreferenceCreate(&wish);
  return 0;
}

/* Real cuBLASLt 13.1 returns the same handle every time, so there nothing leaks. */
MISTAKE(lt_handle_for_each_product, "handle-leak", "cublasLtCreate", "lightHandle", "cpu") {
  void* lt = NULL;
  for (int i = 0; i < 100; i++) cublasLtCreate(&lt);
  return 0;
}

/* Correct code */

CORRECT(fp8_with_scales_and_a_bias,
        "invalid-scaling invalid-epilogue unsupported-problem attribute-size", "any") {
  struct product p = product(E4M3, BF16);
  SET(p, A_SCALE_POINTER, void*, floats(1));
  SET(p, B_SCALE_POINTER, void*, floats(1));
  SET(p, EPILOGUE, uint32_t, BIAS);
  SET(p, BIAS_POINTER, void*, matrix(BF16, ROWS));
  p.c = NULL;
  return cublasLtMatmulOf(p);
}

CORRECT(block_scales_that_just_fit, "operand-out-of-bounds", "any") {
  struct product p = product(E4M3, BF16);
  SET(p, A_SCALE_MODE, int32_t, VEC128);
  SET(p, B_SCALE_MODE, int32_t, BLK128);
  SET(p, A_SCALE_POINTER, void*, floats((size_t)ROWS * 4));
  SET(p, B_SCALE_POINTER, void*, floats(8));
  return cublasLtMatmulOf(p);
}

CORRECT(mask_of_bits, "operand-out-of-bounds", "any") {
  struct product p = product(BF16, BF16);
  SET(p, EPILOGUE, uint32_t, RELU_AUX);
  SET(p, EPILOGUE_AUX_POINTER, void*, device(ROWS * COLS / 8));
  SET(p, EPILOGUE_AUX_LD, int64_t, ROWS);
  return cublasLtMatmulOf(p);
}

CORRECT(gelu_gradient_with_that_of_the_bias, "invalid-epilogue", "any") {
  struct product p = product(BF16, BF16);
  SET(p, EPILOGUE, uint32_t, DGELU_BGRAD);
  SET(p, EPILOGUE_AUX_POINTER, void*, matrix(BF16, (size_t)ROWS * COLS));
  SET(p, EPILOGUE_AUX_LD, int64_t, ROWS);
  SET(p, BIAS_POINTER, void*, matrix(BF16, ROWS));
  return cublasLtMatmulOf(p);
}

CORRECT(c_repeats_one_column, "layout-mismatch leading-dimension", "any") {
  struct product p = product(F32, F32);
  p.beta = &one, p.lc = layout(F32, ROWS, COLS, 0), p.c = floats(ROWS);
  return cublasLtMatmulOf(p);
}

CORRECT(layout_copied_and_changed, "unknown-descriptor destroyed-descriptor", "any") {
  struct product p = product(F32, F32);
  uint64_t made[8], copy[8];
  cublasLtMatrixLayoutInit_internal(made, sizeof made, F32, INNER, (uint64_t)4 * COLS, INNER);
  memcpy(copy, made, sizeof copy);
  SET_LAYOUT(copy, COLS, uint64_t, COLS);
  p.lb = copy;
  return cublasLtMatmulOf(p);
}

CORRECT(layout_copied_to_where_a_destroyed_one_was, "destroyed-descriptor", "any") {
  struct product p = product(F32, F32);
  static void* room;
  uint64_t made[8];
  cublasLtMatrixLayoutInit_internal(made, sizeof made, F32, INNER, ROWS, INNER);
  cublasLtMatrixLayoutDestroy(p.la);
  room = malloc(sizeof made);
  p.la = memcpy(room, made, sizeof made);
  return cublasLtMatmulOf(p);
}

CORRECT(preference_for_each_product_destroyed, "descriptor-leak", "any") {
  void* wish = NULL;
  for (int i = 0; i < 10001; i++) {
    cublasLtMatmulPreferenceCreate(&wish);
    cublasLtMatmulPreferenceDestroy(wish);
  }
  return 0;
}

CORRECT(algorithm_from_the_heuristic, "invalid-algorithm", "any") {
  struct product p = product(BF16, BF16);
  void* wish = NULL;
  uint64_t best[12];
  int found = 0;
  cublasLtMatmulPreferenceCreate(&wish);
  cublasLtMatmulAlgoGetHeuristic(h, p.op, p.la, p.lb, p.lc, p.ld, wish, 1, best, &found);
  p.algo = best;
  return cublasLtMatmulOf(p);
}
