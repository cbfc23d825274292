/* A mistake for each rule that mistakes.c leaves out. */
#include "cases.h"

MISTAKE(no_handle, "null-handle", "cublasSscal", "handle", "any") {
  return cublasSscal(NULL, 64, &one, floats(64), 1);
}
MISTAKE(beta_by_value, "null-argument", "cublasSgemm", "beta", "any") {
  return cublasSgemm(h, N, N, 8, 8, 8, &one, floats(64), 8, floats(64), 8, NULL, floats(64), 8);
}
MISTAKE(zero_increment, "invalid-increment", "cublasSetVector", "incx", "any") {
  return cublasSetVector(8, 4, host(32), 0, floats(8), 1);
}
MISTAKE(zero_element_size, "element-size", "cublasSetVector", "elemSize", "any") {
  return cublasSetVector(8, 0, host(32), 1, floats(8), 1);
}
MISTAKE(transpose_in_place, "in-place-layout", "cublasSgeam", "transa|A|C", "any") {
  float* a = floats(64);
  return cublasSgeam(h, T, N, 8, 8, &one, a, 8, &zero, NULL, 8, a, 8);
}
MISTAKE(info_on_device, "device-operand", "cublasSgeqrfBatched", "info", "any") {
  float *a = floats(64), *tau = floats(8);
  return cublasSgeqrfBatched(h, 8, 8, upload(&a, sizeof a), 8, upload(&tau, sizeof tau), device(4),
                             1);
}
MISTAKE(handles_pile_up, "handle-leak", "cublasCreate", "handle", "any") {
  cublasHandle_t each;
  for (int i = 0; i < 100; i++) cublasCreate(&each);
  return 0;
}
MISTAKE(v2_left_off, "legacy-symbol", "cublasSswap", "n", "any") {
  cublasSswap_without_v2(h, 64, floats(64), 1, floats(64), 1);
  return 0;
}
MISTAKE(workspace_at_an_offset, "misaligned-workspace", "cublasSetWorkspace", "workspace", "any") {
  return cublasSetWorkspace(h, (char*)device(1 << 16) + 100, 1 << 15);
}
MISTAKE(workspace_before_stream, "discarded-workspace", "cublasSscal", "handle", "any") {
  cublasSetWorkspace(h, device(1 << 16), 1 << 16);
  cublasSetStream(h, new_stream());
  return cublasSscal(h, 64, &one, floats(64), 1);
}
