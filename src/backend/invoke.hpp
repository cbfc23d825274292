// Turning a Call back into a C call.
#pragma once

#include "api/call.hpp"

namespace shim {

/// Calls a function that has the signature of the call's routine, and stores what it returns.
void invoke(void* function, Call& call);

}  // namespace shim
