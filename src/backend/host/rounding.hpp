// Storing a number as one element of a given type.
#pragma once

#include "api/elements.hpp"

namespace shim::host {

/// The inverse of load_element, for the types that a routine can write. Floating point rounds to
/// nearest, ties to even, and integers wrap. The memory need not be aligned.
void store_element(DataType type, std::complex<double> value, void* into);

}  // namespace shim::host
