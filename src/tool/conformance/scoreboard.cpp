#include "tool/conformance/scoreboard.hpp"

#include <numeric>

#include "base/json.hpp"
#include "tool/common/formatting.hpp"
#include "tool/common/shapes.hpp"

namespace shim::tool {
namespace {

using conformance::Verdict;

constexpr std::array<std::string_view, 8> verdict_names{
    "right", "untested", "refused", "wrong", "writes-outside", "not-repeatable", "crashed", "hung"};

/// A library need not offer every combination of types and options that the sweep tries. But it
/// must still take a call that it took when the trace was recorded.
bool is_allowed_refusal(const TestPlan& plan, const trace::RecordedCall& recorded, Status status) {
  const Call& call = recorded.call;
  const bool has_little_workspace =
      call.params->api == Api::v2 && recorded.header.workspace_size >= 0;
  const bool has_options = call.lt != nullptr || call.has(Role::type_a) || call.has(Role::type_x);
  return plan.is_sweep() && (status == Status::not_supported || status == Status::arch_mismatch ||
                             (status == Status::invalid_value && has_options) ||
                             (status == Status::alloc_failed && has_little_workspace));
}

double size_of_case(const conformance::TestCase& test) {
  const conformance::Sizes sizes = conformance::sizes_of(test);
  return std::accumulate(sizes.begin(), sizes.end(), 1.0,
                         [](double all, Word size) { return all * static_cast<double>(size + 1); });
}

std::string some_of(const std::set<std::string>& names) {
  constexpr std::size_t most = 4;
  std::vector<std::string> shown(
      names.begin(), std::next(names.begin(), static_cast<int>(std::min(most, names.size()))));
  return join(shown, ", ") +
         (names.size() > most ? format(" and {} more", names.size() - most) : "");
}

std::set<std::string> never_judged(const TestPlan& plan, const Scoreboard& board) {
  std::set<std::string> names;
  for (const Routine* each : plan.routines()) {
    if (!board.judged.contains(each)) names.emplace(each->name.view());
  }
  return names;
}

std::uint64_t calls_in(const Scoreboard& board) {
  std::uint64_t calls = 0;
  for (const auto& [verdict, count] : board.counts) calls += count;
  return calls;
}

std::vector<Slowdown> worst_slowdowns(const Scoreboard& board, std::size_t most) {
  std::vector<Slowdown> worst = board.slowdowns;
  std::ranges::sort(worst, std::greater(),
                    [](const Slowdown& each) { return each.nanoseconds / each.fastest; });
  worst.resize(std::min(worst.size(), most));
  return worst;
}

std::string table_text(const std::vector<Scoreboard>& boards) {
  std::string text;
  const auto row = [&](std::string_view heading, auto cell) {
    text += format("{:<16}", heading);
    for (const Scoreboard& board : boards) text += format(" {:>10}", cell(board));
    text += '\n';
  };
  if (boards.size() > 1)
    row("",
        [&](const Scoreboard& board) { return format("library {}", &board - boards.data() + 1); });
  for (std::size_t at = 0; at < verdict_names.size(); ++at) {
    std::string heading(verdict_names[at]);
    std::ranges::replace(heading, '-', ' ');
    row(heading, [&](const Scoreboard& board) { return board.count(static_cast<Verdict>(at)); });
  }
  if (boards.size() > 1)
    row("slower", [](const Scoreboard& board) { return board.slowdowns.size(); });
  return text;
}

std::string failure_text(const TestPlan& plan, const FailureGroup& group) {
  constexpr std::size_t width = 100, indent = 4;
  const conformance::TestCase test = plan.make(group.example);
  std::string text = format("\n{}: {} of {}\n", name_of(group.result.verdict),
                            calls_text(group.calls), some_of(group.routines));
  const auto line = [&](const std::string& words) {
    text += wrapped("  " + words, width, indent) + '\n';
  };
  if (!plan.is_sweep())
    line(format("In the trace: call {}, {}", test.recorded.seq,
                shape_label(plan.make({group.example.number}).recorded)));
  line("Smallest case: " + case_label(test));
  line("What happens: " + group.result.message);
  line(group.result.known_bug.empty()
           ? "It matches no known bug."
           : format("It meets the condition of the known bug {0}. See `cublas-shim explain {0}`.",
                    group.result.known_bug));
  if (!group.reproducer.empty()) line("Reproducer: " + printable(group.reproducer));
  return text;
}

std::string details_text(const TestPlan& plan, const Scoreboard& board) {
  std::string text;
  for (const auto& [key, group] : board.failures) text += failure_text(plan, group);
  if (!board.slowdowns.empty())
    text += "\nThe calls that are most slowed, against the fastest library:\n";
  for (const Slowdown& each : worst_slowdowns(board, 5)) {
    text += format("  {} instead of {}: {}\n", duration_text(std::llround(each.nanoseconds)),
                   duration_text(std::llround(each.fastest)), case_label(plan.make(each.id)));
  }
  const std::set<std::string> missed = never_judged(plan, board);
  if (!board.omissions.empty() || !missed.empty()) text += "\nNot tested:\n";
  for (const auto& [reason, omission] : board.omissions) {
    text += wrapped(format("  {}, because {}{}", calls_text(omission.calls), reason,
                           omission.routines.empty() ? ""
                                                     : format(" ({})", some_of(omission.routines))),
                    100, 4) +
            '\n';
  }
  if (!missed.empty())
    text += wrapped(format("  No call was checked for {}", some_of(missed)), 100, 4) + '\n';
  return text;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

std::string case_label(const conformance::TestCase& test) {
  const trace::RecordedCall& recorded = test.recorded;
  const Call& call = recorded.call;
  std::string text = shape_label(recorded);
  for (const Role step : {Role::lda, Role::ldb, Role::ldc, Role::ldd, Role::incx, Role::incy}) {
    if (!call.has(step) || call.is_grouped()) continue;
    text += call.lt != nullptr ? format(" ld{}={}", "abcd"[LtDescriptors::index_of(step)],
                                        call.lt->layout(step).ld)
                               : ' ' + argument_text(call, step);
  }
  if (recorded.header.math_mode != 0)
    text += ", " + choice_text(Enumeration::math_mode, recorded.header.math_mode, {});
  if (call.lt == nullptr && recorded.header.pointer_mode != 0)
    text += ", CUBLAS_POINTER_MODE_DEVICE";
  if (call.lt == nullptr && recorded.header.workspace_size >= 0)
    text += format(", a workspace of {} KiB", recorded.header.workspace_size >> 10);
  if (const Word target =
          call.lt != nullptr ? call.lt->sm_count_target : recorded.header.sm_count_target)
    text += format(", an SM count target of {}", target);
  if (test.algorithm.rank >= 0)
    text += format(", algorithm {} of the heuristic", test.algorithm.rank + 1);
  return test.algorithm.splits == 0 ? text
                                    : format("{} with {} splits", text, test.algorithm.splits);
}

void Scoreboard::add(const TestPlan& plan, const CaseId& id, const conformance::Result& result) {
  ++counts[result.verdict];
  if (result.verdict == Verdict::right) return void(judged.insert(&plan.routine_of(id.number)));
  const conformance::TestCase test = plan.make(id);
  const Call& call = test.recorded.call;
  const bool is_allowed =
      result.verdict == Verdict::refused && is_allowed_refusal(plan, test.recorded, result.status);
  if (result.verdict == Verdict::untested || is_allowed) {
    Omission& omission =
        omissions[is_allowed ? format("the library returns {}", shim::name_of(result.status))
                             : printable(result.message)];
    ++omission.calls;
    omission.routines.insert(call.routine->source_name());
    return;
  }
  judged.insert(call.routine);
  const std::string key =
      !result.known_bug.empty()
          ? format("{} {}", name_of(result.verdict), result.known_bug)
          : format("{} {} {} {} {}", name_of(result.verdict), static_cast<int>(call.family()),
                   call.params->api == Api::xt,
                   static_cast<int>(call.type_of(call.has(Role::a) ? Role::a : Role::x)),
                   static_cast<int>(result.status));
  FailureGroup& group = failures.try_emplace(key, FailureGroup{result, id}).first->second;
  if (size_of_case(test) < size_of_case(plan.make(group.example)) && !call.is_grouped())
    std::tie(group.result, group.example) = std::pair(result, id);
  ++group.calls;
  group.routines.insert(call.routine->source_name());
}

std::string results_text(const TestPlan& plan, const std::vector<Scoreboard>& boards,
                         double seconds) {
  const bool has_several = boards.size() > 1;
  const auto heading = [&](const Scoreboard& board) {
    return format("{}{}{}\n", has_several ? format("library {}: ", &board - boards.data() + 1) : "",
                  printable(board.description),
                  board.library.empty() ? "" : format(" ({})", printable(board.library)));
  };
  std::string text;
  for (const Scoreboard& board : boards) text += heading(board);
  text += format("{} {} in {:.1f} s\n\n", calls_text(calls_in(boards.front())),
                 plan.is_sweep() ? format("of a sweep with seed {}", plan.seed)
                                 : "of the trace, not counting repeats,",
                 seconds);
  text += table_text(boards);
  for (const Scoreboard& board : boards) {
    const std::string details = details_text(plan, board);
    text += has_several && !details.empty() ? "\n== " + heading(board) + details : details;
  }
  return text;
}

std::string results_json(const TestPlan& plan, const std::vector<Scoreboard>& boards,
                         double seconds) {
  std::string text;
  Json json(text);
  const auto write_names = [&](std::string_view key, const std::set<std::string>& names) {
    json.key(key).array([&] {
      for (const std::string& name : names) json.value(name);
    });
  };
  const auto if_any = [](const std::string& given) {
    return given.empty() ? std::nullopt : std::optional(given);
  };
  const auto write_library = [&](const Scoreboard& board) {
    json.field("path", if_any(board.library));
    json.field("description", board.description);
    json.key("counts").object([&] {
      for (std::size_t at = 0; at < verdict_names.size(); ++at)
        json.field(verdict_names[at], board.count(static_cast<Verdict>(at)));
    });
    json.key("failures").objects(board.failures, [&](const auto& entry) {
      const FailureGroup& group = entry.second;
      const conformance::TestCase test = plan.make(group.example);
      json.field("verdict", name_of(group.result.verdict));
      json.field("calls", group.calls);
      write_names("routines", group.routines);
      json.field("seq", plan.is_sweep() ? std::nullopt : std::optional(test.recorded.seq));
      json.field("case", case_label(test));
      json.field("message", group.result.message);
      json.field("known_bug", if_any(group.result.known_bug));
      json.field("reproducer", if_any(group.reproducer));
    });
    json.key("slower").objects(worst_slowdowns(board, SIZE_MAX), [&](const Slowdown& each) {
      json.field("case", case_label(plan.make(each.id)));
      json.field("time_ns", each.nanoseconds);
      json.field("fastest_ns", each.fastest);
    });
    json.key("not_tested").objects(board.omissions, [&](const auto& entry) {
      json.field("reason", entry.first);
      json.field("calls", entry.second.calls);
      write_names("routines", entry.second.routines);
    });
    write_names("unchecked_routines", never_judged(plan, board));
  };
  json.object([&] {
    json.field("seed", plan.seed);
    json.field("seconds", seconds);
    json.key("libraries").objects(boards, write_library);
  });
  return text + '\n';
}

}  // namespace shim::tool
