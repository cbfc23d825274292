// The short way through the shim, for calls like those that it has seen before.
#pragma once

#include "shim/process.hpp"

namespace shim {

/// Lets later calls of a routine skip the pipeline, if the options and the routine allow that.
void open_route(Process& process, Backend& backend, const Routine& routine);

/// For when the back end comes to depend on the caller.
void close_routes();

}  // namespace shim
