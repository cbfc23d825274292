// Writes lines that do not mix, although a line may be written in two parts.
//
// The first half of a log line goes out before its call, so that a crash leaves it behind. No
// thread ever waits for another's call: it breaks the open line off with " ...", and that line is
// written again, whole, when its call returns.
//
// Processes that share the output take turns, which costs a few more system calls for each line. A
// process that has a regular file to itself does without, and looks for others every few
// milliseconds. Another process may have come and gone in between, or may have crashed in a call,
// so the end of the file says whether a line is open.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/output_locks.hpp"

namespace shim {

class LineWriter {
 public:
  /// Writes to standard error.
  LineWriter();

  /// Appends to a file, whose name may contain %p, %h and %r. A failure is reported once.
  LineWriter(std::string purpose, std::string pattern);

  void write(std::string_view lines);

  /// Starts a line, and returns the ticket that finishes it.
  std::uint64_t begin(std::string_view first_half);

  /// `line` is the whole line, because the first half is written again if it was broken off. A
  /// ticket of 0 says that it was never begun.
  void finish(std::uint64_t ticket, std::string_view line, std::size_t first_half_size);

 private:
  void open();
  bool review();
  bool start_line(bool must_read_file);
  void put(std::string_view bytes);
  void give_up(int error);

  // The ColdLock guards all of this.
  std::string purpose_, pattern_, path_;
  int descriptor_ = 2;
  std::uint64_t identity_ = 0;
  int process_ = 0;
  bool failed_ = false;
  bool is_regular_file_ = false, is_alone_ = false, is_newcomer_ = true;
  bool may_raise_signals_ = true;
  std::int64_t reviewed_at_ = 0, claimed_at_ = 0;
  std::uint64_t tickets_ = 0, open_ticket_ = 0;
  Turn turn_;
};

LineWriter& standard_error();

}  // namespace shim
