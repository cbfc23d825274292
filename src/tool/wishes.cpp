#include "tool/wishes.hpp"

#include "base/options.hpp"
#include "base/text.hpp"

namespace shim::tool {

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

}  // namespace shim::tool
