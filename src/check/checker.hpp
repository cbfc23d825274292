// Runs the rules before and after a call.
#pragma once

#include "check/reporter.hpp"

namespace shim {

class Checker {
 public:
  explicit Checker(const Options& options) : reporter_(options) {}

  /// Whether any rule could apply to a routine.
  static bool concerns(const Routine& routine);

  /// Reports what is wrong. Returns success, or else the status to refuse the call with.
  Status before(Inspection& inspection);

  /// Reports what only a refusal by the back end confirms.
  void after_failure(Inspection& inspection);

 private:
  Status report_from(std::size_t first, const Inspection& inspection);

  Reporter reporter_;
};

}  // namespace shim
