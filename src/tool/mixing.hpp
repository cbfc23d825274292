// A quick hash of a few words, for tables and comparisons that last one run.
#pragma once

#include <cstdint>

#include "base/scatter.hpp"

namespace shim::tool {

/// Takes one more word into a hash. Its high bits and its low bits can both index a table.
constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = scattered(hash ^ word ^ 0x5bd1e995U);
  return hash ^ hash >> 32U;
}

}  // namespace shim::tool
