#include "figures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {
namespace {

template <class Measure>
Sample sample(const Row& row, Measure measure) {
  std::vector<double> values(row.turns.size());
  std::ranges::transform(row.turns, values.begin(), measure);
  return Sample(std::move(values));
}

Estimate difference(const Estimate& a, const Estimate& b) {
  const double value = a.value - b.value;
  return {value, value - std::hypot(a.value - a.low, b.high - b.value),
          value + std::hypot(a.high - a.value, b.value - b.low)};
}

const Row* base_of(const Row& row, const std::vector<Row>& rows) {
  const auto base = std::ranges::find(rows, row.base_name(), &Row::name);
  return base == rows.end() || base->turns.empty() ? nullptr : &*base;
}

}  // namespace

Sample::Sample(std::vector<double> values) : sorted_(std::move(values)) {
  std::ranges::sort(sorted_);
}

double Sample::quantile(double share) const {
  const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(sorted_.size() - 1);
  return std::lerp(sorted_[static_cast<std::size_t>(place)],
                   sorted_[static_cast<std::size_t>(std::ceil(place))], std::fmod(place, 1));
}

double Sample::mean() const {
  return std::accumulate(sorted_.begin(), sorted_.end(), 0.0) / static_cast<double>(sorted_.size());
}

/// The interval comes from ranks alone, so a few slow turns do not widen it.
Estimate Sample::median() const {
  const auto count = static_cast<double>(sorted_.size());
  const double reach = 0.98 / std::sqrt(count) + 0.5 / count;
  return {quantile(0.5), quantile(0.5 - reach), quantile(0.5 + reach)};
}

std::optional<Figures> figures_of(const Row& row, const std::vector<Row>& rows) {
  const Row* base = base_of(row, rows);
  const bool paired = !row.configuration.slows_direct_calls;
  if (row.turns.empty() || (!paired && base == nullptr)) return std::nullopt;

  const double elsewhere = paired ? 0 : sample(*base, &Turn::through).median().value;
  const auto bare = [&](const Turn& turn) { return paired ? turn.direct : elsewhere; };
  const auto added = [&](const Turn& turn) { return turn.through - bare(turn); };
  Figures figures{sample(row, &Turn::through), sample(row, added),
                  sample(row, [&](const Turn& turn) { return turn.through / bare(turn); })};
  if (paired && base != nullptr)
    figures.added_over_base = difference(figures.added.median(), sample(*base, added).median());
  return figures;
}

}  // namespace bench
