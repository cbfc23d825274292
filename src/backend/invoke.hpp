// Turning a Call back into a C call.
#pragma once

#include "api/call.hpp"

namespace shim {

/// Calls a function that has the signature of the call's routine, and stores what it returns.
using Invoke = void (*)(void* function, Call& call);

Invoke invoker_of(const Routine& routine);

inline void invoke(void* function, Call& call) { invoker_of (*call.routine)(function, call); }

}  // namespace shim
