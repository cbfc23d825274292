// Reads the symbols and the debug information of one program or library, with libbacktrace.
#pragma once

#include "stacks/symbols.hpp"

struct backtrace_state;

namespace shim {

/// The file need not be loaded, but must exist. A malformed one can crash or hang libbacktrace, so
/// read a file that a trace names only in a child process. libbacktrace cannot free what it has
/// read. This class is not thread-safe.
class ModuleFile {
 public:
  explicit ModuleFile(std::string path);
  ModuleFile(const ModuleFile&) = delete;
  ModuleFile& operator=(const ModuleFile&) = delete;

  /// Returns copies of `frame` with the function and source line at its offset. There are several,
  /// innermost first, where functions were inlined.
  [[nodiscard]] std::vector<Frame> frames_at(Frame frame) const;

 private:
  std::string path_;  // libbacktrace keeps a pointer to it
  backtrace_state* state_;
};

}  // namespace shim
