#include "summary.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace bench {
namespace {

double quantile(std::vector<double>& values, std::size_t quarters) {
  std::ranges::sort(values);
  return values[(values.size() - 1) * quarters / 4];
}

}  // namespace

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
    if (const auto direct = run.counters.find("direct"); direct != run.counters.end())
      row.added.push_back(row.nanoseconds.back() - direct->second);
  }
}

void Summary::Finalize() {
  std::printf("\n%-18s %-14s %11s %11s %8s  %s\n", "workload", "configuration", "ns a call",
              "added ns", "ratio", "quartiles of added");
  std::string workload;
  double bare = 0;
  for (auto& [index, row] : rows_) {
    const double median = quantile(row.nanoseconds, 2);
    const std::size_t slash = row.name.rfind('/');
    const bool first =
        std::exchange(workload, row.name.substr(0, slash)) != row.name.substr(0, slash);
    if (first) bare = median;
    if (row.added.empty()) {
      for (const double each : row.nanoseconds) row.added.push_back(each - bare);
    }
    const double added = quantile(row.added, 2);
    std::printf("%-18s %-14s %11.1f %+11.1f %8.2f  %+.1f to %+.1f\n", first ? workload.c_str() : "",
                &row.name[slash + 1], median, added, median / (median - added),
                quantile(row.added, 1), quantile(row.added, 3));
  }
}

}  // namespace bench
