// What the exported functions and the rest of the shim know of each other.
#pragma once

#include <atomic>

#include "api/call.hpp"

namespace shim {

/// For each routine that nothing needs to see, the real function. Its export jumps straight there.
extern std::array<std::atomic<void*>, routine_count> shortcuts;

/// Takes any other call: by the express route if it can, and else through the pipeline.
void dispatch(Call& call, const void* caller);

void run_pipeline(Call& call, const void* caller);

/// The address of a routine's export.
void* entry_point(const Routine& routine);

}  // namespace shim
