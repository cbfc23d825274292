// What the shim knows about the calling thread.
#pragma once

#include <array>
#include <cstdint>

namespace shim {

/// Plain data with no destructor, so that it still serves calls from exit-time destructors.
struct ThreadState {
  std::uint32_t number;  // 1 for the first thread to call, and so on
  std::uint64_t calls;   // counted by thread: a shared counter would make threads contend
  std::uintptr_t stack_low, stack_high;
  std::array<std::uintptr_t, 16> readable_pages;  // the newest first
};

extern thread_local constinit ThreadState thread_state;

void introduce_thread(ThreadState& thread);

inline ThreadState& this_thread() {
  ThreadState& thread = thread_state;
  if (thread.number == 0) [[unlikely]]
    introduce_thread(thread);
  return thread;
}

/// getpid(), with no system call.
int process_id();

/// A monotonic clock that all processes on a machine share.
std::int64_t now_nanoseconds();

}  // namespace shim
