// Reading through a pointer that the program passed, which may point anywhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/thread.hpp"

namespace shim {

inline bool is_on_own_stack(const void* address, std::size_t size) {
  const ThreadState& thread = this_thread();
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  return first >= thread.stack_low && first < thread.stack_high &&
         size <= thread.stack_high - first;
}

/// Asks the kernel, every time, whether the CPU can read this byte.
bool probe_readable(const void* address);

bool are_pages_readable(const void* address, std::size_t size);

/// Whether the CPU can read these bytes. It remembers a few pages that were readable, so the usual
/// answer takes nanoseconds.
inline bool is_readable(const void* address, std::size_t size) {
  return is_on_own_stack(address, size) || are_pages_readable(address, size);
}

/// A signed integer of 4 or 8 bytes, if it can be read.
std::optional<std::int64_t> peek_integer(const void* address, int bytes);

}  // namespace shim
