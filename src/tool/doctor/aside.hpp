// Asking a question in a process of its own.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace shim::tool {

struct Reply {
  std::vector<std::string> fields;
  std::string printed;  // to standard output and standard error
  std::string failure;  // what the question threw, or how the process ended; else empty
};

/// Libraries of several versions cannot share a process, and a broken one may crash it or hang.
Reply ask_aside(const std::function<std::vector<std::string>()>& question);

}  // namespace shim::tool
