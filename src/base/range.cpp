#include "base/range.hpp"

#include <charconv>

#include "base/text.hpp"

namespace shim {
namespace {

/// An empty text leaves the default.
bool read_bound(std::string_view text, std::uint64_t& bound) {
  text = trimmed(text);
  if (text.empty()) return true;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bound);
  return error == std::errc{} && end == text.end() && bound > 0;
}

}  // namespace

std::string parse_range(std::string_view text, Range& into) {
  const std::size_t dash = text.find('-');
  Range range;
  if (text.find_first_of("0123456789") == std::string_view::npos ||
      !read_bound(text.substr(0, dash), range.first) ||
      !read_bound(text.substr(dash == std::string_view::npos ? 0 : dash + 1), range.last)) {
    return format("'{}' is not a range such as 7, 10-20 or 10-. The numbers start at 1",
                  printable(text));
  }
  if (range.first > range.last)
    return format("the range '{}' ends before it starts", printable(text));
  into = range;
  return {};
}

}  // namespace shim
