// The table at the end of a run.
#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

namespace bench {

/// Shows each benchmark's median, and what it adds to a direct call.
class Summary : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  struct Row {
    std::string name;  // workload/configuration
    std::vector<double> nanoseconds;
    std::vector<double> added;  // to the direct calls beside each batch
  };
  std::map<std::int64_t, Row> rows_;  // in the order of registration
};

}  // namespace bench
