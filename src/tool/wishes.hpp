// What `replay`, `repro` and `diff` share. A bad option throws a Failure that names it.
#pragma once

#include "data/difference.hpp"
#include "replay/scene.hpp"
#include "tool/traces.hpp"

namespace shim::tool {

Parameter one_trace_parameter();

/// --math-mode, --memory-limit, --rtol and --atol.
std::vector<Parameter> wish_parameters();

replay::Wishes wishes_of(const Arguments& arguments, replay::Purpose purpose);

/// Nothing if neither --rtol nor --atol was given. Otherwise one that was not is 0.
std::optional<Tolerance> tolerance_option(const Arguments& arguments);

/// Such as `cuBLAS 13.1.0 on NVIDIA H100`. It is safe on a terminal.
std::string recorded_place(const Trace& trace);

}  // namespace shim::tool
