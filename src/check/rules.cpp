#include "check/rules.hpp"

#include <array>

namespace shim {

std::span<const Rule> rules() {
  static constexpr std::array table{
#define RULE(name, severity, ...) Rule{Severity::severity, __VA_ARGS__},
#include "check/rules.inc"
#undef RULE
  };
  return table;
}

}  // namespace shim
