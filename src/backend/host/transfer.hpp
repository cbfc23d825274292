// The Set and Get routines for vectors and matrices.
#pragma once

#include "api/contract.hpp"

namespace shim::host {

/// Carries out a legal transfer at once, whatever its stream. Throws a Failure if it cannot.
void transfer(const Call& call, const Contract& contract);

}  // namespace shim::host
