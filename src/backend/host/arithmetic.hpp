// The arithmetic of a Call on the CPU. It needs no handle, and takes all memory as host memory.
#pragma once

#include "backend/host/problem.hpp"

namespace shim::host {

using Arithmetic = void (*)(const Problem&);

/// What solves one problem of a routine, or null if nothing does.
Arithmetic arithmetic_for(const Routine& routine);

/// Carries out a legal call, or one group of one, for a routine that has arithmetic. Throws a
/// Failure if it cannot.
void compute(const Call& call, const Contract& contract);

}  // namespace shim::host
