#include "tool/run_options.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim::tool {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

Parameter parameter_for(const Option& option) {
  return {format("--{}", option.name), std::string(option.values),
          format("{} [{}]", option.help, option.variable())};
}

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

bool is_stream(const std::string& path) {
  std::error_code unknown;
  const bool special = path.starts_with("/dev/") || path.starts_with("/proc/");
  return (special && !path.starts_with("/dev/shm/")) || fs::is_other(path, unknown);
}

}  // namespace shim::tool
