// As the Rust `cuda` crate: linked with -lcublas, and sets every mode of its handle.
#include <bit>

#include "client.hpp"

namespace {

/// For whole numbers from 1 to 2048.
std::vector<Half> to_halves(const Numbers& numbers) {
  std::vector<Half> halves;
  for (const float number : numbers)
    halves.push_back(static_cast<Half>((std::bit_cast<std::uint32_t>(number) >> 13) - (112 << 10)));
  return halves;
}

void check_vectors(Handle handle) {
  const float two = 2;
  const float* x = upload(Numbers{1, 2, 3});
  float* y = upload(Numbers{0, -1, 0});
  SUCCEED(cublasSaxpy_v2(handle, 3, &two, x, 1, y, 1));
  SUCCEED(cublasSscal_v2(handle, 3, &two, y, 1));
  expect_on_device(y, {4, 6, 12}, "Saxpy's and Sscal's answer");

  float norm = 0;
  SUCCEED(cublasSnrm2_v2(handle, 3, y, 1, &norm));
  if (!(std::abs(norm - 14) < 1e-5F)) fail("Snrm2's answer");

  float* dot = upload(Numbers{0});
  SUCCEED(cublasSetPointerMode_v2(handle, pointer_mode_device));
  SUCCEED(cublasSdot_v2(handle, 3, x, 1, y, 1, dot));
  SUCCEED(cublasSetPointerMode_v2(handle, pointer_mode_host));
  expect_on_device(dot, {52}, "Sdot's answer");
}

void check_matrices(Handle handle) {
  const Product p;
  float* y = upload(Numbers(p.m));
  SUCCEED(
      cublasSgemv_v2(handle, op_n, p.m, p.k, &one, upload(p.a), p.m, upload(p.b), 1, &zero, y, 1));
  expect_on_device(y, Numbers(p.c.begin(), p.c.begin() + p.m), "Sgemv's answer");

  check_gemm(cublasSgemm_v2, handle);

  const Half alpha = to_halves({1})[0], beta = 0;
  Half* c = upload(std::vector<Half>(p.c_size));
  SUCCEED(cublasHgemm(handle, op_n, op_n, p.m, p.n, p.k, &alpha, upload(to_halves(p.a)), p.m,
                      upload(to_halves(p.b)), p.k, &beta, c, p.m));
  expect_on_device(c, to_halves(p.c), "Hgemm's answer");
}

}  // namespace

int main() {
  constexpr int atomics_allowed = 1, tensor_op_math = 1;
  Handle handle = nullptr;
  void* stream = nullptr;
  int version = 0;
  SUCCEED(cublasCreate_v2(&handle));
  SUCCEED(cublasGetVersion_v2(handle, &version));
  if (version < 11'000) fail("the version");
  SUCCEED(cudaStreamCreate(&stream));
  SUCCEED(cublasSetStream_v2(handle, stream));
  SUCCEED(cublasSetAtomicsMode(handle, atomics_allowed));
  SUCCEED(cublasSetMathMode(handle, tensor_op_math));
  check_vectors(handle);
  check_matrices(handle);
  SUCCEED(cublasDestroy_v2(handle));
}
