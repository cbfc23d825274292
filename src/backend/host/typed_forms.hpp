// The combinations of types that the `Ex` routines take, where they name no compute type.
#pragma once

#include "api/call.hpp"

namespace shim::host {

/// Whether cuBLAS 13.1 takes the types that a call names. Violations judges GemmEx's.
bool takes_types(const Call& call);

}  // namespace shim::host
