// The small C functions that reproducers are made of.
#pragma once

#include <string>

namespace shim::tool::c {

/// The definitions that some code needs, and no others, each before its first use.
std::string helpers_for(std::string_view code);

}  // namespace shim::tool::c
