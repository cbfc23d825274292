// cublas-shim report: writes a summary as one HTML page. This file chooses the data, and
// common/html/page.js renders it.
#include <algorithm>

#include "stacks/folding.hpp"
#include "tool/common/formatting.hpp"
#include "tool/common/html/page.hpp"
#include "tool/common/parsing.hpp"
#include "tool/report/source_lines.hpp"
#include "tool/report/timeline.hpp"
#include "tool/summary/aggregator.hpp"

namespace shim::tool {
namespace report {
namespace {

using summary::Entry;
using summary::Grouping;
using summary::Totals;

/// These limits keep a page under 5 MB, even if every character needs a six-byte escape in JSON.
constexpr std::size_t max_table_rows = 250, max_advice = 20, max_text_length = 200;
constexpr std::size_t room_for_findings = 200'000;

class ReportWriter {
 public:
  ReportWriter(Json& json, const summary::Summary& summary, std::vector<std::int64_t> started_at,
               std::int64_t context)
      : json_(json), summary_(summary), started_at_(std::move(started_at)), context_(context) {}

  void write() {
    static constexpr std::array clocks{"GPU time", "CPU time", "host time"};
    texts("heading", heading_of(summary_), trace::longest_text);
    texts("caveats", caveats_of(summary_));
    json_.field("clock", clocks.at(static_cast<std::size_t>(summary_.timing)));
    json_.field("time", summary_.time_of(summary_.work));
    json_.field("calls", summary_.work.calls);
    json_.field("cublas_share", summary_.share_of_gpu());
    json_.field("roofline_share", share_of_roofline(summary_.work));
    json_.field("finding_count", summary_.finding_count);
    json_.field("failed_calls", summary_.failed_calls);
    json_.field("calls_in_flight", summary_.calls_in_flight);
    json_.key("findings").array([&] { problems(); });
    json_.key("advice").objects(first(summary_.advice, max_advice),
                                [&](const Entry& each) { note(each, "advice", each.id); });
    json_.key("tables").object([&] {
      table("shape", summary_.shapes, summary::label_of);
      for (const Grouping by :
           {Grouping::layer, Grouping::module, Grouping::line, Grouping::kernel, Grouping::mark}) {
        const std::vector<Entry> entries = summary_.groups_by(by);
        if (std::ranges::any_of(entries, [](const Entry& each) { return !each.group.empty(); }))
          table(summary::grouping_names.at(static_cast<std::size_t>(by)), entries,
                summary::group_text);
      }
    });
    if (summary_.roofline) json_.key("roofline").object([&] { roofline(*summary_.roofline); });
  }

 private:
  static std::span<const Entry> first(const std::vector<Entry>& entries, std::size_t limit) {
    return std::span(entries).first(std::min(entries.size(), limit));
  }

  /// Writes a string that has been through printable(), and counts it against the page's size.
  void put(std::string_view text, std::size_t limit = max_text_length) {
    json_.value(text.substr(0, limit));
    written_ += std::min(text.size(), limit);
  }

  void texts(std::string_view key, const std::vector<std::string>& lines,
             std::size_t limit = max_text_length) {
    json_.key(key).array([&] {
      for (const std::string& line : lines) put(line, limit);
    });
  }

  void note(const Entry& entry, std::string_view severity, const std::string& id) {
    constexpr std::size_t max_message_length = 1000;
    const auto field = [&](std::string_view key, const std::string& text, std::size_t limit) {
      json_.key(key);
      put(clipped(text, limit), limit);
    };
    json_.field("severity", severity);
    field("id", id, max_text_length);
    field("call", label_of(entry), max_text_length);
    field("message", entry.message, max_message_length);
    field("hint", entry.hint, max_message_length);
    field("module", entry.module, max_text_length);
    field("trace", summary_.traces.size() > 1 ? summary_.traces[entry.first.trace].path : "",
          max_text_length);
    json_.field("place", place_of(summary_, entry));
    json_.field("backward", entry.is_backward);
    json_.field("count", entry.totals.calls);
    json_.field("seq", entry.first.seq);
  }

  void source(const std::optional<Frame>& frame, std::size_t trace) {
    if (!frame) return;
    json_.key("source").objects(source_around(*frame, context_, started_at_.at(trace)),
                                [&](const SourceLine& line) {
                                  json_.field("number", line.number);
                                  json_.field("is_it", line.number == frame->line);
                                  json_.key("text");
                                  put(printable(line.text.substr(0, max_text_length)));
                                });
  }

  void problem(const Entry& entry, std::string_view severity, const std::string& id) {
    if (written_ > room_for_findings) return;
    json_.object([&] {
      note(entry, severity, id);
      source(summary_.frames[entry.first.site], entry.first.trace);
      json_.key("stacks").objects(entry.stacks, [&](const summary::LabelledStack& stack) {
        json_.field("label", clipped(stack.label, max_text_length));
        texts("lines", folded_lines(stack.frames));
      });
    });
  }

