// Telling the user about findings, once for each place that causes them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "base/line_writer.hpp"
#include "base/options.hpp"
#include "check/inspection.hpp"
#include "check/suppressions.hpp"

namespace shim {

class Reporter {
 public:
  explicit Reporter(const Options& options);

  /// False if the finding is suppressed.
  bool report(const Inspection& inspection, const Finding& finding);

  /// Closes a run that had findings with a count of them.
  void print_tally();

  [[nodiscard]] bool saw_error();

 private:
  /// One rule, broken by one argument of one line of the program.
  struct Site {
    RuleId rule;
    std::string where;  // for the tally
    bool suppressed = false;
    std::uint64_t count = 0;
    std::set<std::string> recorded = {};  // the messages that --findings has had
  };
  using Key = std::tuple<const void*, RoutineId, RuleId, std::string>;

  Site& site_of(const Inspection& inspection, const Finding& finding);
  void forget_parent();

  std::optional<LineWriter> json_;
  Suppressions suppressions_;
  // Under the ColdLock. An unrolled loop gives one line several addresses.
  std::map<Key, Site*> by_address_;
  std::map<std::string, Site> by_line_;
  int process_ = 0;
};

}  // namespace shim
