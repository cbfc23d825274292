// The table at the end of a run.
#pragma once

#include <optional>
#include <vector>

#include "worker.hpp"

namespace bench {

struct Row {
  const Workload* workload;
  Configuration configuration;
  std::vector<Turn> turns = {};
  std::optional<double> bytes = {};  // that a call adds to the configuration's file

  [[nodiscard]] std::string name() const { return workload->name + '/' + configuration.name; }
  [[nodiscard]] int calls() const { return std::min(workload->calls, configuration.most_calls); }
};

/// Shows what each configuration adds to a direct call. A workload's rows must be together.
void print_summary(const std::vector<Row>& rows);

}  // namespace bench
