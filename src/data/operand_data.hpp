// The contents of a call's operands, and copying them to and from a packed form. A call has one
// OperandData for each operand, and one for each scalar on the device.
#pragma once

#include <functional>
#include <vector>

#include "api/host_values.hpp"
#include "api/operands.hpp"

namespace shim {

/// An operand's *contents* are the elements that the call uses, packed with no padding: matrix by
/// matrix, then column by column, each in the order of memory. Elements that a zero stride or
/// increment repeats appear once. Traces store contents in this form, so it cannot change.
struct OperandData {
  Operand operand;
  DataType type;                    // none in a transfer
  std::int32_t group;               // its group in a grouped call, or -1
  std::vector<Word> pointers = {};  // an indirect operand's entries, once they are read
  bool is_row_major = false;        // if so, its footprint is that of the transpose
  bool spans_allocations = false;   // if so, the memory between those entries may not exist

  [[nodiscard]] Role role() const { return operand.footprint.role; }
  [[nodiscard]] bool is_read() const { return reads(operand.footprint.access); }
  [[nodiscard]] bool is_written() const { return writes(operand.footprint.access); }

  /// The bytes in its contents, or UINT64_MAX if that would overflow.
  [[nodiscard]] std::uint64_t size() const;

  /// Where one batch starts.
  [[nodiscard]] Word batch_address(std::int64_t batch) const;

  struct Position {
    std::int64_t batch, row, col;  // in a vector, `col` counts elements in the order of memory
  };
  /// Finds the position of an element of its contents.
  [[nodiscard]] Position position_of(std::int64_t index) const;
};

/// The footprint of a scalar parameter that holds `count` consecutive numbers.
Footprint scalar_footprint(const Param& param, Place place, std::int64_t count);

/// Adds the scalars that are on the host, or those on the device. `call` may be one group of a
/// grouped call.
void add_scalars(const Call& call, ScalarSides sides, Place place,
                 std::vector<OperandData>& operands);

/// Reads alpha or beta of a call, or of one group of it.
using FactorReader = std::function<Factor(const Call& problem, Role scalar)>;

/// Classifies alpha or beta. `read` is asked only where there is one number to read.
Factor factor_of(const Call& problem, Role scalar, const FactorReader& read);

/// Lists a call's operands, except those whose extent is not known exactly. Returns nothing if its
/// arguments are illegal. It dereferences the host arrays of a grouped call.
std::optional<std::vector<OperandData>> operand_data_of(const Call& call, ScalarSides sides,
                                                        const FactorReader& factor);

/// Copies bytes between the host and an address, one way or the other. False if it cannot.
using Copier = std::function<bool(char* host, std::uint64_t address, std::size_t bytes)>;

/// Copies an operand's elements, which must exist, into `contents`, which must have room for
/// OperandData::size().
bool gather(const OperandData& data, const Copier& read, char* contents);

/// The inverse of gather. Padding between the elements is read and then written back unchanged.
bool scatter(const OperandData& data, const Copier& read, const Copier& write,
             const char* contents);

}  // namespace shim
