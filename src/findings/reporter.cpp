#include "findings/reporter.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/cold_lock.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/lazy.hpp"
#include "base/loader.hpp"
#include "base/messages.hpp"
#include "base/run_events.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"
#include "findings/current_mark.hpp"
#include "findings/finding_text.hpp"
#include "stacks/folding.hpp"
#include "stacks/python_stack.hpp"

namespace shim {
namespace {

constexpr std::size_t most_records_per_site = 100;
constexpr std::size_t most_sites_per_line = 100;
constexpr std::size_t most_layer_kinds_printed = 5;

constinit Lazy<Reporter> process_reporter;

/// pytest keeps a text such as `test_a.py::test_b (call)` in this environment variable.
std::string current_test() {
  const char* test = std::getenv("PYTEST_CURRENT_TEST");
  const std::string text = test == nullptr ? "" : test;
  return text.ends_with(" (call)") ? text.substr(0, text.rfind(' ')) : text;
}

/// Frame::text has only base names, so the key adds the full paths.
std::string key_of(const Frame& frame) { return frame.text() + frame.file + frame.module; }

/// Returns the frames that distinguish one site from another. In a Python program it drops the
/// folded native frames, because one Python line can reach cuBLAS by several paths through a
/// framework.
std::vector<Frame> distinguishing_frames(const std::vector<Frame>& stack) {
  const std::vector<bool> folded = folded_frames(stack);
  std::vector<Frame> telling;
  for (std::size_t at = 0; at < stack.size(); ++at) {
    if (!folded[at] || stack[at].is_python || !stack.back().is_python) telling.push_back(stack[at]);
  }
  return telling;
}

/// Each distinct frame is included once, so recursion of any depth gives the same key.
std::string key_of(const std::vector<Frame>& stack) {
  std::vector<std::string> keys;
  for (const Frame& frame : distinguishing_frames(stack)) {
    if (std::ranges::count(keys, key_of(frame)) == 0) keys.push_back(key_of(frame));
  }
  return join(keys, "\n");
}

/// Returns whether the module is the site's first of its kind of layer.
bool add_module(Reporter::Site& site, const std::string& module) {
  if (module.empty() || !site.modules.insert(module).second) return false;
  if (site.layer_kinds.empty()) site.first_layer_kind = layer_kind(module);
  return site.layer_kinds.insert(layer_kind(module)).second;
}

/// Returns a text such as "layers.*.down_proj (32 modules)".
std::string modules_text(const Reporter::Site& site) {
  if (site.modules.size() <= 1) return site.modules.empty() ? "" : printable(*site.modules.begin());
  const std::size_t other_kinds = site.layer_kinds.size() - 1;
  return format("{}{} ({} modules)", printable(site.first_layer_kind),
                other_kinds == 0 ? "" : " and " + counted(other_kinds, "other kind") + " of layer",
                site.modules.size());
}

SiteCount count_at(const Reporter::Site& site, std::uint64_t count) {
  SiteCount all = site.description;
  if (all.severity == Severity::note) return {all.severity, all.rule, count};
  all.count = count;
  all.modules = modules_text(site);
  all.stack = distinguishing_frames(site.stack);
  if (const std::optional<int> rank = process_rank()) all.ranks.insert(*rank);
  return all;
}

/// Tells `run` of the findings that it has not heard of yet, and returns whether that worked.
bool tell_run_of(Reporter::Site& site) {
  constexpr std::array events{RunEvent::note, RunEvent::warning, RunEvent::error};
  SiteCount news;
  {
    const ColdLock lock;
    news = count_at(site, site.count - std::exchange(site.count_told, site.count));
  }
  if (news.count == 0 ||
      tell_run(events.at(static_cast<std::size_t>(news.severity)), news.encoded()))
    return true;
  const ColdLock lock;
  site.count_told -= news.count;
  return false;
}

}  // namespace

Reporter::Reporter(const Options& options) : process_(process_id()) {
  if (!options.findings.empty()) json_.emplace("findings", options.findings);
  if (options.suppress.empty()) return;
  std::vector<std::string> problems;
  suppressions_ = Suppressions::from_file(options.suppress, problems);
  for (const std::string& problem : problems) say(problem);
}

void Reporter::reset_after_fork() {
  if (std::exchange(process_, process_id()) == process_id()) return;
  for (auto& [key, site] : sites_) {
    site.count = site.count_told = 0;
    site.recorded.clear();
    site.modules.clear();
    site.layer_kinds.clear();
  }
}

Reporter::Site& Reporter::find_or_add_site(const Routine& routine, const Finding& finding,
                                           StackId stack) {
  const PythonStack python = python_stack(stack);
  const Frame caller = frames_at(return_addresses(python.native).front()).front();
  const bool is_own =
      python.frames.empty() && routine.is_known() && !may_be_fortran_wrapper(caller);
  const bool needs_stack = !is_own || suppressions_.looks_at_stacks();
  const std::vector<Frame> frames = needs_stack ? frames_in(stack) : std::vector{caller};
  const Frame call = is_own ? caller : first_own_frame(frames);
  const Rule& violated = rule(finding.rule);
  Site fresh{{.severity = finding.severity(),
              .rule = std::string(violated.id),
              .routine = std::string(routine.source_name()),
              .message = finding.message,
              .hint = finding.hint,
              .frame = call,
              .is_backward = python.is_backward},
             {},
             suppressions_.matches(violated, routine, caller.module, frames)};
  const std::string line =
      format("{}{}{}{}{}", fresh.description.where(), name_of(finding.severity()), finding.argument,
             key_of(call), fresh.suppressed);
  {
    const ColdLock lock;
    const std::vector<Site*>& known = by_line_[line];
    if (known.size() >= (fresh.suppressed ? 1 : most_sites_per_line)) return *known.back();
  }
  fresh.stack = frames_in(stack);  // this calls dladdr, so the lock is released around it
  const ColdLock lock;
  std::vector<Site*>& known = by_line_[line];
  const auto [entry, is_new] = sites_.try_emplace(line + key_of(fresh.stack), fresh);
  if (is_new) known.push_back(in_order_.emplace_back(&entry->second));
  return entry->second;
}

Reporter::Site& Reporter::site_of(const CallOrigin& call, const Finding& finding) {
  const Key key{call.stack, call.routine->id, finding.rule, finding.severity(), finding.argument};
  {
    const ColdLock lock;
    if (const auto known = by_stack_.find(key); known != by_stack_.end()) return *known->second;
  }
  Site& site = find_or_add_site(*call.routine, finding, call.stack);
  const ColdLock lock;
  return *(by_stack_[key] = &site);
}

void Reporter::report(Site& site, const CallOrigin& call, const Finding& finding, bool refused) {
  const PythonStack python = python_stack(call.stack);
  Occurrence occurrence{call,          finding, site.stack, refused, python.is_backward,
                        python.module, "",      ""};
  bool print = false;
  bool record = false;
  {
    const ColdLock lock;
    reset_after_fork();
    const bool is_first_refusal = refused && !std::exchange(site.was_refused, true);
    const bool is_new_kind = add_module(site, python.module);
    print = ++site.count == 1 || is_first_refusal ||
            (is_new_kind && site.layer_kinds.size() <= most_layer_kinds_printed);
    if (site.suppressed) return;
    record = json_ && ((site.recorded.size() < most_records_per_site &&
                        site.recorded.insert(finding.message + python.module).second) ||
                       print);
    occurrence.mark = finding.mark.value_or(current_mark());
  }
  if (print || record) occurrence.test = current_test();
  // The ranks of a job usually make the same mistake, and then only the first prints it.
  if (print && finding.severity() != Severity::note &&
      is_first_rank_with(format("{} {:x} {} {} {} {}", site.description.where(),
                                checksum(key_of(site.stack)), name_of(finding.severity()),
                                finding.argument, refused, python.module))) {
    standard_error().write(as_text(occurrence));
    CPython::tell_if_unsupported();
  }
  if (record) json_->write(as_json(occurrence));
  // The process may die before it can send its final counts.
  if (print && finding.severity() != Severity::note) tell_run_of(site);
}

int Reporter::close() {
  Tally tally;
  tally.calls = calls_so_far();
  std::vector<Site*> reported;
  {
    const ColdLock lock;
    reset_after_fork();
    for (Site* site : in_order_) {
      if (site->suppressed) tally.suppressed += site->count;
      if (!site->suppressed && site->count > 0)
        tally.add(count_at(*reported.emplace_back(site), site->count));
    }
  }
  if (std::ranges::all_of(reported, [](Site* site) { return tell_run_of(*site); }) &&
      tell_run(RunEvent::totals, format("{} {}", tally.calls, tally.suppressed)))
    return 0;
  const bool has_error = tally.count_of(Severity::error) > 0,
             has_warning = tally.count_of(Severity::warning) > 0;
  const std::string text = has_error || has_warning ? tally.text("") : tally.notes_text();
  if (!text.empty() && !options().quiet) say(text);
  return options().exit_code_for(has_error, has_warning);
}

Reporter& the_reporter() {
  return process_reporter.get([] { return new Reporter(options()); });
}

Reporter* the_reporter_if_made() { return process_reporter.if_made(); }

}  // namespace shim
