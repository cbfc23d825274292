// Prints findings and deduplicates them, so that a mistake in a loop is printed only once.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "base/line_writer.hpp"
#include "base/options.hpp"
#include "findings/finding.hpp"
#include "findings/suppressions.hpp"
#include "findings/tally.hpp"
#include "stacks/symbols.hpp"

namespace shim {

class Reporter {
 public:
  /// Findings that count as repeats of each other: they have the same rule, severity, routine and
  /// argument, and stacks with the same source lines.
  struct Site {
    SiteCount description;  // with no count, stack or modules
    std::vector<Frame> stack;
    bool suppressed = false;
    std::uint64_t count = 0, count_told = 0;  // the second is how many `run` has heard of
    bool was_refused = false;
    std::set<std::string> recorded = {};  // the messages already written to --findings
    std::set<std::string> modules = {}, layer_kinds = {};  // of PyTorch, that triggered it
    std::string first_layer_kind = {};
  };

  explicit Reporter(const Options& options);

  /// Finds or creates a finding's site. The first call for a stack symbolises it, which is slow.
  Site& site_of(const CallOrigin& call, const Finding& finding);

  /// Counts a finding. It is printed if it is the first at its site, the first there to be refused,
  /// or one of the first few from a new kind of PyTorch layer. `refused` says whether the shim
  /// refuses the call.
  void report(Site& site, const CallOrigin& call, const Finding& finding, bool refused);

  /// Sends `run` the final counts. If it cannot be reached, this prints the closing summary itself,
  /// and returns the exit code that the options ask for. Otherwise it returns 0: it is then `run`
  /// that fails, so that a script's other steps go on as they would have.
  int close();

 private:
  using Key = std::tuple<StackId, RoutineId, RuleId, Severity, std::string>;

  Site& find_or_add_site(const Routine& routine, const Finding& finding, StackId stack);
  /// Resets the counts in a forked child, so that it reports only its own findings.
  void reset_after_fork();

  std::optional<LineWriter> json_;
  Suppressions suppressions_;
  // The members below are guarded by the ColdLock. by_stack_ is a cache that avoids symbolising a
  // repeat. Several stack ids can map to one site, as when a loop was unrolled. by_line_ lists the
  // sites that share their innermost frame, so that their number can be limited.
  std::map<Key, Site*> by_stack_;
  std::map<std::string, Site> sites_;
  std::vector<Site*> in_order_;
  std::map<std::string, std::vector<Site*>> by_line_;
  int process_ = 0;
};

/// The process has one reporter. It may be made before the first cuBLAS call, for a finding about a
/// kernel of the program's own.
Reporter& the_reporter();
Reporter* the_reporter_if_made();

}  // namespace shim
