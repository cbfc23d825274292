// Guesses at what a faulty call meant. Each is offered only if the call that it leads to is right:
// its arguments are legal, and its operands fit their allocations.
#pragma once

#include "api/operands.hpp"
#include "check/call_context.hpp"

namespace shim {

// `call` is the context's, or one group of it. The result is empty if no guess holds.

std::string leading_dimension_hint(const CallContext& context, const Call& call,
                                   const Footprint& matrix);

std::string overrun_hint(const CallContext& context, const Call& call, const Operand& operand,
                         const Allocation& allocation);

/// For an output whose batches overwrite each other.
std::string stride_hint(const CallContext& context, const Call& call, const Operand& output);

}  // namespace shim
