// The calls that are timed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bench {

/// What is underneath: a library that does nothing, or real cuBLAS on a GPU. On a busy GPU the
/// operands are large, and the time includes the GPU's own.
enum class Target : std::uint8_t { idle, gpu, busy_gpu };

/// An open library, a handle, and memory for operands.
class Fixture {
 public:
  explicit Fixture(Target target);

  /// As a program finds it, and so through the shim if there is one.
  [[nodiscard]] void* routine(const char* name) const;
  /// The library's own, past the shim.
  [[nodiscard]] void* direct_routine(const char* name) const;
  [[nodiscard]] void* handle() const { return handle_; }

  /// One of three separate allocations, full of zeros.
  [[nodiscard]] float* operand(std::size_t number) const { return operands_.at(number); }

  [[nodiscard]] Target target() const { return target_; }
  [[nodiscard]] bool on_gpu() const { return runtime_ != nullptr; }
  void wait_for_gpu() const;

 private:
  Target target_;
  void* cublas_;
  void* runtime_ = nullptr;
  void* handle_ = nullptr;
  std::array<float*, 3> operands_{};
};

/// Nanoseconds for the same calls, made both ways in one process, one straight after the other.
struct Timing {
  double through, direct;
};

struct Workload {
  const char* name;
  Target target;
  int calls;  // in one batch: about a millisecond's worth, and too few to fill the GPU's queue
  Timing (*run)(const Fixture& fixture, int calls);
};

std::span<const Workload> workloads();

bool has_gpu();

}  // namespace bench
