#include "base/output_locks.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/thread.hpp"

namespace shim {
namespace {

constexpr std::int64_t patience_nanoseconds = 200'000'000;
constexpr useconds_t poll_microseconds = 20;

/// Each kind of lock has a region that is longer than any time in nanoseconds.
constexpr off_t region = off_t{1} << 60;
constexpr off_t presence = 4 * region, turns = 5 * region, line_ends = 6 * region;

struct flock lock_on(short type, off_t start, off_t length) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length, .l_pid = 0};
}

bool set_lock(int descriptor, short type, off_t start, off_t length) {
  struct flock lock = lock_on(type, start, length);
  return fcntl(descriptor, F_SETLK, &lock) == 0;
}

/// Fails only if another process has the lock. An output that has no locks is written all the same.
bool try_exclusive_lock(int descriptor, off_t start, off_t length) {
  return set_lock(descriptor, F_WRLCK, start, length) || (errno != EAGAIN && errno != EACCES);
}

/// The length of another process's lock on a byte, or 0 if there is none.
std::int64_t others_lock(int descriptor, off_t byte) {
  struct flock lock = lock_on(F_WRLCK, byte, 1);
  const bool is_held = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  return is_held ? std::max<off_t>(lock.l_len % region, 1) : 0;
}

}  // namespace

// Every writer holds the first byte of the region. A lone writer holds more, and so shows when it
// last looked for others.
bool claim_file(int descriptor, std::int64_t now) {
  const bool is_alone =
      set_lock(descriptor, F_RDLCK, presence, now) && others_lock(descriptor, presence) == 0;
  if (!is_alone) set_lock(descriptor, F_UNLCK, presence + 1, now);
  return is_alone;
}

void wait_for_lone_writer(int descriptor, std::int64_t now) {
  // The writer may be on another machine, whose clock says nothing here.
  constexpr std::int64_t shortest_wait = 2 * claim_nanoseconds;
  while (const std::int64_t looked_at = others_lock(descriptor, presence + 1)) {
    if (now_nanoseconds() - now >=
        std::clamp(looked_at + patience_nanoseconds - now, shortest_wait, patience_nanoseconds))
      return;
    usleep(poll_microseconds);
  }
}

Turn::Outcome Turn::take(int descriptor) {
  std::int64_t awaited = -1, deadline = 0;
  for (;; usleep(poll_microseconds)) {
    const std::int64_t now = now_nanoseconds();
    if (try_exclusive_lock(descriptor, turns, now)) {
      taken_at_ = now;
      return Outcome::taken;
    }
    const std::int64_t current = others_lock(descriptor, turns);
    if (current == overtaken_) return Outcome::overtaking;
    if (std::exchange(awaited, current) != current) deadline = now + patience_nanoseconds;
    if (now >= deadline) break;
  }
  overtaken_ = awaited;
  return try_exclusive_lock(descriptor, line_ends + awaited, 1) ? Outcome::first_to_overtake
                                                                : Outcome::overtaking;
}

[[gnu::hot]] bool Turn::may_end_line(int descriptor) const {
  return taken_at_ == 0 || now_nanoseconds() - taken_at_ < patience_nanoseconds / 2 ||
         try_exclusive_lock(descriptor, line_ends + taken_at_, 1);
}

[[gnu::hot]] void Turn::release(int descriptor) {
  if (std::exchange(taken_at_, 0) != 0) set_lock(descriptor, F_UNLCK, turns, 2 * region);
}

}  // namespace shim
