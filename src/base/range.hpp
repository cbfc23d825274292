// A range of call numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shim {

struct Range {
  std::uint64_t first = 1, last = UINT64_MAX;

  [[nodiscard]] bool contains(std::uint64_t number) const {
    return number >= first && number <= last;
  }
};

/// Reads `7`, `10-20`, `10-` or `-20` and returns nothing, or returns what is wrong with it.
std::string parse_range(std::string_view text, Range& into);

}  // namespace shim
