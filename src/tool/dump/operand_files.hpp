// dump --npy: a file for each operand of the chosen calls, before and after.
#pragma once

#include "tool/verbs.hpp"

namespace shim::tool {

/// Returns the exit status.
int write_operand_files(const Arguments& arguments);

}  // namespace shim::tool
