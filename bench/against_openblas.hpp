// What the benchmarks that compare with OpenBLAS share.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>

using Dgemm = void(const char*, const char*, const int*, const int*, const int*, const double*,
                   const double*, const int*, const double*, const int*, const double*, double*,
                   const int*);

inline void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "%s: cannot %s\n", program_invocation_short_name, what);
  std::exit(1);
}

template <class Work>
double seconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
