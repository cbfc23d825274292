// Patterns in a stream of calls that cost time. Advisor weighs them.
#pragma once

#include "api/operands.hpp"
#include "tool/summary/tally.hpp"
#include "trace/recorded_call.hpp"

namespace shim::tool::summary {

/// A computation or a transfer that succeeded.
struct Observation {
  const trace::RecordedCall& recorded;
  const Contract& contract;
  std::uint64_t shape;  // its shape_key
  const Tally& tally;
  const Occurrence& where;
};

/// What keeps a product from loading 16 bytes at a time, which the fastest kernels for tensor cores
/// do.
struct Misalignment {
  enum class Cause : std::uint8_t { size, leading_dimension, stride, address };

  Cause cause = Cause::size;
  Role operand = Role::none;
  std::int64_t value = 0;     // in elements; 0 for an address
  std::int64_t multiple = 1;  // that the value should be
};

/// Nothing for a product that is small, or that would not use tensor cores anyway.
std::optional<Misalignment> misalignment_of(const Observation& call, bool allows_tf32);

/// Whether it returns only once its stream has drained.
bool waits_for_stream(const trace::RecordedCall& call);

/// Follows the calls of one thread.
class Habits {
 public:
  static constexpr std::size_t shortest_run = 8;

  /// The calls that this one shows to be in a run that could be one batch: none, itself, or the
  /// whole run so far.
  const Tally* batchable(const Observation& call);

  /// Whether it waits for a small result, within a millisecond of the last call that did.
  bool stalls_in_loop(const Observation& call);

 private:
  struct Touched {
    Span written;
    std::array<Span, 3> read;

    [[nodiscard]] bool depends_on(const Touched& other) const;
  };

  static Touched touched_by(const Observation& call);

  std::uint64_t likeness_ = 0;  // of the calls in the run
  std::size_t length_ = 0;
  Tally unreported_;
  std::array<Touched, shortest_run - 1> latest_{};
  std::optional<std::int64_t> last_stall_;
};

}  // namespace shim::tool::summary
