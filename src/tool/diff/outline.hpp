// A whole trace, as the sketches of its calls.
#pragma once

#include "tool/diff/sketch.hpp"
#include "tool/traces.hpp"

namespace shim::tool::diff {

/// Counts the compared calls of a trace, from 0.
using Index = std::uint32_t;
inline constexpr Index no_call = UINT32_MAX;

/// A's, and then B's.
template <class Thing>
using Both = std::array<Thing, 2>;

struct Outline {
  std::vector<Sketch> calls;
  std::uint64_t all_calls = 0;  // with the housekeeping
  bool has_data = false, has_checksums = false;
  /// By size, the first type that a computation used. A transfer does not name its own.
  std::array<DataType, 17> element_types{};
};

/// Reads them to their ends, with any captured data, so that they know all their problems.
Both<Outline> outlines_of(Both<Trace>& traces);

}  // namespace shim::tool::diff
