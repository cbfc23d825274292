#include "tool/summary/signs.hpp"

#include <algorithm>
#include <bit>

namespace shim::tool::summary {
namespace {

/// Below both, a GPU takes about as long to launch a call as to run it.
constexpr double small_operations = 1e7, small_bytes = 1e6;

constexpr double largest_result_bytes = 4096;
constexpr std::int64_t longest_turn_ns = 1'000'000;

bool may_use_tensor_cores(const trace::RecordedCall& recorded, bool allows_tf32) {
  constexpr Word mode_bits = 15, tensor_op_math = 1, pedantic_math = 2, tf32_math = 3;
  using enum ComputeType;
  const Call& call = recorded.call;
  const Word mode = recorded.circumstances.math_mode & mode_bits;
  const auto compute =
      static_cast<ComputeType>(call.lt != nullptr ? call.lt->compute : call[Role::compute]);
  if (mode == pedantic_math || compute == f16_pedantic || compute == f32_pedantic ||
      compute == i32_pedantic)
    return false;
  const DataType input = real_type(call.type_of(Role::a));
  if (input != DataType::f32) return size_of(input) == 1 || size_of(input) == 2;
  return mode == tensor_op_math || compute == f32_fast_f16 || compute == f32_fast_bf16 ||
         (allows_tf32 && (mode == tf32_math || compute == f32_fast_tf32));
}

bool has_batched_form(Family family) {
  static const auto families = [] {
    std::array<bool, 256> found{};
    for (const Routine& each : routines())
      found[static_cast<std::size_t>(each.shape->family)] |= each.shape->has(Role::batch);
    return found;
  }();
  return families[static_cast<std::size_t>(family)];
}

bool is_small_and_single(const Observation& observed) {
  const Call& call = observed.recorded.call;
  const bool is_single =
      call.lt != nullptr
          ? call.lt->layout(Role::d).batches == 1
          : has_batched_form(call.family()) && !call.has(Role::batch) && call.shape->api != Api::xt;
  return is_single && observed.tally.operations > 0 &&
         observed.tally.operations < small_operations && observed.tally.bytes < small_bytes;
}

/// A batch shares all but its operands' addresses.
std::uint64_t likeness_of(const Observation& observed) {
  const trace::RecordedCall& recorded = observed.recorded;
  const trace::Circumstances& of = recorded.circumstances;
  std::uint64_t hash = observed.shape;
  const auto add = [&](Word word) { hash = (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15U; };
  for (const Word word : {of.thread, of.device, of.stream, of.math_mode}) add(word);
  for (const Footprint& operand : observed.contract.footprints())
    add(recorded.call.lt != nullptr ? operand.ld : recorded.call[step_role(operand.role)]);
  for_each_position(recorded.call.shape->scalars & ~recorded.inputs.positions(),
                    [&](std::size_t at) { add(recorded.call.args[at]); });
  return checksum({reinterpret_cast<const char*>(recorded.inputs.words().data()),
                   recorded.inputs.words().size_bytes()},
                  hash);
}

}  // namespace

std::optional<Misalignment> misalignment_of(const Observation& observed, bool allows_tf32) {
  using Cause = Misalignment::Cause;
  constexpr std::int64_t load_bytes = 16;
  const Call& call = observed.recorded.call;
  if ((call.family() != Family::gemm && call.lt == nullptr) || call.shape->api == Api::xt ||
      observed.tally.operations < small_operations ||
      !may_use_tensor_cores(observed.recorded, allows_tf32))
    return std::nullopt;
  std::optional<Misalignment> found;
  for (const Footprint& matrix : observed.contract.footprints()) {
    const std::int64_t size = element_size(call, matrix);
    if (matrix.role == Role::bias || matrix.empty() || size == 0) continue;
    const std::int64_t multiple = load_bytes / size;
    if (matrix.rows < multiple)
      return std::nullopt;  // it is nearly a vector, and not worth padding
    // A size comes first, because the other causes often follow from it.
    const auto check = [&](Cause cause, std::int64_t value, std::int64_t unit) {
      if ((value & (unit - 1)) != 0 && (!found || cause < found->cause))
        found = {cause, matrix.role, cause == Cause::address ? 0 : value, unit};
    };
    check(Cause::size, matrix.rows, multiple);
    check(Cause::leading_dimension, matrix.ld, multiple);
    if (matrix.indirect) continue;
    if (matrix.batches > 1) check(Cause::stride, matrix.stride, multiple);
    check(Cause::address, call[matrix.role], load_bytes);
  }
  return found;
}

bool waits_for_stream(const trace::RecordedCall& recorded) {
  const Call& call = recorded.call;
  if (transfers(call.family())) return !call.has(Role::stream);
  return call.shape->api == Api::xt || (call.has(Role::result) && recorded.sides().alpha);
}

bool Habits::Touched::depends_on(const Touched& other) const {
  bool meets = written.meets(other.written);
  for (std::size_t i = 0; i < read.size(); ++i)
    meets = meets || written.meets(other.read[i]) || read[i].meets(other.written);
  return meets;
}

/// From each operand's first byte to its last. That errs towards a dependence.
Habits::Touched Habits::touched_by(const Observation& observed) {
  const Call& call = observed.recorded.call;
  Touched touched{};
  std::size_t inputs = 0;
  for (const Footprint& operand : observed.contract.footprints()) {
    if (operand.empty()) continue;
    const auto begin = static_cast<std::uint64_t>(address_of(call, operand));
    const std::uint64_t elements =
        static_cast<std::uint64_t>(operand.cols - 1) * operand.ld + operand.rows;
    const Span span{begin, begin + elements * element_size(call, operand)};
    if (writes(operand.access)) {
      touched.written = span;
    } else if (inputs < touched.read.size()) {
      touched.read[inputs++] = span;
    }
  }
  return touched;
}

const Tally* Habits::batchable(const Observation& call) {
  if (!is_small_and_single(call) || call.recorded.in_graph()) {
    length_ = 0;
    return nullptr;
  }
  const std::uint64_t likeness = likeness_of(call);
  const Touched touched = touched_by(call);
  if (likeness != likeness_ ||
      std::ranges::any_of(std::span(latest_).first(std::min(length_, latest_.size())),
                          [&](const Touched& earlier) { return touched.depends_on(earlier); }))
    length_ = 0;
  likeness_ = likeness;
  if (length_ == 0 || length_ >= shortest_run) unreported_ = {};
  unreported_ += call.tally;
  latest_[length_++ % latest_.size()] = touched;
  return length_ >= shortest_run ? &unreported_ : nullptr;
}

bool Habits::stalls_in_loop(const Observation& observed) {
  const trace::RecordedCall& call = observed.recorded;
  const Family family = call.call.family();
  const bool has_result = family == Family::get_vector || family == Family::get_matrix
                              ? observed.tally.bytes <= largest_result_bytes
                              : call.call.has(Role::result);
  if (!has_result || observed.tally.bytes == 0 || !waits_for_stream(call)) return false;
  const bool is_soon = last_stall_ && call.start - *last_stall_ < longest_turn_ns;
  last_stall_ = call.start;
  return is_soon;
}

}  // namespace shim::tool::summary
