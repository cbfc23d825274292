// cublas-shim dump: a trace's calls, as the log would show them or as JSON.
#include <filesystem>

#include "base/messages.hpp"
#include "base/text.hpp"
#include "tool/common/call_json.hpp"
#include "tool/common/formatting.hpp"
#include "tool/common/output.hpp"
#include "tool/common/parsing.hpp"
#include "tool/common/selection.hpp"
#include "tool/common/sites.hpp"
#include "tool/common/traces.hpp"
#include "tool/dump/npy.hpp"
#include "tool/subcommands.hpp"
#include "trace/captured_call.hpp"

namespace shim::tool {
namespace {

using trace::RecordedCall;

constexpr int incomplete = 1;

/// Returns why a call has no captured data, or an empty text if it has some.
std::string why_no_data(const RecordedCall& call, const Trace& trace) {
  const auto is_kept = [](const trace::Contents& each) { return each.elements.offset != 0; };
  if (std::ranges::any_of(call.contents, is_kept)) return "";
  if (call.in_graph()) return "it went into a graph, so it has no data";
  if (trace.has_flag(trace::FileHeader::capture_cut_short))
    return "it has no captured data, and the capture stopped at --capture-limit";
  if (!call.contents.empty()) return "it has only checksums; record it with plain --capture";
  return trace.catalog().property(trace::capture_property).empty()
             ? "it has no captured data; record it with --capture"
             : "the capture left it out";
}

/// Writes the captured operands of calls as .npy files, and counts those that are missing.
class OperandFiles {
 public:
  OperandFiles(Trace& trace, std::filesystem::path folder)
      : trace_(trace), folder_(std::move(folder)) {}

  void write(const RecordedCall& call) {
    const auto operands = trace::operand_data_of(call, &trace_);
    if (!operands) return warn_missing(call, "its arguments are illegal or incomplete");
    if (const std::string why = why_no_data(call, trace_); !why.empty() && !operands->empty())
      return warn_missing(call, why);
    write_host_scalars(call, call.inputs, "before");
    for (const trace::CapturedOperand& each : *operands) {
      if (each.operand_data.is_read())
        write_operand(call, each.operand_data, each.before, "before");
      if (each.operand_data.is_written() && call.returned() && !call.failed())
        write_operand(call, each.operand_data, each.after, "after");
    }
    write_host_scalars(call, call.outputs, "after");
  }

  std::uint64_t files = 0, missing = 0;
  Output listing{Output::OnClosedPipe::keep_going};

 private:
  void warn_missing(const RecordedCall& call, const std::string& what) {
    ++missing;
    erase_progress();
    say(format("call {}, {}: {}", call.seq, call.called().source_name(), what));
  }

  void write_host_scalars(const RecordedCall& call, const HostValues& values, const char* when) {
    for_each_position(call.call.params->scalars & values.positions(), [&](std::size_t at) {
      if (size_of(values.type_at(at)) == 0) return;
      save(format("call{}.{}.{}.npy", call.seq, call.call.params->all[at].name.view(), when),
           array_of_scalars(values.type_at(at), values.at(at)));
    });
  }

  void write_operand(const RecordedCall& call, const OperandData& data, const trace::Contents* seen,
                     const char* when) {
    const std::string name = trace::name_of(call.call, data);
    std::string contents;
    if (seen == nullptr || !trace_.load(seen->elements, contents))
      return warn_missing(call, format("the trace lacks {} {} it", name, when));
    const std::optional<NumpyArray> array = array_of_operand(call.call, data, contents);
    if (!array) return warn_missing(call, format("{} would be a vast array of zeros", name));
    save(format("call{}.{}{}.{}.npy", call.seq, call.call.short_name_of(data.role()),
                data.group < 0 ? "" : format(".group{}", data.group), when),
         *array);
  }

  void save(const std::string& name, const NumpyArray& array) {
    std::error_code error;
    if (files++ == 0) std::filesystem::create_directories(folder_, error);
    if (error)
      throw Failure(format("cannot make {}: {}", printable(folder_.string()), error.message()));
    const std::string path = folder_ / name;
    refuse_to_replace_other(path, npy_magic);
    write_output(array.header() + array.elements, path);
    listing.text += format("{} {}\n", printable(path), array.shape_text());
  }

  Trace& trace_;
  std::filesystem::path folder_;
};

/// Runs `dump --npy`, and returns the exit code.
int write_operand_files(const Arguments& arguments) {
  const std::vector<std::string> paths = trace_paths(arguments);
  if (!arguments.has("--call")) throw Failure("--npy needs --call, to say whose operands to write");
  if (paths.size() != 1) throw Failure("--npy takes one trace");
  if (arguments.value("--npy").empty()) throw Failure("--npy needs the name of a folder");
  if (arguments.has("--json") || arguments.has("--tail"))
    throw Failure("--npy cannot be combined with --json or --tail");
  Selection selection(arguments);
  Trace trace(paths[0]);
  OperandFiles files(trace, arguments.value("--npy"));
  std::string last_routine;
  while (const RecordedCall* call = selection.next(trace)) {
    last_routine = call->called().source_name();
    if (has_operands(call->call.family())) files.write(*call);
  }
  files.listing.flush();
  trace.warn_of_damage();
  if (last_routine.empty()) throw Failure(format("{} has no such call", printable(paths[0])));
  if (files.files == 0 && files.missing == 0)
    throw Failure(format("that call, {}, has no operands", last_routine));
  return files.missing == 0 ? 0 : files.files == 0 ? Failure::error_exit_code : incomplete;
}

/// Writes the calls of one trace.
class Printer {
 public:
  Printer(const Trace& trace, Sites& sites, Output& output)
      : trace_(trace),
        sites_(sites),
        output_(output),
        pid_(trace.number("pid")),
        rank_(trace.number("rank")) {}

