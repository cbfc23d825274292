// A write buffer for the log, in memory that `run` shares with the program and so outlives it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/line_writer.hpp"

namespace shim {

/// Holds whole lines on their way to a file, and the first halves of lines whose calls are in
/// flight. Any process may die at any moment: the others, or `run`, write what it left.
class LineBuffer {
 public:
  static constexpr int tick_milliseconds = 50;

  /// For `run`: makes the memory, as a file at `path`. Nothing if there is no room for it.
  static std::optional<LineBuffer> create(const std::string& path, LineWriter& file);

  /// For the program: nothing unless `run` has made the memory.
  static std::optional<LineBuffer> join(const std::string& path, LineWriter& file);

  /// Returns the ticket that finishes the line, or 0 if the caller must write to the file itself.
  std::uint64_t begin(std::string_view first_half);

  /// `line` is all of it.
  void finish(std::uint64_t ticket, std::string_view line);

  /// Writes the whole lines.
  void flush();

  /// Also writes the halves that have waited for several ticks, and ends them with " ...".
  void tick();

  /// Writes everything. Processes that live on write to the file themselves.
  void close();

 private:
  struct Shared;
  class Lock;

  LineBuffer(Shared& shared, LineWriter& file) : shared_(&shared), file_(&file) {}

  // These need the Lock.
  void append(std::string_view text, std::string_view ending = {});
  void break_off_halves(std::uint32_t least_ticks);
  void write_out();
  void drop_what_was_written();

  Shared* shared_;  // never unmapped, like all state that exit-time destructors may need
  LineWriter* file_;
};

}  // namespace shim
