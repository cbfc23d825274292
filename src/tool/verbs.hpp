// The verbs of the cublas-shim command, one file each.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace shim::tool {

/// Ends the command with a message and an exit status.
struct Failure : std::runtime_error {
  static constexpr int trouble = 2;

  explicit Failure(const std::string& message, int status = trouble)
      : std::runtime_error(message), exit_status(status) {}
  int exit_status;
};

struct Invocation {
  /// For a verb with a positional named "program": those words, which no parser has touched.
  std::vector<std::string> program;
  int exit_status = 0;
};

// Each adds its subcommand, whose callback does the work.
void add_run(CLI::App& app, Invocation& invocation);

}  // namespace shim::tool
