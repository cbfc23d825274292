// The verbs of the cublas-shim command, one file each.
#pragma once

#include <stdexcept>
#include <string>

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

// Each adds its subcommand, whose callback sets the command's exit status.
void add_run(CLI::App& app, int& exit_status);

}  // namespace shim::tool
