// The source lines of the places that a trace's calls came from.
#pragma once

#include <list>

#include "base/stack.hpp"
#include "trace/records.hpp"

namespace shim::tool {

/// Each answer costs a round trip to another process, so keep those that you need again.
class Sites {
 public:
  Sites();
  ~Sites();

  /// It has a file and a line only if the module is still the one that made the call.
  Frame frame(const trace::Site& site);

  /// "solve_step (solver.c:88)", or as much of that as is known. It is safe on a terminal.
  std::string text(const trace::Site* site);

 private:
  class Lookup;

  std::list<Lookup> lookups_;  // the latest in use comes first
};

}  // namespace shim::tool
