#include "base/options.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <type_traits>

#include "base/files.hpp"
#include "base/lazy.hpp"
#include "base/loader.hpp"
#include "base/messages.hpp"
#include "base/run_events.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace shim {
namespace {

constexpr std::string_view variable_prefix = "CUBLAS_SHIM_";

/// The spellings of a flag's value. Those at even indices mean off, and those at odd indices on.
constexpr std::string_view off_and_on = "0|1|off|on|false|true|no|yes";

/// Finds the index of a value among choices such as "a|b". Returns an error message if it is
/// absent.
std::string choose(std::string_view value, std::string_view choices, std::size_t& index) {
  const std::vector<std::string> names = split(choices, '|');
  index = static_cast<std::size_t>(std::ranges::find(names, value) - names.begin());
  if (index < names.size()) return {};
  return format("'{}' is not one of {}{}", printable(value), join(names, ", "),
                did_you_mean(close_spelling(value, names)));
}

template <auto Field>
std::string store(const Option& option, std::string_view value, Options& into) {
  using Type = std::remove_reference_t<decltype(into.*Field)>;
  if constexpr (std::is_same_v<Type, std::string>) {
    into.*Field = value;
    return {};
  } else if constexpr (std::is_same_v<Type, Range>) {
    return parse_range(value, into.*Field);
  } else if constexpr (std::is_same_v<Type, std::uint64_t>) {
    return parse_size(value, into.*Field);
  } else if constexpr (std::is_same_v<Type, std::uint8_t>) {
    const std::string_view digits = trimmed(value);
    Type number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error != std::errc{} || end != digits.end())
      return format("'{}' is not a number from 0 to 255", printable(value));
    into.*Field = number;
    return {};
  } else {
    constexpr bool is_flag = std::is_same_v<Type, bool>;
    std::size_t index = 0;
    std::string problem = choose(trimmed(value), is_flag ? off_and_on : option.values, index);
    if (problem.empty()) into.*Field = static_cast<Type>(is_flag ? index % 2 : index);
    return problem;
  }
}

/// Stores a flag that also has a third value, such as `--verify=sample`. Its enum is {off, on,
/// third}. The option's `values` are the name of the third value and then a synonym for `on`, so
/// that the synonym's index is odd like the other spellings of `on`.
template <auto Field>
std::string store_three_way(const Option& option, std::string_view value, Options& into) {
  using Type = std::remove_reference_t<decltype(into.*Field)>;
  std::size_t index = 0;
  std::string problem = choose(trimmed(value), format("{}|{}", option.values, off_and_on), index);
  if (problem.empty()) into.*Field = static_cast<Type>(index == 0 ? 2 : index % 2);
  return problem;
}

/// For an option that only the libraries in compat/ use. They read its environment variable.
std::string check_choice(const Option& option, std::string_view value, Options& /*into*/) {
  std::size_t index = 0;
  return choose(trimmed(value), option.values, index);
}

using enum OptionKind;

