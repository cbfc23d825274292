// Rules about where operands lie.
#pragma once

#include "api/operands.hpp"
#include "check/inspection.hpp"

namespace shim {

// `call` is the inspection's, or one group of it.

/// `entry` is its index in a batch's pointer array, if it came from one.
void check_operand(Inspection& inspection, const Call& call, const Operand& operand,
                   std::int64_t entry = -1);

void check_operands(Inspection& inspection, const Call& call, const Operands& operands);

/// For cublasSetWorkspace and cublasLtMatmul.
void check_workspace(Inspection& inspection);

}  // namespace shim
