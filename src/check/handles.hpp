// What the shim remembers about each handle. The program gets NVIDIA's handle, unwrapped.
#pragma once

#include <atomic>

#include "api/call.hpp"

namespace shim {

struct HandleState {
  Word handle = 0;
  HandleState* next = nullptr;
  std::atomic<PointerMode> pointer_mode = PointerMode::host;
};

/// A hash table that is read with no lock. Entries stay for good, and serve again when the
/// allocator reuses their address.
class Handles {
 public:
  [[nodiscard]] HandleState* find(Word handle) const {
    HandleState* state = buckets_[bucket_of(handle)].load(std::memory_order_acquire);
    while (state != nullptr && state->handle != handle) state = state->next;
    return state;
  }

  /// Takes note of a call that has returned.
  void update(const Call& call);

 private:
  static constexpr int bucket_bits = 10;

  static std::size_t bucket_of(Word handle) {
    return (static_cast<std::uint64_t>(handle) * 0x9e3779b97f4a7c15U) >> (64 - bucket_bits);
  }
  HandleState& find_or_add(Word handle);

  std::array<std::atomic<HandleState*>, 1U << bucket_bits> buckets_{};
};

}  // namespace shim
