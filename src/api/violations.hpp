// What is illegal about a call's arguments, and what real cuBLAS makes of it.
#pragma once

#include "api/contract.hpp"

namespace shim {

enum class Flaw : std::uint8_t {
  null_handle,
  null_scalar,
  unreadable_array,
  bad_choice,
  negative_size,
  empty_batch,
  small_leading_dimension,
  bad_increment,
  bad_element_size,
  unsupported_types,
  in_place_layout,
};

struct Violation {
  Flaw flaw;
  Role role;       // the argument at fault
  Role operand;    // the operand that it describes, if any
  Status refusal;  // what cuBLAS 13.1 returns: success where it lets the call pass
  bool crashes;    // cuBLAS may follow the pointer instead of refusing
  bool doubtful;   // other versions may take it, so it is a mistake only once cuBLAS has refused
};

/// How many values, from 0 up, a flag or a size may have. 0 if no rule limits the parameter.
std::uint32_t legal_values_of(const Param& param);

class Violations {
 public:
  /// The search leaves out doubtful ones unless `thorough`. For a grouped call it covers only
  /// what the groups share.
  Violations(const Call& call, const Contract& contract, bool thorough);

  [[nodiscard]] const Violation* begin() const { return list_.data(); }
  [[nodiscard]] const Violation* end() const { return list_.data() + count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }

  /// The status that cuBLAS gives the call.
  [[nodiscard]] Status refusal() const;

 private:
  friend class ViolationSearch;

  std::array<Violation, max_params> list_;
  std::size_t count_ = 0;
};

}  // namespace shim
