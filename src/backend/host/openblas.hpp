// OpenBLAS, opened on first need. Its Fortran interface takes every argument by address, so one
// call serves all four element types.
#pragma once

#include <array>
#include <atomic>

#include "api/enums.hpp"

namespace shim::host {

/// The largest size, leading dimension or increment that OpenBLAS takes.
inline constexpr std::int64_t blas_limit = INT32_MAX;

/// Throws a Failure for a number beyond that.
std::int32_t blas_integer(std::int64_t value);

/// One BLAS operation, by the names of its S, D, C and Z forms.
class Blas {
 public:
  constexpr Blas(const char* s, const char* d, const char* c, const char* z) : names_{s, d, c, z} {}

  /// Takes integers and letters by value. Throws a Failure if OpenBLAS cannot be loaded.
  template <class Result = void, class... Args>
  Result call(DataType type, Args... args) {
    using Function = Result(Address<Args>...);
    return reinterpret_cast<Function*>(function_for(type))(address(narrowed(args))...);
  }

 private:
  template <class>
  using Address = const void*;

  static std::int32_t narrowed(std::int64_t value) { return blas_integer(value); }
  static char narrowed(char letter) { return letter; }
  static const void* narrowed(const void* pointer) { return pointer; }

  static const void* address(const std::int32_t& value) { return &value; }
  static const void* address(const char& letter) { return &letter; }
  static const void* address(const void* pointer) { return pointer; }

  void* function_for(DataType type);

  std::array<const char*, 4> names_;
  std::array<std::atomic<void*>, 4> functions_{};
};

}  // namespace shim::host
