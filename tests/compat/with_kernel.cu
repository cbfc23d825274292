// Uses cuBLAS, then launches a kernel of its own.
#include <cublas_v2.h>

#include <cstdio>

__global__ void add_one(float* x) { *x += 1; }

int main() {
  float *x = nullptr, value = 3, two = 2;
  cublasHandle_t handle;
  if (cudaMalloc(&x, sizeof value) != cudaSuccess) return 1;
  cublasCreate(&handle);
  cudaMemcpy(x, &value, sizeof value, cudaMemcpyHostToDevice);
  cublasSscal(handle, 1, &two, x, 1);
  add_one<<<1, 1>>>(x);
  const cudaError_t launch = cudaGetLastError();
  cudaMemcpy(&value, x, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%g %s\n", value, cudaGetErrorName(launch));
}
