// The tables at the end of a run.
#pragma once

#include "figures.hpp"

namespace bench {

/// Shows what each configuration adds to a direct call. A workload's rows must be together.
void print_summary(const std::vector<Row>& rows);

/// Shows each goal that the rows bear on, beside what was measured.
void print_goals(const std::vector<Row>& rows);

}  // namespace bench
