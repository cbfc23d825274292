// What a verb prints, to standard output or a file.
#pragma once

#include <string>

namespace shim::tool {

/// Ends the command with no message and status 0: whoever read its output has had enough.
struct PipeClosed : std::exception {};

/// A write that fails throws PipeClosed, or else a Failure that names the cause.
class Output {
 public:
  /// An empty path, or "-", is standard output. A file that is a trace is never overwritten.
  explicit Output(const std::string& path = "");
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Append to it, and then call pass_on().
  std::string text;

  void pass_on() {
    if (text.size() >= batch_) flush();
  }
  void write(std::string_view more) {
    text += more;
    pass_on();
  }

  /// Call it last: the destructor could not tell of a failure, so it writes nothing.
  void flush();

 private:
  std::string name_ = "standard output";
  int descriptor_ = 1;
  std::size_t batch_ = std::size_t{64} << 10U;
  bool may_reach_screen_ = false;
};

}  // namespace shim::tool
