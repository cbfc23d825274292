// Which calls diff compares, and what it compares of them but for their numbers. No address is
// among that, since addresses change from run to run.
#pragma once

#include "trace/recorded_call.hpp"

namespace shim::tool::diff {

using trace::RecordedCall;

/// Each can explain a difference in the later ones.
enum class Cause : std::uint8_t { argument, mode, status, input, output };

/// A flag, a size, a mode or a status.
struct Field {
  enum class Form : std::uint8_t { value, pointer, ending };  // of a pointer, whether it is set
  static constexpr Word answered = 0, refused = 1, never_returned = 2;  // the endings

  Cause cause;
  std::string_view name;
  Word value;
  Enumeration enumeration = Enumeration::none;
  Form form = Form::value;
  std::string_view owner = {};  // the operand whose layout it is in
  std::int32_t group = -1;

  [[nodiscard]] bool is_like(const Field& other) const {
    return name == other.name && owner == other.owner && group == other.group;
  }
  [[nodiscard]] bool is_math_mode() const {
    return enumeration == Enumeration::math_mode || enumeration == Enumeration::compute_type;
  }
};

/// Housekeeping is left out, as long as it works and all that it sets is recorded with each call.
bool is_compared(const RecordedCall& call);

/// Whether a capture saw all the memory that the call depends on.
bool is_wholly_captured(const RecordedCall& call);

/// Replaces what the list holds. The names last as long as the call's Reader.
void list_fields(const RecordedCall& call, std::vector<Field>& into);

/// Visits the positions of the values that are numbers, such as alpha or a dot product.
void for_each_number(const HostValues& values, auto visit) {
  for_each_position(values.positions(), [&](std::size_t at) {
    if (values.type_at(at) != DataType::none) visit(at);
  });
}

}  // namespace shim::tool::diff
