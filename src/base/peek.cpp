#include "base/peek.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace shim {
namespace {

/// For sandboxes that forbid process_vm_readv.
bool probe_through_pipe(const void* address) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return true;  // no answer must not become an accusation
  const bool readable = syscall(SYS_write, ends[1], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return readable;
}

}  // namespace

// Raw system calls, because a sanitizer's wrappers would report the probe itself.
bool probe_readable(const void* address) {
  const int program_errno = errno;
  char byte = 0;
  const iovec into{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  if (syscall(SYS_process_vm_readv, getpid(), &into, 1, &from, 1, 0) == 1) return true;
  // Memory that a driver maps, such as managed memory, can be readable and still fail above.
  const bool readable = probe_through_pipe(address);
  errno = program_errno;
  return readable;
}

bool are_pages_readable(const void* address, std::size_t size) {
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  if (first < page_size || size == 0 || first + size < first) return false;
  ThreadState& thread = this_thread();
  for (std::uintptr_t page = first / page_size; page <= (first + size - 1) / page_size; ++page) {
    if (remembers_page(thread, page)) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (!probe_readable(reinterpret_cast<const void*>(page * page_size))) return false;
    std::shift_right(thread.readable_pages.begin(), thread.readable_pages.end(), 1);
    thread.readable_pages.front() = page;
  }
  return true;
}

std::string_view peek_text(const char* text, std::size_t longest) {
  std::size_t length = 0;
  while (length < longest && is_readable(text + length, 1) && text[length] != '\0') ++length;
  return {text, length};
}

std::optional<std::int64_t> peek_integer(const void* address, int bytes) {
  if (!is_readable(address, static_cast<std::size_t>(bytes))) return std::nullopt;
  std::int64_t value = 0;
  std::memcpy(&value, address, static_cast<std::size_t>(bytes));
  return bytes == 4 ? static_cast<std::int32_t>(value) : value;
}

}  // namespace shim
