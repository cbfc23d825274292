// What the client programs share. Each ends at the first wrong status or number, and says which.
#pragma once

#include <dlfcn.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "ffi.hpp"

using Numbers = std::vector<float>;

constexpr float zero = 0, one = 1;

[[noreturn]] inline void fail(const char* what) {
  std::fprintf(stderr, "failed: %s\n", what);
  std::exit(1);
}

#define SUCCEED(call) ((call) == 0 ? void() : fail(#call))

inline void* open_library(const char* name) {
  void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) fail(dlerror());
  return library;
}

inline void* find(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) fail(name);
  return function;
}

/// A function of ffi.hpp, by dlsym. The program gains no link to it.
#define LOOK_UP(library, name) reinterpret_cast<decltype(&(name))>(find(library, #name))

/// Calls a function that exists only where there is a GPU.
template <class... Arguments>
void call_by_name(void* library, const char* name, Arguments... arguments) {
  if (reinterpret_cast<int (*)(Arguments...)>(find(library, name))(arguments...) != 0) fail(name);
}

template <class T>
T* upload(const std::vector<T>& values) {
  constexpr int host_to_device = 1;
  void* address = nullptr;
  SUCCEED(cudaMalloc(&address, values.size() * sizeof(T)));
  SUCCEED(cudaMemcpy(address, values.data(), values.size() * sizeof(T), host_to_device));
  return static_cast<T*>(address);
}

template <class T>
void expect_on_device(const T* address, const std::vector<T>& expected, const char* what) {
  constexpr int device_to_host = 2;
  std::vector<T> actual(expected.size());
  SUCCEED(cudaDeviceSynchronize());
  SUCCEED(cudaMemcpy(actual.data(), address, actual.size() * sizeof(T), device_to_host));
  if (actual != expected) fail(what);
}

/// Batches of C = A B in small whole numbers, which are exact in any precision and order.
struct Product {
  static constexpr int m = 5, n = 3, k = 4;
  static constexpr int a_size = m * k, b_size = k * n, c_size = m * n;

  explicit Product(int count = 1) : batches(count) {
    for (int i = 0; i < batches * a_size; ++i) a.push_back(static_cast<float>(i % 7 + 1));
    for (int i = 0; i < batches * b_size; ++i) b.push_back(static_cast<float>(i % 5 + 1));
    for (int at = 0; at < batches * c_size; ++at) {
      const int batch = at / c_size, row = at % m, column = at / m % n;
      float sum = 0;
      for (int i = 0; i < k; ++i)
        sum += a[batch * a_size + i * m + row] * b[batch * b_size + column * k + i];
      c.push_back(sum);
    }
  }

  /// Room for C, which a call with beta = 0 must not read.
  [[nodiscard]] Numbers unwritten() const {
    Numbers room(c.size(), NAN);
    return room;
  }

  int batches;
  Numbers a, b, c;
};

// Each takes the routine however the client has bound it, and checks its answer.

inline void check_gemm(decltype(&cublasSgemm_v2) gemm, Handle handle) {
  const Product p;
  float* c = upload(p.unwritten());
  SUCCEED(gemm(handle, op_n, op_n, p.m, p.n, p.k, &one, upload(p.a), p.m, upload(p.b), p.k, &zero,
               c, p.m));
  expect_on_device(c, p.c, "Sgemm's answer");
}

inline void check_gemm_ex(decltype(&cublasGemmEx) gemm, Handle handle, int algo) {
  const Product p;
  float* c = upload(p.unwritten());
  SUCCEED(gemm(handle, op_n, op_n, p.m, p.n, p.k, &one, upload(p.a), type_f32, p.m, upload(p.b),
               type_f32, p.k, &zero, c, type_f32, p.m, compute_f32, algo));
  expect_on_device(c, p.c, "GemmEx's answer");
}

inline void check_strided_ex(decltype(&cublasGemmStridedBatchedEx) gemm, Handle handle, int algo) {
  const Product p(3);
  float* c = upload(p.unwritten());
  SUCCEED(gemm(handle, op_n, op_n, p.m, p.n, p.k, &one, upload(p.a), type_f32, p.m, p.a_size,
               upload(p.b), type_f32, p.k, p.b_size, &zero, c, type_f32, p.m, p.c_size, p.batches,
               compute_f32, algo));
  expect_on_device(c, p.c, "GemmStridedBatchedEx's answer");
}
