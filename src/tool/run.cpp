// cublas-shim run: starts a program with the shim attached.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/files.hpp"
#include "base/line_buffer.hpp"
#include "base/line_writer.hpp"
#include "base/run_report.hpp"
#include "base/text.hpp"
#include "check/suppressions.hpp"
#include "tool/child.hpp"
#include "tool/environment.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {
namespace {

namespace fs = std::filesystem;

/// The file that the program's processes report to.
class RunReport {
 public:
  RunReport() {
    std::error_code no_folder;
    path_ = fs::temp_directory_path(no_folder) / "cublas-shim-XXXXXX";
    const int descriptor = mkstemp(path_.data());
    if (descriptor < 0)
      throw Failure(format("cannot make a temporary file: {}. Set TMPDIR to a writable folder.",
                           error_text(errno)));
    close(descriptor);
    path_ = fs::absolute(path_);
    setenv(run_report_variable, path_.c_str(), 1);
  }
  ~RunReport() { unlink(path_.c_str()); }
  RunReport(const RunReport&) = delete;
  RunReport& operator=(const RunReport&) = delete;

  [[nodiscard]] bool saw(RunEvent event) const {
    return read_file(path_).value_or("").find(static_cast<char>(event)) != std::string::npos;
  }

 private:
  std::string path_;
};

/// A pipe, a device, or another name for one of the process's own descriptors.
bool is_stream(const std::string& path) {
  std::error_code unknown;
  const bool special = path.starts_with("/dev/") || path.starts_with("/proc/");
  return (special && !path.starts_with("/dev/shm/")) || fs::is_other(path, unknown);
}

/// Writes out what the program's processes leave in the log's buffer, however they end.
class LogKeeper {
 public:
  explicit LogKeeper(const std::string& pattern) {
    const std::string path = expand_file_name(pattern);
    if (pattern.find("%p") != std::string::npos || is_stream(path)) return;
    const int descriptor = open_file(path, O_WRONLY | O_CREAT);
    if (descriptor < 0) return;  // a failure is the shim's to report
    close(descriptor);
    buffer_ = LineBuffer::create(buffer_path_, file_.emplace("the log", pattern));
  }
  ~LogKeeper() {
    if (buffer_) buffer_->close();
    if (file_) unlink(buffer_path_.c_str());
  }
  LogKeeper(const LogKeeper&) = delete;
  LogKeeper& operator=(const LogKeeper&) = delete;

  Chore chore() {
    if (!buffer_) return {};
    return {[this] { buffer_->tick(); }, std::chrono::milliseconds(LineBuffer::tick_milliseconds)};
  }

 private:
  std::string buffer_path_ = log_buffer_path();
  std::optional<LineWriter> file_;
  std::optional<LineBuffer> buffer_;
};

/// Paths become absolute, because the program may change its folder.
std::string anchored(const Option& option, const std::string& value) {
  if (value.empty() || value.starts_with('/')) return value;
  if (option.kind == OptionKind::input_path)
    return fs::exists(value) ? fs::absolute(value).string() : value;
  if (option.kind != OptionKind::appended_path && option.kind != OptionKind::output_path)
    return value;
  std::string folder;
  for (const char letter : fs::current_path().string())
    folder += letter == '%' ? "%%" : std::string(1, letter);
  return folder + '/' + value;
}

/// Empties a file that the program's processes will append to.
void start_afresh(const std::string& pattern) {
  if (pattern.find("%p") != std::string::npos) return;
  const std::string path = expand_file_name(pattern);
  // Ranks that share a file must not empty it under each other.
  const bool shared_by_ranks = process_rank() && pattern.find("%r") == std::string::npos;
  if (shared_by_ranks || is_stream(path)) return;
  const int descriptor = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (descriptor >= 0) close(descriptor);  // a failure is the shim's to report
}

/// Checks the flags, and hands them to the program as variables. A flag overrides its variable.
Options export_options(const Arguments& arguments) {
  Options chosen;
  std::vector<std::string> outputs;
  for (const Option& option : option_table()) {
    const std::string flag = format("--{}", option.name);
    const std::string variable = option.variable();
    const char* inherited = std::getenv(variable.c_str());
    const bool flagged = arguments.has(flag);
    if (!flagged && (inherited == nullptr || *inherited == '\0')) continue;
    const std::string value = anchored(option, flagged ? arguments.value(flag) : inherited);
    if (const std::string problem = option.store(option, value, chosen); !problem.empty()) {
      throw Failure(format("{}: {}", flagged ? flag : variable, problem));
    }
    setenv(variable.c_str(), value.c_str(), 1);
    if (option.kind == OptionKind::appended_path && flagged && !value.empty())
      outputs.push_back(value);
  }
  for (const std::string& output : outputs) start_afresh(output);
  return chosen;
}

/// A mistake in the file stops the run before it starts. In a preloaded process it is a message.
void check_suppressions(const std::string& path) {
  std::vector<std::string> problems;
  if (!path.empty()) Suppressions::from_file(path, problems);
  if (!problems.empty()) throw Failure(join(problems, "\ncublas-shim: "));
}

/// Returns the program's wait status.
int run(const Arguments& arguments) {
  const std::vector<std::string>& program = arguments.program;
  if (program.empty())
    throw Failure("no program to run. Usage: cublas-shim run [OPTIONS] -- PROGRAM [ARGS]");
  const Options chosen = export_options(arguments);
  check_suppressions(chosen.suppress);
  attach_shim(chosen);
  const RunReport report;
  LogKeeper log(chosen.log_file);
  const int wait_status = run_child(program, log.chore());
  if (!report.saw(RunEvent::first_call) && !explain_unreached_stand_in(chosen, program[0])) {
    say(
        format("{} made no cuBLAS call through the shim. If it does use cuBLAS, it may be linked "
               "statically, be setuid, or clear LD_PRELOAD.",
               printable(program[0])));
  }
  const bool fails =
      chosen.error_exitcode != 0 && report.saw(RunEvent::error) && WIFEXITED(wait_status);
  return fails ? W_EXITCODE(chosen.error_exitcode, 0) : wait_status;
}

}  // namespace

Verb run_verb() {
  Verb verb{"run",
            "Run a program through the shim",
            {},
            [](const Arguments& arguments) { return end_like(run(arguments)); },
            true};
  for (const Option& option : option_table()) {
    verb.parameters.push_back({format("--{}", option.name), std::string(option.values),
                               format("{} [{}]", option.help, option.variable())});
  }
  return verb;
}

}  // namespace shim::tool
