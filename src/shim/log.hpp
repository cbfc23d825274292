// The log: one line for each call.
#pragma once

#include <optional>

#include "api/host_values.hpp"
#include "base/line_buffer.hpp"
#include "base/line_writer.hpp"
#include "base/options.hpp"
#include "check/inspection.hpp"

namespace shim {

class Log {
 public:
  /// A line whose call has not returned yet.
  struct Line {
    std::string text;
    std::uint64_t ticket = 0;
    bool buffered = false;
  };

  explicit Log(const Options& options);

  Line begin(const Inspection& inspection, const HostValues& inputs);
  void finish(Line& line, const Call& call, const HostValues& outputs, std::int64_t nanoseconds);

  /// So that the file is complete when this process ends, and not a moment later.
  void flush();

 private:
  LineWriter& writer() { return file_ ? *file_ : standard_error(); }

  std::optional<LineWriter> file_;
  std::optional<LineBuffer> buffer_;  // only under `run`
};

}  // namespace shim
