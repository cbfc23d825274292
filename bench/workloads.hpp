// The calls that are timed.
#pragma once

#include <string>
#include <vector>

#include "fixture.hpp"

namespace bench {

/// One stretch of calls. Its time is that of issuing them, unless it `includes_gpu`.
struct Batch {
  Fixture& fixture;
  int calls;
  bool direct;  // past the shim
  bool includes_gpu;

  [[nodiscard]] int warm_up_calls() const { return calls / 10 + 1; }
};

struct Workload {
  std::string name;
  Target target;
  double (*time)(const Batch& batch);  // nanoseconds a call
  int calls;  // in one batch: about a millisecond's worth, and too few to fill the GPU's queue
  int turns;
  std::size_t threads = 1;
  std::size_t operand_length = 1024;
  bool includes_gpu = false;
  bool shows_bytes = false;
};

const std::vector<Workload>& workloads();

}  // namespace bench
