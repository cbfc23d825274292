// The combinations of types that the `Ex` routines take.
#pragma once

#include "api/call.hpp"

namespace shim::host {

/// Whether cuBLAS 13.1 takes the types that a call names. What GemmTypes refuses is left to it.
bool takes_types(const Call& call);

}  // namespace shim::host
