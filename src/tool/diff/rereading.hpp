// Reading two traces again, for the calls that need a closer look.
#pragma once

#include <functional>

#include "tool/diff/pairing.hpp"

namespace shim::tool::diff {

/// Goes forward through the compared calls of a trace.
class Cursor {
 public:
  Cursor(const std::string& path, std::span<const Sketch> calls) : trace_(path), calls_(calls) {}

  /// `index` is no less than the last one asked for. Moving on overwrites the call.
  const RecordedCall& at(Index index);

  std::function<void(Index, const RecordedCall&)> on_call;  // also told of those that it passes

 private:
  Trace trace_;
  std::span<const Sketch> calls_;
  const RecordedCall* current_ = nullptr;
  Index next_ = 0;
};

using PairVisitor = std::function<void(Index in_a, const RecordedCall& a, const RecordedCall& b)>;

/// Visits calls of A, given in order, with their partners. Where threads ran in another order, some
/// calls of B wait in memory. It returns the pairs that are too far apart for that, which take
/// another reading; that is never all of them.
std::vector<Index> visit_pairs(Cursor& a, Cursor& b, const Pairing& pairing,
                               const std::vector<Index>& calls, const PairVisitor& visit);

}  // namespace shim::tool::diff
