// What --math-mode changes.
#pragma once

#include <string>

#include "api/param.hpp"

namespace shim::replay {

/// A handle's mode does not reach a call that names its compute type, so that changes too.
struct MathMode {
  std::string_view name;
  Word of_handle;
  ComputeType of_floats, of_doubles;

  /// These take what was recorded.
  [[nodiscard]] Word handle_mode(Word mode) const;
  [[nodiscard]] Word compute_type(Word compute, DataType inputs) const;
};

/// Null if there is none of that name.
const MathMode* find_math_mode(std::string_view name);

/// As "a|b".
std::string math_mode_names();

}  // namespace shim::replay
