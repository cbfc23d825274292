// One thing that is wrong with one call.
#pragma once

#include <string>

#include "api/enums.hpp"
#include "check/rules.hpp"

namespace shim {

struct Finding {
  RuleId rule;
  std::string argument;  // as NVIDIA's header names it
  std::string message;
  std::string hint = {};
  /// Not success if the call would crash: the status to refuse it with.
  Status fatal = Status::success;
};

}  // namespace shim
