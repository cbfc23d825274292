#include "summary.hpp"

#include <cstdio>
#include <utility>

namespace bench {
namespace {

void print_figures(const Row& row, const Figures& figures) {
  const bool long_calls = row.workload->includes_gpu || row.workload->target == Target::pytorch;
  const double unit = long_calls ? 1000 : 1;
  const Sample& added = figures.added;
  const Estimate ratio = figures.ratio.median();
  std::printf(" %9.1f %+9.1f %+9.1f %+9.1f %+9.1f %s %8.3f %8.3f %8.3f",
              figures.time.median().value / unit, added.median().value / unit,
              added.quantile(0.25) / unit, added.quantile(0.75) / unit, added.mean() / unit,
              long_calls ? "us" : "ns", ratio.value, ratio.low, ratio.high);
  if (figures.added_over_base) {
    std::printf("  %+.1f over %s", figures.added_over_base->value / unit,
                row.configuration.builds_on.c_str());
  }
  if (row.bytes) std::printf("  %.1f bytes", *row.bytes);
}

}  // namespace

void print_summary(const std::vector<Row>& rows) {
  std::printf("\n%-16s %5s %9s %9s %19s %9s    %8s %17s\n", "", "turns", "a call", "added",
              "its quartiles", "its mean", "ratio", "its 95% interval");
  std::string heading;
  for (const Row& row : rows) {
    const Workload& workload = *row.workload;
    if (std::exchange(heading, workload.name) != workload.name) {
      std::printf("%s", heading.c_str());
      if (workload.threads > 1) std::printf(" (on each of %zu)", workload.threads);
      std::printf("\n");
    }
    std::printf("  %-14s %5zu", row.configuration.name.c_str(), row.turns.size());
    if (const auto figures = figures_of(row, rows)) print_figures(row, *figures);
    std::printf("%s\n", row.failed ? "  FAILED" : "");
  }
}

}  // namespace bench
