// As Rust's cudarc: tries the library's names in turn, then resolves every symbol at once and gives
// up at a miss. The symbols' names come on standard input.
#include <iostream>
#include <map>
#include <string>

#include "client.hpp"

#define RESOLVED(name) reinterpret_cast<decltype(&(name))>(symbols.at(#name))

int main() {
  void* cublas = dlopen("libcublas.so", RTLD_LAZY | RTLD_LOCAL);
  if (cublas == nullptr) cublas = open_library(CUBLAS_SONAME);
  std::map<std::string, void*> symbols;
  for (std::string name; std::cin >> name;) symbols[name] = find(cublas, name.c_str());

  Handle handle = nullptr;
  SUCCEED(RESOLVED(cublasCreate_v2)(&handle));
  for (const int algo : {algo_default, algo_default_tensor_op}) {
    check_gemm_ex(RESOLVED(cublasGemmEx), handle, algo);
    check_strided_ex(RESOLVED(cublasGemmStridedBatchedEx), handle, algo);
  }
  SUCCEED(RESOLVED(cublasDestroy_v2)(handle));
}
