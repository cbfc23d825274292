#include "api/operands.hpp"

#include <cstring>

#include "api/lt/descriptors.hpp"

namespace shim {
namespace {

__extension__ using Wide = __int128;

constexpr Wide address_limit = Wide{1} << 62;

/// Whether the call computes output = 0 * inputs + 1 * output, in which case cuBLAS returns without
/// touching any operand.
bool changes_nothing(const Call& call, Factor alpha, Factor beta) {
  using enum Family;
  const Family family = call.family();
  const bool adds_nothing = alpha == Factor::zero || (family == gemm && call[Role::k] == 0);
  if (!adds_nothing || family == geam || has_lt_operands(family)) return false;
  if (call.has(Role::beta)) return beta == Factor::one;
  return family == axpy || (family >= ger && family <= hpr2);
}

Word address_of(const Call& call, const Footprint& footprint) {
  return static_cast<Word>(static_cast<std::uint64_t>(call[footprint.role]) + footprint.offset);
}

Span pointer_array_span(const Footprint& footprint, Word address) {
  const Wide end =
      Wide{static_cast<std::uint64_t>(address)} + Wide{footprint.batches} * Wide{sizeof(void*)};
  return {static_cast<std::uint64_t>(address),
          end >= address_limit ? UINT64_MAX : static_cast<std::uint64_t>(end)};
}

}  // namespace

Span span_of(const Footprint& footprint, Word address, std::int64_t element_size) {
  const Span overflow{static_cast<std::uint64_t>(address), UINT64_MAX};
  const std::int64_t ld = footprint.storage == Storage::packed ? footprint.rows / 2 : footprint.ld;
  const Wide last_column = Wide{footprint.cols - 1} * ld;
  const Wide last_batch = Wide{footprint.batches - 1} * footprint.stride;
  const Wide reach = last_column + footprint.rows + (last_batch < 0 ? -last_batch : last_batch);
  if (ld < 0 || reach >= address_limit / 4 || reach * element_size >= address_limit)
    return overflow;

  // A triangle or a band may leave out the start of the first column and the end of the last.
  Wide first = 0;
  Wide end = last_column + footprint.rows;
  if (footprint.below != Footprint::all || footprint.above != Footprint::all) {
    const std::int64_t first_used =
        footprint.above < 0 ? 0 : std::max<std::int64_t>(0, -footprint.below);
    const std::int64_t last_used =
        std::min(footprint.cols - 1, footprint.rows - 1 + footprint.above);
    if (first_used > last_used || footprint.below + footprint.above < 0)
      return {overflow.begin, overflow.begin};
    const Run last = footprint.column(last_used);
    first = footprint.column(first_used).offset;
    end = Wide{last.offset} + last.length;
  }
  first = overflow.begin + (first + std::min<Wide>(last_batch, 0)) * element_size;
  end = overflow.begin + (end + std::max<Wide>(last_batch, 0)) * element_size;
  if (first < 0 || end >= UINT64_MAX) return overflow;
  return {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(end)};
}

Operand Operand::entry(Word pointer) const {
  Operand one = *this;
  one.footprint.indirect = false;
  one.footprint.batches = 1;
  one.address = pointer;
  one.span = span_of(one.footprint, pointer, element_size);
  return one;
}

Span Operand::span_of_entries(std::span<const Word> pointers) const {
  const auto [lowest, highest] =
      std::ranges::minmax(pointers, {}, [](Word each) { return static_cast<std::uint64_t>(each); });
  return {entry(lowest).span.begin, entry(highest).span.end};
}

std::optional<Factor> factor_by_mode(const Call& call, Role scalar) {
  if (call.lt == nullptr || call.scalar_length(scalar) != 0) return std::nullopt;
  return call.lt->is_vector(scalar) ? Factor::other : Factor::zero;
}

[[gnu::hot]] Factor factor_at(const void* scalar, DataType type) {
  std::complex<double> value;
  if (type == DataType::f32) {  // the usual case, without a call
    float single = 0;
    std::memcpy(&single, scalar, sizeof single);
    value = single;
  } else if (size_of(type) == 0) {
    return Factor::unknown;
  } else {
    value = load_element(type, scalar);
  }
  return value == 0.0 ? Factor::zero : value == 1.0 ? Factor::one : Factor::other;
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the entries in use are written
Operands::Operands(const Call& call, const Contract& contract, Factor alpha, Factor beta) {
  if (changes_nothing(call, alpha, beta)) return;
  for (const Footprint& footprint : contract.footprints()) {
    if (footprint.empty()) continue;
    Operand& operand = list_.at(count_);
    operand.address = address_of(call, footprint);
    operand.element_size = element_size(call, footprint);
    if (operand.element_size <= 0 || (footprint.optional && operand.address == 0)) continue;

    operand.footprint = footprint;
    operand.maybe_unused = false;
    if (footprint.read_unless_zero != Role::none) {
      const Factor factor = footprint.read_unless_zero == Role::alpha ? alpha : beta;
      if (factor == Factor::zero && !writes(footprint.access)) continue;
      if (factor == Factor::zero) operand.footprint.access = Access::write;
      operand.maybe_unused = factor == Factor::unknown && !writes(footprint.access);
    }
    operand.span = footprint.indirect ? pointer_array_span(footprint, operand.address)
                                      : span_of(footprint, operand.address, operand.element_size);
    if (operand.span.begin != operand.span.end) ++count_;
  }
}

Operand Operand::of(Role role, Access access, Span bytes) {
  const auto length =
      static_cast<Word>(std::min<std::uint64_t>(bytes.end - bytes.begin, Footprint::all));
  return {Footprint::list(role, access, length), static_cast<Word>(bytes.begin), 1, false, bytes};
}

void Operands::add_workspace(Span workspace) {
  if (workspace.begin != workspace.end) add(Operand::of(Role::workspace, Access::write, workspace));
}

}  // namespace shim
