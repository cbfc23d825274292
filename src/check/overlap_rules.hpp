// Rules about operands that share elements.
#pragma once

#include "api/operands.hpp"
#include "check/inspection.hpp"

namespace shim {

void check_overlaps(Inspection& inspection, const Call& call, const Operands& operands);

}  // namespace shim
