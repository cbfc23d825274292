// Putting names to how two calls differ.
#pragma once

#include "tool/diff/report.hpp"

namespace shim::tool::diff {

Mention mention_of(const RecordedCall& call, const trace::Catalog& catalog);

/// The comparison has a cause.
Explanation explain(const Comparison& comparison, const Both<const RecordedCall*>& calls,
                    const Both<trace::Reader*>& readers);

}  // namespace shim::tool::diff
