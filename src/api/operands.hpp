// The memory that one call really touches: its contract's footprints, at the addresses that it was
// given, without those that an alpha or beta of zero leaves unread.
#pragma once

#include <utility>

#include "api/contract.hpp"
#include "base/span.hpp"

namespace shim {

struct Operand {
  Footprint footprint;  // with a beta of 0, an update has become a write
  Word address;
  std::int64_t element_size;
  bool maybe_unused;  // it is read only if a scalar of unknown value is not zero
  Span span;          // from its first byte to its last; if indirect, those of the pointer array

  /// Returns an operand that is a plain range of bytes, such as a workspace.
  static Operand of(Role role, Access access, Span bytes);

  /// One batch of an indirect operand, given that batch's pointer.
  [[nodiscard]] Operand entry(Word pointer) const;

  /// The range from the first to the last byte of all the matrices of an indirect operand, given
  /// their pointers. There must be at least one.
  [[nodiscard]] Span span_of_entries(std::span<const Word> pointers) const;
};

/// Returns the range from the first to the last byte of all batches. The footprint must be neither
/// empty nor indirect. The range is empty for a 1 x 1 triangle with a unit diagonal, and
/// Span::overflows for sizes that no address space could hold.
Span span_of(const Footprint& footprint, Word address, std::int64_t element_size);

/// What is known about the value of alpha or beta. It is unknown if the scalar is in device memory.
enum class Factor : std::uint8_t { unknown, zero, one, other };

/// Returns the factor if cuBLASLt's pointer mode decides it: `other` for a vector of factors, and
/// `zero` for an ignored beta. Returns nothing for an ordinary scalar.
std::optional<Factor> factor_by_mode(const Call& call, Role scalar);

/// Classifies a scalar in host memory, which must be readable.
Factor factor_at(const void* scalar, DataType type);

/// The operands that a call touches. Those whose element size is unknown are left out.
class Operands {
 public:
  Operands(const Call& call, const Contract& contract, Factor alpha, Factor beta);

  [[nodiscard]] const Operand* begin() const { return list_.data(); }
  [[nodiscard]] const Operand* end() const { return list_.data() + count_; }

  [[nodiscard]] std::span<const Operand> all() const { return {begin(), end()}; }

  void add(const Operand& operand) { list_.at(count_++) = operand; }

  /// Adds memory that the library may use as it likes. An empty span adds nothing.
  void add_workspace(Span workspace);

  /// Removes the operands for which `keep` returns false. `keep` may also modify the operand.
  template <class Keep>
  void keep_if(Keep keep) {
    const std::size_t count = std::exchange(count_, 0);
    for (Operand& operand : std::span(list_).first(count)) {
      if (!keep(operand)) continue;
      if (&operand != end()) list_[count_] = operand;
      ++count_;
    }
  }

 private:
  std::array<Operand, most_operands> list_;
  std::size_t count_ = 0;
};

}  // namespace shim
