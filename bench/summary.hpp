// The table at the end of a run.
#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

namespace bench {

/// Shows each benchmark's median beside that of the first configuration of its workload.
class Summary : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  struct Row {
    std::string name;  // workload/configuration
    std::vector<double> nanoseconds;
  };
  std::map<std::int64_t, Row> rows_;  // in the order of registration
};

}  // namespace bench
