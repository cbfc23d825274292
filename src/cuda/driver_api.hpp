// The functions of the CUDA driver that the shim calls. They are found at run time, so the shim
// needs neither the toolkit to build nor a driver to load.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace shim {

/// Whether an error is sticky: it ruins the context, and every later call in it returns the same.
constexpr bool is_sticky(int error) {
  constexpr int uncorrectable_ecc = 214, contained = 226, illegal_address = 700, timeout = 702;
  constexpr int assertion = 710, stack_error = 714, launch_failed = 719, tensor_memory_leak = 721;
  constexpr int mps_client_terminated = 810, external_device = 911;
  return error == uncorrectable_ecc || error == contained || error == illegal_address ||
         error == timeout || error == assertion ||
         (error >= stack_error && error <= launch_failed) || error == tensor_memory_leak ||
         error == mps_client_terminated || error == external_device;
}

/// CUDA_MEMCPY2D.
struct Copy2d {
  struct End {
    std::uint64_t x = 0, y = 0;
    std::uint32_t type = 0;
    std::uint64_t host = 0, device = 0, array = 0, pitch = 0;
  };
  End from, to;
  std::uint64_t width = 0, height = 0;
};

struct DriverApi {
  using Address = std::uint64_t;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a parameter list takes no more of them
#define DRIVER_FUNCTION(needed, name, parameters) int(*name) parameters;
#include "cuda/driver_api.inc"

  /// Finds every function in a loaded driver, and leaves null those that it lacks. Returns whether
  /// it has all that the checks need.
  bool bind(void* driver);

  /// Gives a GPU's name, its compute capability and the driver's version. Empty if there is no such
  /// GPU.
  [[nodiscard]] std::string describe_gpu(int ordinal) const;

  /// Returns the clock rates and sizes that a GPU's roofline is computed from. See `limits.N` in
  /// docs/trace-format.md.
  [[nodiscard]] std::string limits_of(int ordinal) const;

  /// Returns the graph that a stream is being captured into, or null.
  [[nodiscard]] void* captured_graph(void* stream) const;

  /// Lists the nodes that a capturing stream's next work will depend on.
  [[nodiscard]] std::vector<void*> last_captured_nodes(void* stream) const;

  /// Lists the nodes that a node of a graph depends on directly.
  [[nodiscard]] std::vector<void*> dependencies_of(void* node) const;

  /// Returns 90 for compute capability 9.0, or -1.
  [[nodiscard]] int capability_of(int ordinal) const;

  /// Returns null unless the process has loaded the driver. This never loads it, because a program
  /// that does not use CUDA must not come to have it. The CPU stand-in for the driver does not
  /// count.
  static const DriverApi* if_loaded();
};

/// While any thread captures a graph in the default, global mode, the driver refuses calls such as
/// a synchronisation in every thread, and invalidates the capture. This puts the current thread in
/// relaxed mode for as long as it lives, so that the shim's own calls cannot do that.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const DriverApi& api) : api_(api) {
    api_.cuThreadExchangeStreamCaptureMode(&mode_);
  }
  ~RelaxedCapture() { api_.cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  const DriverApi& api_;
  int mode_ = 2;  // CU_STREAM_CAPTURE_MODE_RELAXED
};

}  // namespace shim
