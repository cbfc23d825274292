#include "summary.hpp"

#include <algorithm>
#include <cstdio>

namespace bench {

bool Summary::ReportContext(const Context& context) {
  PrintBasicContext(&GetErrorStream(), context);
  return true;
}

void Summary::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.run_type != Run::RT_Iteration) continue;
    Row& row = rows_[run.family_index];
    row.name = run.run_name.function_name;
    row.nanoseconds.push_back(run.GetAdjustedRealTime());
  }
}

void Summary::Finalize() {
  std::printf("\n%-16s %-14s %12s %12s %8s\n", "workload", "configuration", "ns a call", "added ns",
              "ratio");
  std::string workload;
  double baseline = 0;
  for (auto& [index, row] : rows_) {
    std::ranges::sort(row.nanoseconds);
    const double median = row.nanoseconds[row.nanoseconds.size() / 2];
    const std::size_t slash = row.name.rfind('/');
    const char* configuration = &row.name[slash + 1];
    if (row.name.substr(0, slash) == workload) {
      std::printf("%-16s %-14s %12.1f %+12.1f %8.2f\n", "", configuration, median,
                  median - baseline, median / baseline);
      continue;
    }
    workload = row.name.substr(0, slash);
    baseline = median;
    std::printf("%-16s %-14s %12.1f\n", workload.c_str(), configuration, median);
  }
}

}  // namespace bench