  void problems() {
    for (const Entry& each : summary_.findings)
      problem(each, each.severity == "error" || each.severity == "note" ? each.severity : "warning",
              each.id);
    for (const Entry& each : summary_.in_flight) problem(each, "in flight", "never returned");
    for (const Entry& each : summary_.failures) problem(each, "failure", each.id);
  }

  void row(const std::string& name, const Totals& totals) {
    json_.field("name", name.substr(0, max_text_length));
    json_.field("time", summary_.time_of(totals));
    json_.field("calls", totals.calls);
    json_.field("timed", summary_.timing == summary::Timing::gpu
                             ? totals.timed_calls
                             : totals.calls - totals.startup_calls);
    json_.field("tflops", teraflops(totals));
    json_.field("gbs", gigabytes_per_second(totals));
    json_.field("roofline", share_of_roofline(totals));
  }

  void table(std::string_view key, const std::vector<Entry>& entries, auto name_of) {
    json_.key(key).array([&] {
      const std::span<const Entry> shown = first(entries, max_table_rows);
      for (const Entry& entry : shown) {
        json_.object([&] {
          row(name_of(entry), entry.totals);
          if (entry.shape && entry.purpose == summary::Purpose::compute)
            json_.field("arithmetic",
                        summary::arithmetic_names.at(static_cast<std::size_t>(entry.arithmetic)));
        });
      }
      Totals rest;
      for (const Entry& entry : std::span(entries).subspan(shown.size())) rest += entry.totals;
      if (rest.calls != 0)
        json_.object([&] { row(format("and {} more", entries.size() - shown.size()), rest); });
    });
  }

  void roofline(const summary::Roofline& of) {
    json_.field("gbs", of.bytes_per_ns);
    json_.key("tflops").object([&] {
      for (std::size_t at = 0; at < of.operations_per_ns.size(); ++at)
        json_.field(summary::arithmetic_names.at(at), of.operations_per_ns.at(at) / 1000);
    });
  }

  Json& json_;
  const summary::Summary& summary_;
  std::vector<std::int64_t> started_at_;  // of each trace, in nanoseconds since 1970
  std::int64_t context_;                  // how many lines to quote on each side of a call's
  std::size_t written_ = 0;
};

std::int64_t start_of(const std::string& path) {
  Trace trace(path);
  const trace::RecordedCall* first = trace.next();
  return first == nullptr ? 0 : first->start + trace.clock_offset();
}

/// This reads the trace a second time. A finding may come long after its call, and only this pass
/// pays for attaching it to the call, so a trace with no findings is read once.
void mark_problems(const std::string& path, Selection selection, StreamTimeline& timeline) {
  Trace trace(path);
  trace.replay_graphs();
  trace.attach_late_findings();
  while (const trace::RecordedCall* call = selection.next(trace)) timeline.mark(trace, *call);
}

int write_report(const Arguments& arguments) {
  const Selection selection(arguments);
  const std::vector<std::string> paths = trace_paths(arguments);
  const std::string file = arguments.value("--output");
  if (file.empty())
    throw Failure("give an output file with -o FILE, or use -o - for standard output");
  if (file != "-") refuse_to_clobber(file);
  constexpr std::uint64_t max_context = 50;
  const std::uint64_t context = count_option(arguments, "--context").value_or(0);
  if (context > max_context) throw Failure(format("--context: the most is {}", max_context));
  StreamTimeline timeline;
  const summary::Summary summary =
      summary::aggregate(paths, selection,
                         {.groupings = {Grouping::line, Grouping::layer, Grouping::module,
                                        Grouping::mark, Grouping::kernel},
                          .keeps_stacks = true,
                          .shows_command_line = arguments.has("--command-line"),
                          .on_work = [&](const auto&... work) { timeline.add(work...); }});
  if (!summary.findings.empty() || !summary.failures.empty() || !summary.in_flight.empty()) {
    for (const std::string& path : paths) mark_problems(path, selection, timeline);
  }
  std::vector<std::int64_t> started_at(paths.size());
  std::ranges::transform(paths, started_at.begin(), start_of);
  write_output(
      html::page(
          "report",
          [&](Json& json) {
            ReportWriter(json, summary, started_at, static_cast<std::int64_t>(context)).write();
            json.key("timeline").object([&] { timeline.write(json); });
          }),
      file);
  selection.warn_if_empty();
  return 0;
}

}  // namespace
}  // namespace report

Subcommand report_subcommand() {
  return {"report", "Write one HTML page with traces' findings, times and advice",
          Selection::parameters(
              {{"-o,--output", "FILE", "The HTML file to write"},
               {"--context", "N", "Also quote N lines of source before and after each call"},
               command_line_parameter()}),
          report::write_report};
}

}  // namespace shim::tool
