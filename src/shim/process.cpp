#include "shim/process.hpp"

#include <algorithm>

#include "base/run_report.hpp"
#include "base/text.hpp"
#include "device/wrong_runtime.hpp"
#include "shim/entry.hpp"

namespace shim {
namespace {

void warn_of_idle_globs(const std::string& filter) {
  for (const std::string& given : split(filter, ',')) {
    const std::string glob = given.substr(given.starts_with('!') ? 1 : 0);
    if (std::ranges::any_of(routines(), [&](const Routine& each) { return each.matches(glob); }))
      continue;
    std::vector<std::string> names;
    for (const Routine& each : routines()) names.push_back(each.source_name());
    const std::string in_full = glob.starts_with("cublas") ? glob : "cublas" + glob;
    say(format("the filter '{}' matches no routine; did you mean '{}'?", printable(glob),
               nearest(in_full, names)));
  }
}

/// A new handle is the moment to look for a new copy of cuBLAS, and a legacy status may be owed.
bool always_matters(const Routine& routine) {
  return routine.shape->family == Family::create || routine.id == RoutineId::cublasGetError;
}

}  // namespace

Router& router() {
  static constinit Lazy<Router> router;
  return router.get([] { return new Router(options()); });
}

Process::Process() : own_code(shim::own_code()) {
  report_to_run(RunEvent::first_call);
  warn_of_idle_globs(options.filter);
  if (options.backend == BackendChoice::host) explain_wrong_runtime();
  if (options.check != CheckLevel::off) checker.emplace(options);
  if (options.logs()) log.emplace(options);
  for (const Routine& routine : routines()) {
    recorded[routine.index()] = log && selected_by(options.filter, routine);
    // With a log, every call is counted, so that a filter does not change the calls' numbers.
    ignored[routine.index()] =
        !log && !(checker && Checker::concerns(routine)) && !always_matters(routine);
  }
}

void close_shortcuts() {
  for (std::atomic<void*>& shortcut : shortcuts) shortcut = nullptr;
}

}  // namespace shim
