// The calls that are timed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bench {

/// What is underneath: a library that does nothing, or real cuBLAS on a GPU.
enum class Target : std::uint8_t { idle, gpu };

/// An open library, a handle, and memory for operands.
class Fixture {
 public:
  explicit Fixture(Target target);

  [[nodiscard]] void* routine(const char* name) const;
  [[nodiscard]] void* handle() const { return handle_; }

  /// One of three separate allocations, full of zeros.
  [[nodiscard]] float* operand(std::size_t number) const { return operands_.at(number); }

  [[nodiscard]] bool on_gpu() const { return runtime_ != nullptr; }
  void wait_for_gpu() const;

 private:
  void* cublas_;
  void* runtime_ = nullptr;
  void* handle_ = nullptr;
  std::array<float*, 3> operands_{};
};

struct Workload {
  const char* name;
  Target target;
  int calls;  // in one batch: about a millisecond's worth, and too few to fill the GPU's queue
  /// Makes the calls, and returns the nanoseconds that they took.
  double (*run)(const Fixture& fixture, int calls);
};

std::span<const Workload> workloads();

bool has_gpu();

}  // namespace bench
