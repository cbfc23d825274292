#include "api/plan.hpp"

#include <memory>

#include "api/overlap.hpp"
#include "api/violations.hpp"

namespace shim {
namespace {

/// Far enough from both ends of memory for any real operand, and different for each.
constexpr Word stand_in_address(std::size_t position) {
  return (Word{1} << 60) + static_cast<Word>(position) * 256;
}

std::uint8_t plain_scalar_size(const Call& call) {
  int size = 1;
  bool plain = call.routine->precision.scalar != DataType::none;
  for_each_position(call.shape->scalars, [&](std::size_t at) {
    const Param& param = call.shape->all[at];
    plain = plain && !writes(param.access);
    size = std::max(size, size_of(call.type_of(param.role)) * param.scalar_count());
  });
  return plain ? static_cast<std::uint8_t>(size) : 0;
}

void add_extents(const Call& call, const Contract& contract, Plan& plan) {
  plan.ordinary = contract.has_work();
  for (const Operand& operand : Operands(call, contract, Factor::other, Factor::other)) {
    const Footprint& footprint = operand.footprint;
    const bool written = writes(footprint.access);
    if (footprint.place != Place::device || operand.span.overflows() ||
        (written && !footprint.indirect && batches_collide(operand))) {
      plan.ordinary = false;
      return;
    }
    plan.extents.at(plan.extent_count++) = {
        static_cast<Word>(operand.span.begin) - operand.address,
        static_cast<Word>(operand.span.end) - operand.address,
        static_cast<std::uint8_t>(call.shape->position(footprint.role)),
        static_cast<std::uint8_t>((footprint.indirect ? sizeof(void*) : operand.element_size) - 1),
        written};
  }
}

Plan make_plan(Call call, std::uint64_t fingerprint) {
  for_each_position(call.shape->pointers,
                    [&](std::size_t at) { call.args[at] = stand_in_address(at); });
  Plan plan{fingerprint};
  const Contract contract(call);
  plan.legal = Violations(call, contract, false).empty();
  if (plan.legal) add_extents(call, contract, plan);
  plan.scalar_size = plain_scalar_size(call);
  return plan;
}

}  // namespace

const Plan* Plans::add(const Call& call) {
  const std::uint64_t fingerprint = fingerprint_of(call);
  for (auto& slot : std::span(&slots_[fingerprint >> (64 - slot_bits)], probes)) {
    const Plan* none = slot.load(std::memory_order_relaxed);
    if (none != nullptr) continue;
    auto plan = std::make_unique<const Plan>(make_plan(call, fingerprint));
    return slot.compare_exchange_strong(none, plan.get()) ? plan.release() : nullptr;
  }
  return nullptr;
}

}  // namespace shim
