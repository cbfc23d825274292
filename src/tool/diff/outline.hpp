// A whole trace in a few hashes for each call: enough to line it up with another, and to tell which
// calls need a closer look.
#pragma once

#include "tool/diff/fields.hpp"
#include "tool/traces.hpp"

namespace shim::tool::diff {

/// Counts the compared calls of a trace, from 0.
using Index = std::uint32_t;
inline constexpr Index no_call = UINT32_MAX;

struct Sketch {
  std::uint64_t record;  // its fields, and the numbers on the host
  std::uint64_t data;    // what a capture saw; 0 if nothing
  // These serve only to line calls up, so short hashes do.
  std::uint32_t inputs, arguments, shape, routine;
  std::uint32_t thread;
  float host_time, gpu_time;  // in nanoseconds; negative if not known
  bool lacks_data;            // it works on memory that was not all captured
  bool in_graph;

  /// As far as both traces tell.
  [[nodiscard]] bool is_same_as(const Sketch& other) const {
    return record == other.record && (data == other.data || data == 0 || other.data == 0);
  }
};

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word ^ 0x2545f491U) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 32U;
}

struct Outline {
  /// Reads it to its end, with any captured data, so that it knows all its problems.
  explicit Outline(Trace& trace);

  std::vector<Sketch> calls;
  std::uint64_t all_calls = 0;  // with the housekeeping
  bool has_data = false, has_checksums = false;
  /// By size, the first type that a computation used. A transfer does not name its own.
  std::array<DataType, 17> element_types;
};

}  // namespace shim::tool::diff
