#include "tool/summary/report.hpp"

#include "base/text.hpp"

namespace shim::tool::summary {
namespace {

std::optional<double> per_nanosecond(double amount, const Tally& tally) {
  if (tally.timed_ns == 0) return std::nullopt;
  return amount / static_cast<double>(tally.timed_ns);
}

}  // namespace

std::optional<double> teraflops(const Tally& tally) {
  return per_nanosecond(tally.timed_operations / 1000, tally);
}

std::optional<double> gigabytes_per_second(const Tally& tally) {
  return per_nanosecond(tally.timed_bytes, tally);
}

std::string label_of(const Entry& entry) {
  const Routine named{{}, entry.routine.c_str(), {}};
  return std::string(trimmed(format("{} {}", named.source_name(), entry.shape.value_or(""))));
}

std::string count_text(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

}  // namespace shim::tool::summary
