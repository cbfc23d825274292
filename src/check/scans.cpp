#include "check/scans.hpp"

#include <algorithm>

namespace shim {

std::optional<Region> region_of(const OperandData& data) {
  const Operand& operand = data.operand;
  const Footprint& footprint = operand.footprint;
  const std::int64_t part = size_of(real_type(data.type));
  const auto is_aligned = [](Word address, Word size) { return address % size == 0; };
  const std::uint64_t size = data.size();
  if (part == 0 || operand.element_size != size_of(data.type) || size == 0 || size == UINT64_MAX ||
      !is_aligned(operand.address, footprint.indirect ? Word{sizeof(Word)} : part) ||
      !std::ranges::all_of(data.pointers, [&](Word each) { return is_aligned(each, part); }))
    return std::nullopt;
  Region region{.address = static_cast<std::uint64_t>(operand.address),
                .indirect = footprint.indirect ? 1 : 0,
                .batches = footprint.batches,
                .stride = footprint.stride,
                .rows = footprint.rows,
                .cols = footprint.cols,
                .below = footprint.below,
                .above = footprint.above,
                .start = 0,
                .step = footprint.ld,
                .growth = 0,
                .batch_bytes = static_cast<std::int64_t>(size) / footprint.batches,
                .element_size = operand.element_size,
                .part_size = part,
                .exponent_bits = number_format(data.type).exponent_bits,
                .sign_bits = data.type == DataType::u8 || data.type == DataType::ue8m0 ? 0 : 1,
                .non_finite_bits = static_cast<std::uint64_t>(non_finite_mask(data.type))
                                   << (part == 1 ? 56U : 48U),
                .wants_sums = 0};
  if (footprint.storage == Storage::band) {
    region.start = std::max<std::int64_t>(footprint.above, 0);
    region.step = footprint.ld - 1;
  } else if (footprint.storage == Storage::packed) {
    const bool upper = footprint.above == Footprint::all;
    region.step = upper ? 0 : footprint.rows;
    region.growth = upper ? 1 : -1;
  }
  return region;
}

Factor factor_in(const ScanAnswer& scalar, DataType type) {
  if (scalar.non_finite != 0 || scalar.least() != scalar.greatest()) return Factor::other;
  if (scalar.least() == 0) return Factor::zero;
  return scalar.least() == 1 && !is_complex(type) ? Factor::one : Factor::other;
}

}  // namespace shim