  void line(const RecordedCall& call) {
    const ExtraNames* names = &trace_.catalog().names();
    std::string& text = start_line(call.header.thread);
    text += '#';
    append_number(text, call.header.number);
    text += ' ';
    append_call(text, call.call, call.inputs, names);
    if (call.returned()) append_outcome(text, call.call, call.outputs, names);
    append_times(text, call);
    if (call.stack != nullptr && !call.stack->module.empty())
      text += format(" in {}{}", call.stack->is_backward ? "the backward pass of " : "",
                     printable(call.stack->module));
    // Traces of older releases number each thread's calls separately. Findings quote that number,
    // while --call takes the seq, so show both.
    if (call.seq != static_cast<std::uint64_t>(call.header.number))
      text += format(" [seq {}]", call.seq);
    text += '\n';
    for (const trace::FindingNote& finding : call.findings) text += "  " + finding_line(finding);
    output_.flush_if_full();
  }

  void line(const trace::LateFindingNote& late) {
    start_line(late.thread) += format("about #{}: {}", late.number, finding_line(late.finding));
    output_.flush_if_full();
  }

  void line(const trace::Mark& mark) {
    start_line(mark.thread) += format("mark \"{}\"\n", printable(mark.label));
    output_.flush_if_full();
  }

  void object(const RecordedCall& call) {
    Json json(output_.text);
    json.object([&] {
      write_call_fields(json, call, trace_.catalog());
      json.key("caller").literal(caller(call.site));
      if (call.stack != nullptr) write_frames(json.key("stack"), sites_.frames(call.stack));
      json.field("pid", pid_);
      json.field("rank", rank_);
      json.field("trace", trace_.path());
    });
    output_.write("\n");
  }

 private:
  static std::string finding_line(const trace::FindingNote& finding) {
    return printable(format("{} [{}] {}", finding.severity, finding.rule, finding.message)) + '\n';
  }

  static void append_times(std::string& text, const RecordedCall& call) {
    if (!call.duration) {
      text += " ... (never returned)";
      return;
    }
    if (call.is_replayed) {
      text += format(
          " (replayed by graph {}{})", call.graph,
          call.gpu_time ? format(", {} on the GPU", duration_text(call.gpu_time->duration)) : "");
      return;
    }
    text += " (";
    append_duration(text, *call.duration);
    if (call.gpu_time) {
      text += " on the host, ";
      append_duration(text, call.gpu_time->duration);
      text += " on the GPU";
    }
    if (call.in_graph())
      text += call.graph != 0 ? format(", into graph {}", call.graph) : ", into a graph";
    if (call.was_forced_to_fail()) text += ", forced by --fail";
    text += ')';
  }

  std::string& start_line(std::int64_t thread) {
    std::string& text = output_.text;
    text += '[';
    append_number(text, pid_.value_or(0));
    text += ':';
    append_number(text, thread);
    return text += "] ";
  }

  const std::string& caller(const trace::Site* site) {
    std::string& text = callers_[site];
    if (text.empty()) {
      Json json(text);
      site == nullptr ? json.value(nullptr) : write_frame(json, sites_.frame(*site));
    }
    return text;
  }

  const Trace& trace_;
  Sites& sites_;
  Output& output_;
  std::optional<std::int64_t> pid_, rank_;
  std::unordered_map<const trace::Site*, std::string> callers_;
};

/// Returns how many chosen calls come before the last `count`. Reading twice is far quicker than
/// formatting every call to keep a few.
std::uint64_t calls_before_tail(const std::string& path, Selection selection, std::uint64_t count) {
  Trace trace(path);
  trace.replay_graphs();
  std::uint64_t all = 0;
  while (selection.next(trace) != nullptr) ++all;
  return all - std::min(all, count);
}

int dump(const Arguments& arguments) {
  if (arguments.has("--npy")) return write_operand_files(arguments);
  const Selection wanted(arguments);
  const std::optional<std::uint64_t> tail = count_option(arguments, "--tail");
  const bool as_json = arguments.has("--json");
  Output output;
  Sites sites;
  for (const std::string& path : trace_paths(arguments)) {
    const std::uint64_t skipped = tail ? calls_before_tail(path, wanted, *tail) : 0;
    Trace trace(path);
    trace.replay_graphs();
    Printer printer(trace, sites, output);
    if (!as_json && !tail && wanted.selects_all()) {
      trace.on_mark = [&](const trace::Mark& mark) { printer.line(mark); };
      trace.on_late_finding = [&](const trace::LateFindingNote& late) { printer.line(late); };
    } else {
      trace.attach_late_findings();
    }
    Selection selection = wanted;
    std::uint64_t room = tail.value_or(UINT64_MAX);  // a live trace may have grown
    std::uint64_t chosen = 0;
    while (const RecordedCall* call = selection.next(trace)) {
      if (++chosen <= skipped || room == 0) continue;
      --room;
      as_json ? printer.object(*call) : printer.line(*call);
    }
    output.flush();
    trace.warn_of_damage();
  }
  wanted.warn_if_empty();
  return 0;
}

}  // namespace

Subcommand dump_subcommand() {
  return {"dump", "Show the calls in traces",
          Selection::parameters(
              {{"--tail", "N", "Only the last N chosen calls of each trace"},
               {"--json", "", "Print one JSON object per call"},
               {"--npy", "DIR",
                "Write the captured operands of the call that --call selects, for NumPy"}}),
          dump};
}

}  // namespace shim::tool
