// Naming places in the program, for findings that point to an earlier call.
#pragma once

#include "base/stack.hpp"

namespace shim {

inline std::string place_of(const void* return_address) {
  return frames_at(return_address).front().text();
}

}  // namespace shim
