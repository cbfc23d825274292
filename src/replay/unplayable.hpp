#pragma once

#include <stdexcept>

namespace shim::replay {

/// Why a call cannot be made again, as a clause such as "C is NULL". It is safe on a terminal.
struct Unplayable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace shim::replay
