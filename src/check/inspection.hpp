// A call on its way through the shim, with all that is known about it.
#pragma once

#include <vector>

#include "api/call.hpp"
#include "check/finding.hpp"

namespace shim {

struct Inspection {
  Call& call;
  const void* caller;    // the return address, in the program
  std::uint32_t thread;  // see ThreadState
  std::uint64_t number;  // among that thread's calls, from 1
  std::vector<Finding> findings = {};
};

}  // namespace shim
