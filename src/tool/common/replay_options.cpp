#include "tool/common/replay_options.hpp"

#include "base/options.hpp"
#include "base/text.hpp"

namespace shim::tool {

std::vector<Parameter> replay_parameters() {
  return {{"--math-mode", std::string(option_named("math-mode").values),
           "Use this math mode instead of the recorded ones"},
          {"--rtol", "NUMBER", "Replace the default tolerance with atol + rtol * |recorded|"},
          {"--atol", "NUMBER",
           "The absolute tolerance. If only one of the two is given, the other is 0"},
          {"--memory-limit", "SIZE", "Skip a call that needs more memory; the default is 4G"}};
}

replay::ReplayOptions replay_options(const Arguments& arguments, replay::Purpose purpose) {
  replay::ReplayOptions options{purpose};
  if (arguments.has("--memory-limit")) {
    const std::string problem = parse_size(arguments.value("--memory-limit"), options.memory_limit);
    if (!problem.empty()) throw Failure("--memory-limit: " + problem);
  }
  if (!arguments.has("--math-mode")) return options;
  const Option& option = option_named("math-mode");
  Options chosen;
  const std::string problem = option.store(option, arguments.value("--math-mode"), chosen);
  if (!problem.empty()) throw Failure("--math-mode: " + problem);
  options.math_mode = MathOverride::of(chosen.math_mode);
  return options;
}

}  // namespace shim::tool
