// What every function of the driver's stand-in has in common. A device pointer travels as any other
// pointer does, and a function declares only the leading parameters that it reads.
#pragma once

#pragma GCC visibility push(default)
#include "../include/cuda_runtime_api.h"
#pragma GCC visibility pop

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared

/// Exports a function whose result is that of an expression, which may call the runtime.
#define DRIVER(name, parameters, ...)                             \
  extern "C" [[gnu::visibility("default")]] int name parameters { \
    return shim::driver::result_of([&] { return __VA_ARGS__; });  \
  }

/// The same, with its twin for per-thread default streams. `meant(stream)` tells them apart.
#define DRIVER_ORDERED(name, suffix, parameters, ...) \
  namespace legacy_stream {                           \
  DRIVER(name, parameters, __VA_ARGS__)               \
  }                                                   \
  namespace per_thread_stream {                       \
  DRIVER(name##suffix, parameters, __VA_ARGS__)       \
  }

#define DRIVER_ALIAS(function, name) \
  extern "C" [[gnu::visibility("default"), gnu::alias(#function)]] decltype(function) name;

// NOLINTEND(bugprone-macro-parentheses)

namespace shim::driver {

inline constexpr int invalid_context = 201, not_found = 500;

/// The two interfaces number their errors alike, but the driver has one for every bad argument. It
/// also leaves nothing for cudaGetLastError.
int result_of(auto work) {
  const bool had_error = cudaPeekAtLastError() != cudaSuccess;
  const int error = work();
  if (!had_error) cudaGetLastError();
  return error == cudaErrorInvalidPitchValue ? cudaErrorInvalidValue : error;
}

template <class T, class Value>
int give(T* into, Value value) {
  if (into == nullptr) return cudaErrorInvalidValue;
  *into = value;
  return cudaSuccess;
}

/// Stores the answer to a question about a device.
template <class T, class Value>
int give_for(int device, T* into, Value value) {
  return device == 0 ? give(into, value) : cudaErrorInvalidDevice;
}

/// The calling thread's context, or the primary one if it has none.
void* current_context();

namespace legacy_stream {
inline cudaStream_t meant(cudaStream_t stream) { return stream; }
}  // namespace legacy_stream

namespace per_thread_stream {
// NOLINTNEXTLINE(performance-no-int-to-ptr): the handle is a small number
inline cudaStream_t meant(cudaStream_t stream) {
  return stream == nullptr ? cudaStreamPerThread : stream;
}
}  // namespace per_thread_stream

}  // namespace shim::driver
