#include "tool/replay/result_printer.hpp"

#include <algorithm>
#include <numeric>

#include "base/json.hpp"
#include "base/text.hpp"
#include "tool/common/formatting.hpp"
#include "tool/common/shapes.hpp"

namespace shim::tool {
namespace {

constexpr std::uint64_t max_calls_shown = 10;
constexpr std::size_t max_omissions = 40, max_calls_named = 5;

struct Wording {
  const char* in_json;
  const char* in_totals;
};

constexpr std::array<Wording, 5> wordings{{
    {"identical", "equal bit for bit"},
    {"close", "within the tolerance"},
    {"same-status", "with no data to compare"},
    {"differs", "different"},
    {"not-replayed", "not replayed"},
}};

}  // namespace

void ResultPrinter::add(const trace::RecordedCall& call, const ReplayResult& result) {
  ++counts_[static_cast<std::size_t>(result.outcome)];
  if (as_json_) return add_json(call, result);
  if (result.outcome == ReplayOutcome::not_replayed)
    return add_omission(call, result.details.at(0));
  if (result.dropped_algorithm) ++dropped_algorithms_;
  if (result.outcome == ReplayOutcome::close && result.error > largest_error_) {
    largest_error_ = *result.error;
    largest_error_at_ = call.seq;
  }
  if (result.details.empty() || ++shown_ > max_calls_shown) return;
  output_.write(
      format("call {}, {}:\n  {}\n", call.seq, shape_label(call), join(result.details, "\n  ")));
  output_.flush();  // the next call may crash
}

void ResultPrinter::add_json(const trace::RecordedCall& call, const ReplayResult& result) {
  const auto name = [](std::optional<Status> status) {
    return status ? std::optional(name_of(*status)) : std::nullopt;
  };
  Json json(output_.text);
  json.object([&] {
    json.field("seq", call.seq);
    json.field("routine", call.called().name.view());
    json.field("verdict", wordings[static_cast<std::size_t>(result.outcome)].in_json);
    json.field("status", name(result.status));
    json.field("recorded_status",
               name(call.returned() ? std::optional(call.call.status) : std::nullopt));
    json.field("norm_error", result.error);
    json.field("dropped_algorithm", result.dropped_algorithm);
    json.key("details").array([&] {
      for (const std::string& line : result.details) json.value(trimmed(line));
    });
  });
  output_.write("\n");
}

void ResultPrinter::add_omission(const trace::RecordedCall& call, const std::string& reason) {
  Omission like{printable(call.called().source_name()), reason};
  if (omissions_.size() >= max_omissions) like = {"other routines", "--json tells why"};
  auto found = std::ranges::find_if(omissions_, [&](const Omission& each) {
    return each.reason == like.reason && each.routine == like.routine;
  });
  if (found == omissions_.end()) found = omissions_.insert(found, like);
  if (++found->count <= max_calls_named) found->first_calls.push_back(std::to_string(call.seq));
}

void ResultPrinter::print_omissions() {
  if (shown_ > max_calls_shown)
    output_.write(format("and {} more, which --json lists\n", shown_ - max_calls_shown));
  for (const Omission& each : omissions_) {
    output_.write(format("not replayed: {} of {} ({}{}): {}\n", calls_text(each.count),
                         each.routine, join(each.first_calls, ", "),
                         each.count > max_calls_named ? ", ..." : "", each.reason));
  }
  if (dropped_algorithms_ != 0) {
    output_.write(
        format("in {}, cuBLASLt chose the algorithm, since the recorded one is not valid here\n",
               calls_text(dropped_algorithms_)));
  }
}

void ResultPrinter::print_totals() {
  if (as_json_) return;
  if (largest_error_at_ != 0) {
    output_.write(
        format("the largest error within the tolerance is {:.3g} of the norm, in call {}\n",
               largest_error_, largest_error_at_));
  }
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < counts_.size(); ++at) {
    if (counts_[at] != 0) parts.push_back(format("{} {}", counts_[at], wordings[at].in_totals));
  }
  const std::uint64_t total = std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
  output_.write(format("{}: {}\n", calls_text(total), join(parts, ", ")));
}

int ResultPrinter::exit_code(const Trace& trace) const {
  constexpr int differs = 1, incomplete = 3;
  if (count(ReplayOutcome::differs) != 0) return differs;
  return count(ReplayOutcome::not_replayed) != 0 || !trace.problems().empty() ? incomplete : 0;
}

}  // namespace shim::tool
