// Parses the file that --suppress names, and matches findings against it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/routine.hpp"
#include "findings/rules.hpp"
#include "stacks/symbols.hpp"

namespace shim {

class Suppressions {
 public:
  Suppressions() = default;

  /// Keeps the valid lines. For each invalid one, it adds a message with the line number to
  /// `problems`.
  Suppressions(std::string_view content, const std::string& file_name,
               std::vector<std::string>& problems);

  static Suppressions from_file(const std::string& path, std::vector<std::string>& problems);

  /// Returns an entry that silences one rule and routine in the function of a frame. It has no line
  /// number and no folder, so that it lasts through edits, and works in another checkout.
  static std::string entry_for(std::string_view rule, std::string_view routine, const Frame& frame);

  /// Whether matches() needs all of a stack. If not, a native program's innermost frame will do.
  [[nodiscard]] bool looks_at_stacks() const { return looks_at_stacks_; }

  /// `caller` is the path of the program or library that called cuBLAS.
  [[nodiscard]] bool matches(const Rule& rule, const Routine& routine, const std::string& caller,
                             const std::vector<Frame>& stack) const;

 private:
  /// Globs, all of which must match. An empty one matches anything.
  struct Line {
    std::string rule, routine, module, function, file;
  };
  std::string parse(std::string_view text, Line& into);

  // A generated file has a line for each function, so lines are indexed by that name. Those with a
  // wildcard in it, or with no function, are under "".
  std::multimap<std::string, Line, std::less<>> lines_;
  std::map<std::string, std::string> problems_of_routines_;  // of each glob checked so far
  bool looks_at_stacks_ = false;
};

}  // namespace shim
