// The man page, made from the same table of verbs as --help.
#pragma once

#include <string>

#include "tool/verbs.hpp"

namespace shim::tool {

/// In roff.
std::string man_page(const std::vector<Verb>& verbs);

}  // namespace shim::tool
