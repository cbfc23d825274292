// cublas-shim run: starts a program with the shim attached.
#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <map>

#include "base/files.hpp"
#include "base/line_writer.hpp"
#include "base/run_report.hpp"
#include "base/text.hpp"
#include "tool/child.hpp"
#include "tool/environment.hpp"
#include "tool/verbs.hpp"

namespace shim::tool {
namespace {

namespace fs = std::filesystem;

using Flags = std::map<std::string_view, std::string>;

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

/// Paths become absolute, because the program may change its folder.
std::string anchored(const Option& option, const std::string& value) {
  if (value.empty() || value.starts_with('/')) return value;
  if (option.kind == OptionKind::input_path)
    return fs::exists(value) ? fs::absolute(value).string() : value;
  if (option.kind != OptionKind::appended_path) return value;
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
  std::error_code unknown;
  const bool is_stream = path.starts_with("/dev/") || fs::is_fifo(path, unknown);
  if (shared_by_ranks || is_stream) return;
  const int descriptor = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (descriptor >= 0) close(descriptor);  // a failure is the shim's to report
}

/// Checks the flags, and hands them to the program as variables. A flag overrides its variable.
Options export_options(const Flags& flags) {
  Options chosen;
  std::vector<std::string> outputs;
  for (const Option& option : option_table()) {
    const std::string variable = option.variable();
    const char* inherited = std::getenv(variable.c_str());
    const auto flag = flags.find(option.name);
    if (flag == flags.end() && (inherited == nullptr || *inherited == '\0')) continue;
    const std::string value = anchored(option, flag != flags.end() ? flag->second : inherited);
    if (const std::string problem = option.store(option, value, chosen); !problem.empty()) {
      throw Failure(
          format("{}: {}", flag != flags.end() ? format("--{}", option.name) : variable, problem));
    }
    setenv(variable.c_str(), value.c_str(), 1);
    if (option.kind == OptionKind::appended_path && flag != flags.end() && !value.empty())
      outputs.push_back(value);
  }
  for (const std::string& output : outputs) start_afresh(output);
  return chosen;
}

/// Returns the program's wait status.
int run(const Flags& flags, const std::vector<std::string>& program) {
  if (program.empty())
    throw Failure("no program to run. Usage: cublas-shim run [OPTIONS] -- PROGRAM [ARGS]");
  const Options chosen = export_options(flags);
  attach_shim(chosen);
  const RunReport report;
  const int wait_status = run_child(program);
  if (!report.saw(RunEvent::first_call) && !explain_unreached_stand_in(chosen, program[0])) {
    say(
        format("{} made no cuBLAS call through the shim. If it does use cuBLAS, it may be linked "
               "statically, be setuid, or clear LD_PRELOAD.",
               printable(program[0])));
  }
  return wait_status;
}

}  // namespace

void add_run(CLI::App& app, Invocation& invocation) {
  auto flags = std::make_shared<Flags>();
  CLI::App* verb = app.add_subcommand("run", "Run a program through the shim");
  for (const Option& option : option_table()) {
    const std::string flag = format("--{}", option.name);
    const std::string help = format("{} [{}]", option.help, option.variable());
    const auto keep = [flags, &option](const std::string& value) { (*flags)[option.name] = value; };
    if (option.kind == OptionKind::flag) {
      verb->add_flag_callback(
          flag, [keep] { keep("1"); }, help);
    } else {
      verb->add_option_function<std::string>(flag, keep, help)
          ->type_name(std::string(option.values))
          ->take_last();
    }
  }
  verb->add_option("program", "The program and its arguments, best after --");
  verb->callback(
      [flags, &invocation] { invocation.exit_status = end_like(run(*flags, invocation.program)); });
}

}  // namespace shim::tool
