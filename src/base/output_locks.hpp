// How processes that write lines to one file, pipe or terminal keep out of each other's way.
//
// They use record locks, because those need no other file and die with their process. The locks are
// on bytes far past the end of any file. A process can read the length of another's lock, so the
// length carries the time at which the lock was taken.
#pragma once

#include <cstdint>

namespace shim {

constexpr std::int64_t claim_nanoseconds = 10'000'000;

/// Announces that this process writes to a regular file, and returns whether it is the only one.
/// If so, it may write without taking turns for `claim_nanoseconds`, and must then ask again.
bool claim_file(int descriptor, std::int64_t now);

/// Waits until a process that had the file to itself has noticed this one, or has been silent for
/// so long that it will ask again before it writes.
void wait_for_lone_writer(int descriptor, std::int64_t now);

/// The right to leave a line open during a call.
///
/// The call may take long or hang, so others wait only for a moment and then overtake: they write
/// whole lines without a turn. The open line must be ended exactly once, either by its owner or by
/// the first process that overtakes. A further lock, which belongs to that one turn, decides.
class Turn {
 public:
  enum class Outcome : std::uint8_t { taken, first_to_overtake, overtaking };

  Outcome take(int descriptor);

  /// Returns false if another process has ended this one's open line.
  [[nodiscard]] bool may_end_line(int descriptor) const;

  void release(int descriptor);

 private:
  std::int64_t taken_at_ = 0;    // 0 if it is not this process's turn
  std::int64_t overtaken_ = -1;  // when the turn began that this process overtook last
};

}  // namespace shim
