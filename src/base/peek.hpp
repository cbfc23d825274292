// Reading through a pointer that the program passed, which may point anywhere.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/thread.hpp"

namespace shim {

/// The smallest in use; a larger one only costs probes.
inline constexpr std::uintptr_t page_size = 4096;

inline bool is_on_stack(const ThreadState& thread, const void* address, std::size_t size) {
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  return first >= thread.stack_low && first < thread.stack_high &&
         size <= thread.stack_high - first;
}
inline bool is_on_own_stack(const void* address, std::size_t size) {
  return is_on_stack(this_thread(), address, size);
}

/// A search, since two pages that shared a place in a table would cost a system call at each turn.
inline bool remembers_page(const ThreadState& thread, std::uintptr_t page) {
  return std::ranges::find(thread.readable_pages, page) != thread.readable_pages.end();
}

/// Whether the bytes lie in one page that the thread remembers as readable.
inline bool was_readable(const ThreadState& thread, const void* address, std::size_t size) {
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  const std::uintptr_t page = first / page_size;
  return page != 0 && (first + size - 1) / page_size == page && remembers_page(thread, page);
}

/// Asks the kernel, every time, whether the CPU can read this byte.
bool probe_readable(const void* address);

bool are_pages_readable(const void* address, std::size_t size);

/// Whether the CPU can read these bytes. It remembers a few pages that were readable, so the usual
/// answer takes nanoseconds.
inline bool is_readable(const void* address, std::size_t size) {
  return is_on_own_stack(address, size) || are_pages_readable(address, size);
}

/// A C string, as far as it can be read, up to a length.
std::string_view peek_text(const char* text, std::size_t longest);

/// A signed integer of 4 or 8 bytes, if it can be read.
std::optional<std::int64_t> peek_integer(const void* address, int bytes);

}  // namespace shim
