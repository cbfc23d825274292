// The shapes that take longer in B than in A.
#pragma once

#include "tool/diff/pairing.hpp"

namespace shim::tool::diff {

struct Slowdown {
  Index example;  // in A
  bool is_on_gpu;
  std::uint64_t calls;
  double a, b;  // medians, in nanoseconds
};

/// Of the pairs with the same arguments, with the greatest loss of time first. A shape goes by the
/// GPU's time if both traces have that, and otherwise by the host's.
std::vector<Slowdown> find_slowdowns(const Pairing& pairing, bool may_use_host_time);

}  // namespace shim::tool::diff
