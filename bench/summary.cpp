#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <numeric>

namespace bench {
namespace {

class Sample {
 public:
  template <class Measure>
  Sample(const std::vector<Turn>& turns, Measure measure) {
    for (const Turn& turn : turns) values_.push_back(measure(turn));
    std::ranges::sort(values_);
  }

  [[nodiscard]] double quantile(double share) const {
    const double place = std::clamp(share, 0.0, 1.0) * (count() - 1);
    return std::lerp(values_[static_cast<std::size_t>(place)],
                     values_[static_cast<std::size_t>(std::ceil(place))], std::fmod(place, 1));
  }
  [[nodiscard]] double median() const { return quantile(0.5); }
  [[nodiscard]] double mean() const {
    return std::accumulate(values_.begin(), values_.end(), 0.0) / count();
  }

  /// An end of the median's 95% confidence interval, from ranks alone. `side` is -1 or 1.
  [[nodiscard]] double bound(int side) const {
    return quantile(0.5 + side * (0.98 / std::sqrt(count()) + 0.5 / count()));
  }

 private:
  [[nodiscard]] double count() const { return static_cast<double>(values_.size()); }

  std::vector<double> values_;
};

struct Medians {
  double through, added;
};

/// `earlier` has the same workload's rows so far.
void print_row(const Row& row, std::map<std::string, Medians>& earlier) {
  const Configuration& configuration = row.configuration;
  std::printf("  %-14s %5zu", configuration.name.c_str(), row.turns.size());
  const auto base = earlier.find(configuration.builds_on);
  const bool unpaired = configuration.slows_direct_calls;
  if (row.turns.empty() || (unpaired && base == earlier.end())) return;

  const auto bare = [&](const Turn& turn) { return unpaired ? base->second.through : turn.direct; };
  const Sample through(row.turns, [](const Turn& turn) { return turn.through; });
  const Sample added(row.turns, [&](const Turn& turn) { return turn.through - bare(turn); });
  const Sample ratio(row.turns, [&](const Turn& turn) { return turn.through / bare(turn); });
  const double unit = row.workload->includes_gpu || row.workload->time == nullptr ? 1000 : 1;
  std::printf(" %9.1f %+9.1f %+9.1f %+9.1f %+9.1f %8.3f %8.3f %8.3f %s", through.median() / unit,
              added.median() / unit, added.quantile(0.25) / unit, added.quantile(0.75) / unit,
              added.mean() / unit, ratio.median(), ratio.bound(-1), ratio.bound(1),
              unit == 1 ? "ns" : "us");
  if (base != earlier.end() && !unpaired)
    std::printf("  %+.1f over %s", (added.median() - base->second.added) / unit,
                base->first.c_str());
  if (row.bytes) std::printf("  %.1f bytes", *row.bytes);
  earlier[configuration.name] = {through.median(), added.median()};
}

}  // namespace

void print_summary(const std::vector<Row>& rows) {
  std::printf("\n%-16s %5s %9s %9s %19s %9s %8s %17s\n", "", "turns", "a call", "added",
              "its quartiles", "its mean", "ratio", "its 95% interval");
  const Workload* workload = nullptr;
  std::map<std::string, Medians> earlier;
  for (const Row& row : rows) {
    if (row.workload != workload) {
      workload = row.workload;
      earlier.clear();
      std::printf(workload->threads > 1 ? "%s (on each of %zu)\n" : "%s\n", workload->name.c_str(),
                  workload->threads);
    }
    print_row(row, earlier);
    std::printf("\n");
  }
  std::fflush(stdout);
}

}  // namespace bench