constexpr std::array table{
    Option{"backend", choice, "cublas|host",
           "Where calls run: on real cuBLAS (the default), or on the CPU",
           store<&Options::backend>},
    Option{"library", input_path, "PATH", "Forward to this libcublas instead of the program's own",
           store<&Options::library>},
    Option{"upgrade", flag, "", "Run a program that was built for an old cuBLAS on the newest one",
           store<&Options::upgrade>},
    Option{"runtime-version", choice, "4.0|4.1|4.2",
           "Say which release of CUDA 4 the program was built with", check_choice},
    Option{"pointer-mode", choice, "program|auto",
           "With auto, set each call's pointer mode from where its scalars are",
           store<&Options::pointer_mode>},
    Option{"math-mode", choice, "program|default|pedantic|tf32|bf16x9|fixed-point",
           "Override the program's own math modes", store<&Options::math_mode>},
    Option{"fail", text, "ROUTINE[:N][=STATUS]",
           "Inject a fault: make the Nth matching call, or every one, fail", store<&Options::fail>},
    Option{"check", choice, "off|args|memory|deep", "How much to check; the default is memory",
           store<&Options::check>},
    Option{"watch", choice, "on|off",
           "Detect races and memory errors between calls; off checks each call alone",
           store<&Options::watch>},
    Option{"verify", flag, "sample|all",
           "Check each call's results on the CPU, or with =sample the first of each shape",
           store_three_way<&Options::verify>},
    Option{"on-error", choice, "auto|refuse|forward|abort",
           "What to do with a call that has an error; auto refuses it if it would crash",
           store<&Options::on_error>},
    Option{"error-exitcode", text, "N", "Use this exit code if there was an error finding",
           store<&Options::error_exitcode>},
    Option{"warning-exitcode", text, "N", "Use this exit code if there was a warning or an error",
           store<&Options::warning_exitcode>},
    Option{"quiet", flag, "", "Print findings, but no closing summary", store<&Options::quiet>},
    Option{"color", choice, "auto|always|never",
           "When to colour findings; auto does so on a terminal", store<&Options::color>},
    Option{"suppress", input_path, "FILE", "Silence the findings that this file lists",
           store<&Options::suppress>},
    Option{"findings", appended_path, "FILE",
           "Also write findings to this file, one JSON object per line", store<&Options::findings>},
    Option{"log", flag, "", "Write one line for each call to standard error", store<&Options::log>},
    Option{"log-file", appended_path, "FILE", "Write the log to this file instead",
           store<&Options::log_file>},
    Option{"filter", text, "GLOBS", "Record only these routines, as in '*gemm*,!Lt*'",
           store<&Options::filter>},
    Option{"trace", output_path, "FILE", "Record every call in this file", store<&Options::trace>},
    Option{"trace-limit", text, "SIZE",
           "Keep only the newest calls that fit in a size such as 100M",
           store<&Options::trace_limit>},
    Option{"trace-paused", flag, "", "Trace nothing until the program calls cublasShimTraceStart",
           store<&Options::trace_paused>},
    Option{"stacks", flag, "", "Add each call's stack and PyTorch module to the trace",
           store<&Options::stacks>},
    Option{"command-line", flag, "",
           "Add the program's whole command line to the trace, with any secrets in it",
           store<&Options::command_line>},
    Option{
        "gpu-time", flag, "events|kernels",
        "Add each call's kernels and their times to the trace; =events uses CUDA events, not CUPTI",
        store_three_way<&Options::gpu_time>},
    Option{"nvtx", flag, "", "Give each call an NVTX range, for Nsight", store<&Options::nvtx>},
    Option{"capture", flag, "hash|data",
           "Add the operands' data to the trace, or with =hash their checksums",
           store_three_way<&Options::capture>},
    Option{"capture-filter", text, "GLOBS", "Capture only these routines",
           store<&Options::capture_filter>},
    Option{"capture-calls", text, "RANGE", "Capture only these calls, as in 100-200",
           store<&Options::capture_calls>},
    Option{"capture-limit", text, "SIZE", "Stop the capture at this much data; the default is 4G",
           store<&Options::capture_limit>},
    Option{"fast-path", choice, "on|off",
           "With off, every call gets the full checks, to rule out a bug in the fast path",
           store<&Options::fast_path>},
    Option{"stats", flag, "", "At exit, count the calls that missed the fast path",
           store<&Options::stats>},
};

void read_variable(std::string_view name, std::string_view value, Options& into) {
  std::vector<std::string> known;
  for (const Option& option : table) {
    known.push_back(option.variable());
    if (known.back() != name) continue;
    if (value.empty()) return;
    const std::string problem = option.store(option, option.anchored(value), into);
    if (!problem.empty()) say(format("ignoring {}: {}", name, problem));
    return;
  }
  say(format("ignoring the unknown environment variable {}{}", printable(name),
             did_you_mean(close_spelling(name, known))));
}

Options* read_environment() {
  auto* read = new Options;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (!text.starts_with(variable_prefix) || equals == std::string_view::npos) continue;
    const std::string_view name = text.substr(0, equals);
    if (name != run_key_variable && name != list_modules_variable &&
        name != gpu_capability_variable)
      read_variable(name, text.substr(equals + 1), *read);
  }
  return read;
}

}  // namespace

std::string Option::variable() const {
  std::string variable(variable_prefix);
  for (const char letter : name)
    variable += letter == '-' ? '_' : static_cast<char>(letter - 'a' + 'A');
  return variable;
}

std::string Option::anchored(std::string_view value) const {
  std::string given(value);
  const bool is_output = kind == appended_path || kind == output_path;
  // A library that is not in this folder is left to the loader's search.
  const bool is_path = is_output || (kind == input_path && access(given.c_str(), F_OK) == 0);
  if (!is_path || given.empty() || given.starts_with('/')) return given;
  // An output's name is a pattern (see expand_file_name), so a % in the folder must be escaped.
  std::string folder;
  for (const char letter : real_path("."))
    folder.append(is_output && letter == '%' ? 2 : 1, letter);
  return folder + (folder == "/" ? "" : "/") + given;
}

std::string parse_size(std::string_view text, std::uint64_t& bytes) {
  const std::string_view given = trimmed(text);
  double number = 0;
  const auto [end, error] =
      std::from_chars(given.begin(), given.end(), number, std::chars_format::fixed);
  std::string unit(trimmed({end, given.end()}));
  for (char& letter : unit) letter = static_cast<char>(letter & ~0x20);  // to upper case
  double scale = 1;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool matches = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (matches && error == std::errc{} && number >= 0 && number * scale < 0x1p62) {
      bytes = static_cast<std::uint64_t>(number * scale);
      return {};
    }
    scale *= 1024;
  }
  return format("'{}' is not a size, such as 4096, 512K, 100M or 1.5G", printable(text));
}

std::span<const Option> option_table() { return table; }

const Option& option_named(std::string_view name) {
  return *std::ranges::find(table, name, &Option::name);
}

const Options& options() {
  static constinit Lazy<Options> read;
  return read.get(read_environment);
}

}  // namespace shim
