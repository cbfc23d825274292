#include "tool/traces.hpp"

#include <algorithm>
#include <charconv>

#include "base/line_writer.hpp"
#include "base/text.hpp"

namespace shim::tool {

void Trace::tell_problems() const {
  for (const std::string& problem : problems()) {
    erase_progress();
    say(format("{}: {}", printable(path()), problem));
  }
}

std::optional<std::int64_t> Trace::number(const std::string& property) const {
  const std::string text = catalog().property(property);
  const char* end = text.data() + text.size();
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

std::int64_t Trace::clock_offset() const {
  return std::clamp<std::int64_t>(number("clock-offset").value_or(0), -INT64_MAX / 8,
                                  INT64_MAX / 2);
}

Parameter traces_parameter() {
  return {"trace", "TRACE", "Trace files, such as one for each rank", Parameter::Count::many};
}

std::vector<std::string> trace_paths(const Arguments& arguments) {
  const std::vector<std::string>& paths = arguments.given.at("trace");
  for (const std::string& path : paths) const trace::Source opens(path);
  return paths;
}

}  // namespace shim::tool
