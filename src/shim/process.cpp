#include "shim/process.hpp"

#include "base/run_report.hpp"
#include "base/text.hpp"
#include "device/wrong_runtime.hpp"
#include "shim/entry.hpp"

namespace shim {
namespace {

void warn_of_idle_globs(const std::string& filter) {
  for (const std::string& given : split(filter, ',')) {
    const std::string problem = check_routine_glob(given.substr(given.starts_with('!') ? 1 : 0));
    if (!problem.empty()) say("the filter " + problem);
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
  const bool switches_modes = options.pointer_mode == PointerModeChoice::automatic;
  follows_handles = log || switches_modes || options.check >= CheckLevel::memory;
  for (const Routine& routine : routines()) {
    recorded[routine.index()] = log && selected_by(options.filter, routine);
    // With a log, every call is counted, so that a filter does not change the calls' numbers.
    ignored[routine.index()] = !log && !switches_modes &&
                               !(checker && checker->concerns(routine)) && !always_matters(routine);
  }
}

Device* Process::look_for_device() {
  Device* found = options.backend == BackendChoice::host ? &host_device() : loaded_driver();
  if (found != nullptr) device_ = found;
  return found;
}

void close_shortcuts() {
  for (std::atomic<void*>& shortcut : shortcuts) shortcut = nullptr;
}

}  // namespace shim
