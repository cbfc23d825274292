// The shim's options as flags of the command, and their way to the program.
#pragma once

#include "base/options.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {

Parameter parameter_for(const Option& option);

/// Checks the flags, and hands them to the program as variables. A flag overrides its variable.
Options export_options(const Arguments& arguments);

/// A pipe, a device, or another name for one of the process's own descriptors.
bool is_stream(const std::string& path);

}  // namespace shim::tool
