// From the turns that were timed to the figures that are shown.
#pragma once

#include <optional>
#include <vector>

#include "worker.hpp"

namespace bench {

/// One workload in one configuration.
struct Row {
  const Workload* workload;
  Configuration configuration;
  std::vector<Turn> turns = {};
  std::optional<double> bytes = {};  // that a call adds to the configuration's file
  std::chrono::nanoseconds spent = {};
  bool failed = false;

  [[nodiscard]] std::string name() const { return workload->name + '/' + configuration.name; }
  [[nodiscard]] std::string base_name() const {
    return workload->name + '/' + configuration.builds_on;
  }
  [[nodiscard]] int calls() const { return std::min(workload->calls, configuration.most_calls); }
};

/// A median, and its 95% confidence interval.
struct Estimate {
  double value, low, high;
};

/// One value for each turn. It must not be empty.
class Sample {
 public:
  explicit Sample(std::vector<double> values);

  [[nodiscard]] double quantile(double share) const;
  [[nodiscard]] double mean() const;
  [[nodiscard]] Estimate median() const;

 private:
  std::vector<double> sorted_;
};

/// Times are in nanoseconds a call.
struct Figures {
  Sample time, added, ratio;
  std::optional<Estimate> added_over_base = {};  // beyond what `builds_on` adds
};

/// Nothing if the row, or one that it is held against, has no turn.
std::optional<Figures> figures_of(const Row& row, const std::vector<Row>& rows);

}  // namespace bench
