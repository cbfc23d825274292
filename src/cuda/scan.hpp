// A scan is one pass over an operand's numbers, where they lie. It answers later.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

namespace shim {

/// A set of elements, in the form that a scan walks.
/// Column j holds rows max(0, j - above) to min(rows - 1, j + below). Row i of it lies
/// `start + j * step + j * (j + 1) / 2 * growth + i` elements into its batch.
/// The scan kernel takes this as it is, so the fields are all 64 bits.
struct Region {
  std::uint64_t address;
  std::int64_t indirect;  // not 0: `address` is that of a pointer for each batch
  std::int64_t batches, stride;
  std::int64_t rows, cols, below, above;
  std::int64_t start, step, growth;
  std::int64_t batch_bytes;              // of one batch's elements, without the gaps
  std::int64_t element_size, part_size;  // a complex element has two parts
  std::int64_t exponent_bits;            // 0 for integers
  std::int64_t sign_bits;                // 0 or 1
  /// A part, moved to the top of 64 bits, is not finite if it has all of these bits set.
  std::uint64_t non_finite_bits;
  std::int64_t wants_sums;  // not 0: also find the checksum, the sum and the sum of squares
};

/// A number that is not finite.
struct NonFinite {
  static constexpr std::uint64_t negative = 1, nan = 2, unwritten = 4, kind_bits = 3;

  std::uint64_t offset;  // in bytes, among the region's elements without the gaps
  std::uint64_t kind;
};

/// The kernel writes this. Each field is coded so that it starts from 0, and so that the shares of
/// two threads combine by a sum or a maximum, in any order.
struct ScanAnswer {
  std::uint64_t checksum_low = 0, checksum_high = 0;
  std::uint64_t non_finite = 0;
  double sum = 0, squares = 0;
  std::uint64_t coded_least = 0, coded_greatest = 0;
  std::uint64_t coded_first = 0, coded_first_minus_infinity = 0;
  std::atomic<std::uint32_t> is_ready = 1;
  std::atomic<std::uint32_t> is_held = 0;  // by a Scan

  /// These are of the finite numbers, or 0 if there are none. Only a scalar, or a region that wants
  /// sums, has them.
  [[nodiscard]] double least() const;
  [[nodiscard]] double greatest() const;

  /// An attention mask is made of -inf, so that may be left out.
  [[nodiscard]] std::optional<NonFinite> first_non_finite(bool allows_minus_infinity) const;

  void note(NonFinite found);
};

/// It is null if the scan could not be queued.
using Scan = std::shared_ptr<ScanAnswer>;

inline bool is_done(const Scan& scan) { return scan == nullptr || scan->is_ready != 0; }

/// Scans on the CPU, but only for the numbers that are not finite.
Scan scan_on_host(const Region& region);

}  // namespace shim
