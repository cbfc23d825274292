// The work that a recorded call did, by its contract.
#pragma once

#include "api/contract.hpp"
#include "trace/recorded_call.hpp"

namespace shim::tool::summary {

struct Work {
  double operations = 0;
  double bytes = 0;  // each element once if it is read, and once if it is written
};

/// For a call that succeeded. A transfer's bytes count once.
Work work_of(const trace::RecordedCall& call, const Contract& contract);

}  // namespace shim::tool::summary
