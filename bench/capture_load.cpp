// What capture_rate captures: calls with one operand each, which is never the same twice.
//   capture_load OPERAND_BYTES ALL_BYTES
#include <cublas.h>

#include <numeric>

#include "command_cost.hpp"

int main(int argc, char** argv) {
  using bench::require;
  require(argc == 3, "run without two sizes");
  const std::size_t operand_bytes = std::stoull(argv[1]);
  std::vector<float> values(operand_bytes / sizeof(float));
  std::iota(values.begin(), values.end(), 0.0F);
  cublasHandle_t handle = nullptr;
  float* x = nullptr;
  require(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS &&
              cudaMalloc(reinterpret_cast<void**>(&x), operand_bytes) == cudaSuccess &&
              cudaMemcpy(x, values.data(), operand_bytes, cudaMemcpyHostToDevice) == cudaSuccess,
          "prepare a vector");
  for (std::size_t call = std::stoull(argv[2]) / operand_bytes; call > 0; --call) {
    float value = static_cast<float>(call);
    require(cudaMemcpy(x, &value, sizeof value, cudaMemcpyHostToDevice) == cudaSuccess &&
                cublasSasum(handle, static_cast<int>(values.size()), x, 1, &value) ==
                    CUBLAS_STATUS_SUCCESS,
            "make a call");
  }
  cublasDestroy(handle);
}
