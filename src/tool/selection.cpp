#include "tool/selection.hpp"

#include <charconv>

#include "base/line_writer.hpp"
#include "base/text.hpp"
#include "tool/traces.hpp"

namespace shim::tool {
namespace {

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && stop == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

Range range_option(const Arguments& arguments, const std::string& option) {
  if (!arguments.has(option)) return {};
  const std::string text = arguments.value(option);
  const std::size_t dash = text.find('-');
  const std::optional<std::uint64_t> first = whole_number(text.substr(0, dash));
  std::optional<std::uint64_t> last = first;
  if (dash != std::string::npos)
    last = dash + 1 == text.size() ? UINT64_MAX : whole_number(text.substr(dash + 1));

  const auto refusal = [&](const char* reason) {
    return Failure(format("{} '{}': {}", option, printable(text), reason));
  };
  if (!first || !last) throw refusal("give a number or a range, such as 7, 10-20 or 10-");
  if (*first == 0) throw refusal("the numbers start at 1");
  if (*last < *first) throw refusal("the range ends before it starts");
  return {*first, *last};
}

std::optional<std::uint64_t> count_option(const Arguments& arguments, const std::string& option) {
  if (!arguments.has(option)) return std::nullopt;
  if (const auto count = whole_number(arguments.value(option))) return count;
  throw Failure(
      format("{} '{}': give a count, such as 20", option, printable(arguments.value(option))));
}

std::vector<Parameter> Selection::parameters(std::initializer_list<Parameter> more) {
  std::vector<Parameter> all{
      traces_parameter(),
      {"--call", "RANGE", "Only the calls with this seq: 7, 10-20 or 10-"},
      {"--thread", "RANGE", "Only the calls of these threads"},
      {"--filter", "GLOBS", "Only these routines, such as '*gemm*,!*Batched*'"},
      {"--failed", "", "Only the calls that failed or never returned"}};
  all.insert(all.end(), more);
  return all;
}

Selection::Selection(const Arguments& arguments)
    : calls_(range_option(arguments, "--call")),
      threads_(range_option(arguments, "--thread")),
      globs_(arguments.value("--filter")),
      only_failed_(arguments.has("--failed")),
      takes_all_(!arguments.has("--call") && !arguments.has("--thread") && globs_.empty() &&
                 !only_failed_) {
  // No more than a warning: a trace from a later release may hold such a routine.
  for (const std::string& glob : split(globs_, ',')) {
    const std::string problem = check_routine_glob(glob.substr(glob.starts_with('!') ? 1 : 0));
    if (!problem.empty()) say("the filter " + problem);
  }
}

bool Selection::passes(const trace::RecordedCall& call) {
  if (!calls_.holds(call.seq) || !threads_.holds(call.circumstances.thread)) return false;
  if (only_failed_ && call.returned() && !call.failed()) return false;
  const auto [entry, is_new] = routines_.try_emplace(&call.called());
  if (is_new) entry->second = selected_by(globs_, call.called());
  return entry->second;
}

}  // namespace shim::tool
