// cublas-shim dump: a trace's calls, as the log would show them.
#include <cstdio>

#include "base/text.hpp"
#include "tool/verbs.hpp"
#include "trace/reader.hpp"

namespace shim::tool {
namespace {

int dump(const Arguments& arguments) {
  for (const std::string& path : arguments.given.at("trace")) {
    trace::Reader reader(path);
    const ExtraNames* names = &reader.catalog().names();
    while (const trace::RecordedCall* each = reader.next()) {
      std::string line = format("[{}:{}] #{} ", printable(reader.catalog().property("pid")),
                                each->circumstances.thread, each->circumstances.number);
      append_call(line, each->call, each->inputs, names);
      if (each->returned()) append_outcome(line, each->call, each->outputs, names);
      std::puts(line.c_str());
    }
    for (const std::string& problem : reader.problems()) std::puts(problem.c_str());
  }
  return 0;
}

}  // namespace

Verb dump_verb() {
  return {"dump",
          "Show the calls in traces",
          {{"trace", "TRACE", "Trace files", Parameter::Count::many}},
          dump};
}

}  // namespace shim::tool
