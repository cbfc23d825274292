// Lining up two traces, whose threads may have other numbers, another order, or other shares of the
// work.
#pragma once

#include "tool/diff/pairing.hpp"

namespace shim::tool::diff {

Pairing line_up(const Outline& a, const Outline& b);

}  // namespace shim::tool::diff
