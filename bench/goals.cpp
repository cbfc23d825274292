// What a call may cost.
#include <algorithm>
#include <array>
#include <cstdio>

#include "summary.hpp"

namespace bench {
namespace {

enum class Measure : std::uint8_t {
  added,
  added_over_base,
  ratio,
  least_ratio,  // the low end of the interval: at most 1 means that no cost could be shown
  bytes
};

struct Goal {
  const char* row;
  Measure measure;
  double most;
};

using enum Measure;
constexpr auto goals = std::to_array<Goal>({
    {"idle/Saxpy-256/check-off", added, 5},
    {"idle/Sgemm-32/check-off", added, 5},
    {"idle/Saxpy-256/check-args", added, 50},
    {"idle/Sgemm-32/check-args", added, 50},
    {"gpu/Saxpy-256/check-memory", added, 300},
    {"gpu/Sgemm-32/check-memory", added, 400},
    {"gpu/HalfGemm-4096/check-deep", ratio, 2},
    {"idle/Saxpy-256/trace-only", added, 100},
    {"idle/Saxpy-all-cores/trace-only", added, 100},
    {"idle/Sgemm-32/trace-only", added, 100},
    {"idle/Saxpy-256/trace", added_over_base, 100},
    {"idle/Saxpy-all-cores/trace", added_over_base, 100},
    {"idle/Sgemm-32/trace", added_over_base, 100},
    {"idle/Sgemm-32/trace-only", bytes, 100},
    {"idle/Sgemm-varied/trace-only", bytes, 100},
    {"idle/Sgemm-varied/log-only", added, 2000},
    {"gpu/Saxpy-256/log-only", added, 2000},
    {"gpu/Sgemm-32/log-only", added, 2000},
    {"gpu/Saxpy-256/gpu-time", added_over_base, 2500},
    {"gpu/Sgemm-32/gpu-time", added_over_base, 2500},
    {"gpu/Saxpy-256/trace", ratio, 1.10},
    {"gpu/Saxpy-8-threads/trace", ratio, 1.10},
    {"gpu/Sgemm-4096/trace", least_ratio, 1},
    {"pytorch/training-step/trace", ratio, 1.03},
});

struct Reading {
  std::string label;
  int decimals;
  std::optional<Estimate> estimate;
};

Reading reading_of(Measure measure, const Row& row, const Figures& figures) {
  switch (measure) {
    case added: return {"ns added", 1, figures.added.median()};
    case added_over_base:
      return {"ns over " + row.configuration.builds_on, 1, figures.added_over_base};
    case ratio: return {"times bare", 3, figures.ratio.median()};
    case least_ratio: return {"times bare, within noise", 4, figures.ratio.median()};
    case bytes: break;
  }
  if (!row.bytes) return {"bytes", 1, std::nullopt};
  return {"bytes", 1, Estimate{*row.bytes, *row.bytes, *row.bytes}};
}

const char* verdict(const Goal& goal, const Estimate& estimate) {
  if (goal.measure == least_ratio) return estimate.low <= goal.most ? "met" : "MISSED";
  if (estimate.value <= goal.most) return estimate.high <= goal.most ? "met" : "met, within noise";
  return estimate.low > goal.most ? "MISSED" : "MISSED, within noise";
}

}  // namespace

void print_goals(const std::vector<Row>& rows) {
  std::printf("\n%-32s %7s %-24s %9s %19s\n", "goal", "at most", "", "measured",
              "its 95% interval");
  for (const Goal& goal : goals) {
    const auto row = std::ranges::find(rows, goal.row, &Row::name);
    if (row == rows.end()) continue;
    const auto figures = figures_of(*row, rows);
    const auto [label, decimals, estimate] =
        figures ? reading_of(goal.measure, *row, *figures) : Reading{};
    std::printf("%-32s %7g %-24s", goal.row, goal.most, label.c_str());
    if (estimate) {
      for (const double each : {estimate->value, estimate->low, estimate->high})
        std::printf(" %9.*f", decimals, each);
    }
    std::printf("  %s\n", estimate ? verdict(goal, *estimate) : "NOT MEASURED");
  }
}

}  // namespace bench
