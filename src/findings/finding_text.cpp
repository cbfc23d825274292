#include "findings/finding_text.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/options.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"
#include "stacks/folding.hpp"
#include "stacks/python_stack.hpp"

namespace shim {
namespace {

std::string coloured(Severity severity) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  const bool plain = isatty(STDERR_FILENO) == 0 || (no_colour != nullptr && *no_colour != '\0') ||
                     (terminal != nullptr && std::string_view(terminal) == "dumb");
  return options().color == Color::never || (options().color == Color::automatic && plain)
             ? std::string(name_of(severity))
             : format("\x1b[1;{}m{}\x1b[0m", severity == Severity::error ? 31 : 33,
                      name_of(severity));
}

/// Returns the name of the runtime function that the program called, if known, and the program's
/// own frames.
std::pair<std::string, std::vector<Frame>> outside_runtime(StackId stack) {
  std::vector<Frame> frames = frames_in(stack);
  // A pool's backtrace starts in one of the inline wrappers of cublas_shim.h.
  if (frames.size() > 1 && frames[0].function.starts_with("cublasShim"))
    frames.erase(frames.begin());
  const std::size_t inside = frames_in_runtime(frames);
  const std::string function = inside == 0 ? "" : printable(frames[inside - 1].function);
  frames.erase(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(inside));
  return {function, frames};
}

std::string stack_text(std::string_view heading, const std::vector<Frame>& stack) {
  std::string text;
  for (const std::string& line : folded_lines(stack))
    text += format("  {} {}\n", text.empty() ? heading : "  ", line);
  return text;
}

void write_stack(Json& json, const std::vector<Frame>& stack) {
  const std::vector<bool> folded = folded_frames(stack);
  std::size_t at = 0;
  json.key("stack").objects(stack, [&](const Frame& frame) {
    json.field("function", frame.function);
    json.field("file", frame.file);
    json.field("line", frame.line);
    json.field("module", frame.module);
    json.field("offset", frame.offset);
    json.field("python", frame.is_python);
    json.field("folded", static_cast<bool>(folded[at++]));
  });
}

}  // namespace

std::string as_text(const Occurrence& of) {
  const Finding& finding = of.finding;
  const Rule& violated = rule(finding.rule);
  std::string text = format("cublas-shim: {} [{}] {}", coloured(finding.severity()), violated.id,
                            of.call.routine->source_name());
  if (of.call.number != 0) text += ", " + call_text(of.call.thread, of.call.number);
  if (const std::optional<int> rank = process_rank())
    text += format(", rank {} on {}", *rank, printable(host_name()));
  text += format("\n  {}\n", finding.message);
  if (!finding.hint.empty()) text += format("  hint: {}\n", finding.hint);
  if (of.refused) text += "  The shim refused this call, so it did nothing and failed.\n";
  text += stack_text("at", of.stack);
  if (!of.module.empty()) {
    text +=
        format("  module: {}{}\n", printable(of.module),
               of.is_backward ? ", in the backward pass. The lines are its forward pass's." : "");
  }
  for (const Related& other : finding.related) {
    const auto [function, frames] = outside_runtime(other.stack);
    text += stack_text(format("{}{}{}, at", other.label, function.empty() ? "" : ": ", function),
                       frames);
  }
  const auto is_brief = [](StackId stack) { return python_stack(stack).is_brief; };
  if (is_brief(of.call.stack) || std::ranges::any_of(finding.related, is_brief, &Related::stack))
    text +=
        "  Of earlier operations, at most one line was kept. --stacks gives their backtraces.\n";
  if (!of.mark.empty()) text += format("  mark: {}\n", printable(of.mark));
  if (!of.test.empty()) text += format("  test: {}\n", printable(of.test));
  return text;
}

std::string as_json(const Occurrence& of) {
  const Finding& finding = of.finding;
  const auto if_any = [](const std::string& given) {
    return given.empty() ? std::nullopt : std::optional(given);
  };
  std::string text;
  Json json(text);
  json.object([&] {
    json.field("severity", name_of(finding.severity()));
    json.field("rule", rule(finding.rule).id);
    json.field("routine", of.call.routine->name.view());
    json.field("argument", finding.argument);
    json.field("message", finding.message);
    json.field("hint", finding.hint);
    json.field("refused", of.refused);
    json.field("host", host_name());
    json.field("rank", process_rank());
    json.field("pid", process_id());
    json.field("thread", of.call.thread);
    json.field("call", of.call.number);
    json.field("module", if_any(of.module));
    json.field("backward", of.is_backward);
    json.field("mark", if_any(of.mark));
    json.field("test", if_any(of.test));
    write_stack(json, of.stack);
    json.key("related").objects(finding.related, [&](const Related& other) {
      json.field("label", other.label);
      json.field("partial", python_stack(other.stack).is_brief);
      write_stack(json, outside_runtime(other.stack).second);
    });
  });
  return text + '\n';
}

}  // namespace shim
