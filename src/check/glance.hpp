// The quick look at a call's pointers, which is all that most calls get.
#pragma once

#include "api/plan.hpp"
#include "base/peek.hpp"
#include "check/inspection.hpp"

namespace shim {

inline bool has_null_pointer(const Call& call) {
  bool found = false;
  for_each_position(call.shape->pointers, [&](std::size_t at) { found |= call.args[at] == 0; });
  return found;
}

/// Whether each operand is aligned, lies in one allocation, and keeps clear of the outputs.
inline bool operands_look_sound(const Inspection& inspection, const Plan& plan) {
  const Call& call = inspection.call;
  for (const Plan::Extent& one : plan.operands()) {
    const auto address = static_cast<std::uint64_t>(call.args[one.position]);
    if ((address & one.misalignment) != 0 || address >> 62U != 0) return false;
    const std::uint64_t begin = address + one.begin;
    const std::uint64_t end = address + one.end;
    for (const Plan::Extent* other = plan.extents.data(); other != &one; ++other) {
      const auto other_address = static_cast<std::uint64_t>(call.args[other->position]);
      if ((one.written || other->written) && begin < other_address + other->end &&
          other_address + other->begin < end)
        return false;
    }
    if (inspection.device != nullptr &&
        inspection.device->glance(begin, end) != Device::Glance::fits)
      return false;
  }
  return true;
}

/// Whether the scalars are plain inputs, readable on the host, where the handle expects them.
inline bool scalars_look_sound(const Inspection& inspection, const Plan& plan) {
  if (plan.scalar_size == 0 || inspection.pointer_mode() != PointerMode::host) return false;
  const ThreadState& thread = thread_state;
  const bool readable_means_host =
      inspection.device == nullptr || !inspection.device->is_emulated();
  bool sound = true;
  for_each_position(inspection.call.shape->scalars, [&](std::size_t at) {
    const void* scalar = to_pointer(inspection.call.args[at]);
    sound = sound && (is_on_stack(thread, scalar, plan.scalar_size) ||
                      (readable_means_host && was_readable(thread, scalar, plan.scalar_size)));
  });
  return sound;
}

}  // namespace shim
