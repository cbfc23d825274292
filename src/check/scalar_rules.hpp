// Rules about alpha, beta and results.
#pragma once

#include "api/operands.hpp"
#include "check/inspection.hpp"

namespace shim {

struct Factors {
  Factor alpha = Factor::unknown, beta = Factor::unknown;
};

/// Checks that each scalar is on its side. Returns what the host can see of alpha and beta.
/// `call` is the inspection's, or one group of it.
Factors check_scalars(Inspection& inspection, const Call& call, const Contract& contract);

}  // namespace shim
