// A plan is what follows from a call's flags and sizes, whatever its pointers.
//
// Programs repeat a few shapes, so each is worked out once. A plan can only vouch for a call: one
// that it has a doubt about goes to the rules, which start again from the contract.
#pragma once

#include <atomic>
#include <bit>

#include "api/call.hpp"

namespace shim {

struct Plan {
  /// One operand's bytes, from its address.
  struct Extent {
    std::int64_t begin, end;
    std::uint8_t position;
    std::uint8_t misalignment;  // the address bits that must be clear
    bool written;
  };

  std::uint64_t fingerprint = 0;  // of the routine and its numbers
  bool legal = false;             // its flags and sizes are
  bool ordinary = false;          // it has work, all on the device, and no batch overwrites another
  std::uint8_t extent_count = 0;
  /// The size of its largest scalar; 0 if the rules must see them, being results or of no fixed
  /// type.
  std::uint8_t scalar_size = 0;
  std::array<Extent, 5> extents{};

  [[nodiscard]] std::span<const Extent> operands() const { return {extents.data(), extent_count}; }
};

/// Read with no lock. It only grows, and once it is full, new shapes go without.
class Plans {
 public:
  /// Null for a shape that has not been seen, or that has no plans.
  [[nodiscard]] const Plan* find(const Call& call) const {
    if (!call.shape->has_plans()) return nullptr;
    const std::uint64_t fingerprint = fingerprint_of(call);
    for (const auto& slot : std::span(&slots_[fingerprint >> (64 - slot_bits)], probes)) {
      const Plan* plan = slot.load(std::memory_order_acquire);
      if (plan == nullptr || plan->fingerprint == fingerprint) return plan;
    }
    return nullptr;
  }

  const Plan* find_or_add(const Call& call) {
    const Plan* plan = find(call);
    return plan != nullptr || !call.shape->has_plans() ? plan : add(call);
  }

 private:
  static constexpr int slot_bits = 12;
  static constexpr std::size_t probes = 4;

  /// The numbers themselves are not compared: at worst, one chance in 2^64 lets a mistake pass.
  static std::uint64_t fingerprint_of(const Call& call) {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15U;
    std::uint64_t hash = (call.routine->index() + 1) * golden;
    for_each_position(call.shape->numbers, [&](std::size_t at) {
      hash = (std::rotl(hash, 29) ^ call.args[at]) * golden;
    });
    return hash;
  }
  const Plan* add(const Call& call);

  std::array<std::atomic<const Plan*>, (1U << slot_bits) + probes> slots_{};
};

}  // namespace shim
