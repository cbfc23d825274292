// Saying why a call failed, when its arguments were not the cause.
#pragma once

#include "check/inspection.hpp"

namespace shim {

void assign_blame(Inspection& inspection);

}  // namespace shim
