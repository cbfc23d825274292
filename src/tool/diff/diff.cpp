// cublas-shim diff: where two runs part, and why.
#include <charconv>
#include <cmath>

#include "base/line_writer.hpp"
#include "base/text.hpp"
#include "tool/diff/report.hpp"
#include "tool/output.hpp"

namespace shim::tool {
namespace diff {
namespace {

double tolerance_option(const Arguments& arguments, const std::string& option) {
  if (!arguments.has(option)) return 0;
  const std::string text = arguments.value(option);
  const char* end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc{} && stop == end && std::isfinite(value) && value >= 0) return value;
  throw Failure(
      format("{} '{}': give a number that is not negative, such as 1e-5", option, printable(text)));
}

int run(const Arguments& arguments) {
  const Tolerance given{tolerance_option(arguments, "--rtol"),
                        tolerance_option(arguments, "--atol")};
  const Report report =
      compare_traces({arguments.value("a"), arguments.value("b")},
                     given.rtol > 0 || given.atol > 0 ? std::optional(given) : std::nullopt);
  Sites sites;
  Output output;
  output.text = arguments.has("--json") ? as_json(report, sites) : as_text(report, sites);
  try {
    output.flush();
  } catch (const PipeClosed&) {  // NOLINT(bugprone-empty-catch): the status must still tell
  }
  for (const Side& side : report.sides) {
    for (const std::string& problem : side.problems)
      say(format("{}: {}", printable(side.path), problem));
  }
  switch (report.verdict()) {
    case Report::Verdict::damaged: return Failure::trouble;
    case Report::Verdict::different: return 1;
    default: return 0;
  }
}

}  // namespace
}  // namespace diff

Verb diff_verb() {
  return {"diff",
          "Find where two traces differ, and why",
          {{"a", "TRACE", "The run to compare with", Parameter::Count::one},
           {"b", "TRACE", "The run in question", Parameter::Count::one},
           {"--rtol", "NUMBER", "Let an element be off by this share of its value in A"},
           {"--atol", "NUMBER", "Let an element be off by this much more"},
           {"--json", "", "One JSON object, with all that was found"}},
          diff::run};
}

}  // namespace shim::tool
