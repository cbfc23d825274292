// Telling the user about findings.
#pragma once

#include <optional>

#include "base/line_writer.hpp"
#include "base/options.hpp"
#include "check/inspection.hpp"

namespace shim {

class Reporter {
 public:
  explicit Reporter(const Options& options);

  void report(const Inspection& inspection, const Finding& finding);

 private:
  std::optional<LineWriter> json_;
};

}  // namespace shim
