#include "tool/wishes.hpp"

#include <charconv>
#include <cmath>

#include "base/options.hpp"
#include "base/text.hpp"

namespace shim::tool {
namespace {

double bound_option(const Arguments& arguments, const std::string& option) {
  if (!arguments.has(option)) return 0;
  const std::string text = arguments.value(option);
  const char* end = text.data() + text.size();
  double bound = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, bound);
  if (error == std::errc{} && stop == end && bound >= 0 && std::isfinite(bound)) return bound;
  throw Failure(format("{} '{}': give a number from 0 up, such as 1e-5", option, printable(text)));
}

}  // namespace

Parameter one_trace_parameter() {
  return {"trace", "TRACE", "A trace file", Parameter::Count::one};
}

std::vector<Parameter> wish_parameters() {
  return {{"--math-mode", replay::math_mode_names(), "Use this instead of the recorded modes"},
          {"--rtol", "NUMBER", "Accept an error of atol + rtol * |recorded|, instead of the usual"},
          {"--atol", "NUMBER", "See --rtol. With 0 for either alone, outputs must be equal"},
          {"--memory-limit", "SIZE", "Refuse a call that needs more; the default is 4G"}};
}

replay::Wishes wishes_of(const Arguments& arguments, replay::Purpose purpose) {
  replay::Wishes wishes{purpose};
  if (arguments.has("--memory-limit")) {
    const std::string problem = parse_size(arguments.value("--memory-limit"), wishes.memory_limit);
    if (!problem.empty()) throw Failure("--memory-limit: " + problem);
  }
  if (!arguments.has("--math-mode")) return wishes;
  const std::string name = arguments.value("--math-mode");
  wishes.math_mode = replay::find_math_mode(name);
  if (wishes.math_mode != nullptr) return wishes;
  const std::vector<std::string> names = split(replay::math_mode_names(), '|');
  throw Failure(format("--math-mode: '{}' is not one of {}; did you mean '{}'?", printable(name),
                       join(names, ", "), nearest(name, names)));
}

std::optional<Tolerance> tolerance_option(const Arguments& arguments) {
  if (!arguments.has("--rtol") && !arguments.has("--atol")) return std::nullopt;
  return Tolerance{bound_option(arguments, "--rtol"), bound_option(arguments, "--atol")};
}

std::string recorded_place(const Trace& trace) {
  if (trace.ran_on_cpu()) return "the CPU back end";
  const auto& all = trace.catalog().properties();
  const auto gpu = all.lower_bound("gpu.");
  const std::string version = trace.catalog().property("cublas-version");
  return printable(
      format("cuBLAS{}{} on {}", version.empty() ? "" : " ", version,
             gpu != all.end() && gpu->first.starts_with("gpu.") ? gpu->second : "a GPU"));
}

}  // namespace shim::tool
