// The options that `replay` and `repro` share.
#pragma once

#include "replay/scene.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {

/// --math-mode, --memory-limit, --rtol and --atol.
std::vector<Parameter> wish_parameters();

/// Throws a Failure that names a bad option.
replay::Wishes wishes_of(const Arguments& arguments, replay::Purpose purpose);

}  // namespace shim::tool
