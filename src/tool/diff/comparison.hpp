// How two calls of one routine differ.
#pragma once

#include "data/difference.hpp"
#include "tool/diff/outline.hpp"

namespace shim::tool::diff {

/// In an operand, or in a scalar on the host.
struct NumberChange {
  NumberChange(Cause of_kind, std::uint8_t at, std::int32_t in_group, std::uint64_t size)
      : cause(of_kind), position(at), group(in_group), bytes(size) {}

  Cause cause;
  std::uint8_t position;
  std::int32_t group;
  std::uint64_t bytes;
  bool is_on_host = false;
  bool counts = true;  // it is beyond the tolerance
  std::optional<Difference> elements;
  std::optional<Both<Statistics>> statistics;  // if only a checksum was kept
  /// Of the norm. From statistics, it is the least that they allow.
  std::optional<double> error;
};

struct Comparison {
  bool fields_differ = false, status_differs = false;
  std::vector<NumberChange> numbers;
  bool lacks_data = false;     // either call does
  bool is_estimate = false;    // something passed the tolerance with no data to prove it
  std::optional<Cause> cause;  // nothing if they are within the tolerance

  [[nodiscard]] bool is_equal() const { return !fields_differ && numbers.empty(); }

  /// Whether the calls left different things behind.
  [[nodiscard]] bool has_effect() const;

  /// The output with the largest error, or null.
  [[nodiscard]] const NumberChange* worst_output() const;
};

class Comparer {
 public:
  /// With no tolerance, even the sign of a zero counts.
  Comparer(trace::Reader& a, trace::Reader& b, const Outline& outline_a,
           std::optional<Tolerance> tolerance)
      : a_(a), b_(b), outline_(outline_a), tolerance_(tolerance) {}

  /// `have_same_record` is by their sketches. The next comparison overwrites what it returns.
  const Comparison& compare(const RecordedCall& a, const RecordedCall& b, bool have_same_record);

 private:
  void compare_fields(const RecordedCall& a, const RecordedCall& b);
  void compare_host_values(Cause cause, const HostValues& a, const HostValues& b);
  void compare_contents(const RecordedCall& a, const RecordedCall& b);

  // These fill in a change. The first two return whether there is one.
  bool compare_operand(NumberChange& change, const Call& call, const trace::Contents& a,
                       const trace::Contents& b);
  bool compare_elements(NumberChange& change, DataType type, std::string_view a,
                        std::string_view b) const;
  void compare_statistics(NumberChange& change, DataType type, const Statistics& a,
                          const Statistics& b) const;

  [[nodiscard]] std::optional<Tolerance> tolerance_for(DataType type) const;

  trace::Reader &a_, &b_;
  const Outline& outline_;
  std::optional<Tolerance> tolerance_;
  Comparison found_;
  std::string bytes_a_, bytes_b_;
};

}  // namespace shim::tool::diff
