// cublas-shim run: starts a program with the shim attached.
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include "base/files.hpp"
#include "base/line_writer.hpp"
#include "base/messages.hpp"
#include "base/text.hpp"
#include "findings/suppressions.hpp"
#include "rewrite/fault_injection.hpp"
#include "tool/common/child.hpp"
#include "tool/common/environment.hpp"
#include "tool/common/executable.hpp"
#include "tool/common/parsing.hpp"
#include "tool/run/ci_outputs.hpp"
#include "tool/subcommands.hpp"
#include "trace/locked_file.hpp"
#include "trace/reader.hpp"

namespace shim::tool {
namespace {

/// Tells whether a file is a trace that the shim itself gave this name: NAME, NAME.PID or
/// NAME.PID.N, with the pid that the trace records. Only such files are removed, so a copy that the
/// user saved as NAME.1 is safe.
bool is_named_by_its_writer(const std::string& path, const std::string& pattern) {
  std::error_code unknown;
  if (!is_regular_file(std::filesystem::symlink_status(path, unknown))) return false;
  try {
    const trace::Reader old(path);
    const trace::Catalog& catalog = old.catalog();
    // File locks may not work across hosts. So a trace from another host is kept if it could be in
    // use, or could belong to another rank of this job.
    if (catalog.property("host") != host_name() && (process_rank() || !old.process_exited()))
      return false;
    const int rank = number_in<int>(catalog.property("rank")).value_or(0);
    const std::string name = process_rank() ? expand_file_name(pattern)
                                            : expand_file_name(pattern, std::to_string(rank));
    const std::string with_pid = format("{}.{}", name, catalog.property("pid"));
    return path == name || path == with_pid ||
           (path.starts_with(with_pid + '.') && number_in<int>(path.substr(with_pid.size() + 1)));
  } catch (const trace::Unreadable&) {
    return false;
  }
}

/// Empties the trace that --trace names, and removes the traces of other processes and ranks beside
/// it, so that no old trace can be mistaken for this run's. `pattern` is an absolute path.
///
/// Call this before making the RunListener, whose key makes this process part of the new job.
void discard_old_traces(const std::string& pattern) {
  if (has_field(pattern, 'p')) return;  // each run's names are unique anyway
  const trace::Origin origin = trace::current_origin();
  const bool names_all_ranks = has_field(pattern, 'r') && !process_rank();
  if (!names_all_ranks) {
    const std::string path = expand_file_name(pattern);
    const std::string problem = trace::discard_old_trace(path, origin, trace::Disposal::empty);
    if (!problem.empty()) say(format("the old trace in {} stays: {}", printable(path), problem));
  }
  for (const std::string& path :
       matches_of(expand_file_name(literal_in_glob(pattern), "*") + '*')) {
    if (is_named_by_its_writer(path, pattern) &&
        (names_all_ranks || path != expand_file_name(pattern)))
      trace::discard_old_trace(path, origin, trace::Disposal::remove);
  }
}

/// A mistake in the suppressions stops the run before it starts. Under LD_PRELOAD it only warns.
void check_suppressions(const std::string& path) {
  std::vector<std::string> problems;
  if (!path.empty()) Suppressions::from_file(path, problems);
  if (!problems.empty()) throw Failure(join(problems, "\ncublas-shim: "));
}

void explain_no_call(const Options& options, const std::string& command, int wait_status) {
  constexpr int loader_failure = W_EXITCODE(127, 0);
  if (const auto obstacle = obstacle_to_preloading(find_program(command).value_or(command))) {
    return say(format("{} made no cuBLAS call through the shim: {}\n  hint: {}", printable(command),
                      obstacle->what, obstacle->remedy));
  }
  if (wait_status != loader_failure && explain_unreached_stand_in(options, command)) return;
  if (wait_status == loader_failure && options.backend == BackendChoice::cublas &&
      !options.upgrade) {
    return say(
        format("{} {}, and made no cuBLAS call through the shim. If it lacks an old libcublas, add "
               "--upgrade.",
               printable(command), exit_text(wait_status)));
  }
  // A program that failed may never have reached its cuBLAS calls, so do not suggest a loading
  // problem.
  say(wait_status != 0
          ? format("{} {}, and made no cuBLAS call through the shim.", printable(command),
                   exit_text(wait_status))
          : format("{} made no cuBLAS call through the shim. If it does use cuBLAS, `cublas-shim "
                   "doctor -- PROGRAM` looks for the cause.",
                   printable(command)));
}

/// Warns of filters that matched no call. The shim cannot do that, because a filter that matches
/// nothing in one process may match in another.
void warn_of_unmatched_filters(const Options& options, const RunListener& listener) {
  const auto warn = [&](RunEvent event, const char* done,
                        std::initializer_list<std::string_view> names) {
    std::string choices;
    for (const Option& option : option_table()) {
      const std::string value = env_value(option.variable().c_str());
      if (std::ranges::count(names, option.name) != 0 && !value.empty())
        choices += format(" --{}={}", option.name, printable(value));
    }
    if (!choices.empty() && !listener.saw(event))
      say(format("no call was {}, with{}", done, choices));
  };
  warn(RunEvent::forced_failure, "made to fail", {"fail"});
  if (options.logs()) warn(RunEvent::logged, "logged", {"filter"});
  if (options.trace.empty()) return;
  warn(RunEvent::traced, "traced", {"filter", "trace-paused"});
  if (options.capture != CaptureChoice::off && listener.saw(RunEvent::traced))
    warn(RunEvent::captured, "captured", {"filter", "capture-filter", "capture-calls"});
}

/// Returns what to try after a run that found nothing.
std::string next_step(const Options& options, int wait_status) {
  if (WIFSIGNALED(wait_status))
    return format("The program {}{}.", exit_text(wait_status),
                  options.logs() ? "" : ", and --log would show its last call");
  if (wait_status != 0) return format("The program {}.", exit_text(wait_status));
  if (!options.trace.empty()) return "`cublas-shim summary TRACE` shows where the time went.";
  if (options.check < CheckLevel::memory) return "To check the operands too, use --check memory.";
  if (options.check < CheckLevel::deep)
    return "To look for NaN and overflow too, add --check deep.";
  return options.verifies() ? "" : "To check cuBLAS's results too, add --verify.";
}

/// The summary lists the findings again, since a test runner may have hidden them.
void print_summary(const Options& options, const RunListener& listener, const Tally& tally,
                   int wait_status) {
  // The log has an unfinished line if the program died in a call.
  if (WIFSIGNALED(wait_status) && options.log && options.log_file.empty())
    standard_error().write("\n");
  std::set<std::string_view> said;
  for (const ReceivedEvent& each : listener.events()) {
    if (each.event == RunEvent::blind_spot && said.insert(each.text).second)
      say(printable(each.text));
  }
  const bool has_checked = listener.saw(RunEvent::first_call) &&
                           (options.check != CheckLevel::off || options.verifies());
  if (has_checked || listener.saw(RunEvent::error) || listener.saw(RunEvent::warning))
    say(tally.text(next_step(options, wait_status)));
}

/// Returns the program's wait status.
int run(const Arguments& arguments) {
  const std::vector<std::string>& program = arguments.program;
  if (program.empty())
    throw Failure("no program to run. Usage: cublas-shim run [OPTIONS] -- PROGRAM [ARGS]");
  // These options take their value only after `=`. In `--capture hash`, "hash" is the program.
  for (const auto& [option, value] : {std::pair{"--capture", "hash"},
                                      {"--capture", "data"},
                                      {"--verify", "sample"},
                                      {"--gpu-time", "events"}}) {
    if (arguments.has(option) && program[0] == value && !find_program(value))
      throw Failure(format("'{1}' was taken for the program. Write {0}={1}", option, value));
  }
  const Options chosen = export_options(arguments);
  check_suppressions(chosen.suppress);
  if (const std::string problem = ForcedFailures().read(chosen.fail); !problem.empty())
    throw Failure("--fail: " + problem);
  CiOutputs ci_outputs(arguments);
  attach_shim(chosen);
  if (find_program(program[0])) {
    truncate_text_outputs(arguments);
    if (!chosen.trace.empty()) discard_old_traces(chosen.trace);
  }
  RunListener listener;
  const int wait_status = run_child(program, listener);
  if (listener.saw(RunEvent::first_call)) {
    warn_of_unmatched_filters(chosen, listener);
  } else {
    explain_no_call(chosen, program[0], wait_status);
  }
  const Tally tally = listener.tally();
  if (!chosen.quiet) print_summary(chosen, listener, tally, wait_status);
  ci_outputs.write(tally);
  const bool has_error = listener.saw(RunEvent::error);
  const int exit_code = chosen.exit_code_for(has_error, listener.saw(RunEvent::warning));
  if (exit_code == 0 || !WIFEXITED(wait_status)) return wait_status;
  say(format("there was {}, so the exit code is {}. {}",
             has_error ? "an error finding" : "a warning", exit_code,
             chosen.findings.empty() ? "If its details were not shown, add --findings FILE."
                                     : "The findings file has its details."));
  return W_EXITCODE(exit_code, 0);
}

}  // namespace

Subcommand run_subcommand() {
  Subcommand subcommand{"run",
                        "Run a program through the shim",
                        {},
                        [](const Arguments& arguments) { return mirror_exit(run(arguments)); },
                        true};
  for (const Option& option : option_table()) {
    subcommand.parameters.push_back(parameter_for(option));
    if (option.name == "findings")
      std::ranges::copy(CiOutputs::parameters(), std::back_inserter(subcommand.parameters));
  }
  return subcommand;
}

}  // namespace shim::tool
