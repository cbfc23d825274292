#include "base/line_writer.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/files.hpp"
#include "base/lazy.hpp"
#include "base/messages.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"

namespace shim {
namespace {

constexpr std::int64_t review_nanoseconds = 2'000'000;
constexpr std::string_view broken_off = " ...\n";

/// A program may close descriptors that it does not own, and then reuse their numbers. It would
/// have to open hundreds of files between two reviews to reach this one.
int move_out_of_reach(int descriptor) {
  constexpr int high_number = 768;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, high_number);
  if (moved >= 0) close(descriptor);
  return moved;
}

/// The last bytes of a regular file. A short file gives fewer.
std::string tail_of(int descriptor, std::size_t size) {
  std::string tail(size, '\0');
  const off_t start = std::max<off_t>(lseek(descriptor, 0, SEEK_END) - std::ssize(tail), 0);
  tail.resize(std::max<ssize_t>(pread(descriptor, tail.data(), size, start), 0));
  return tail;
}

bool ends_in_open_line(int descriptor) {
  const std::string last = tail_of(descriptor, 1);
  return !last.empty() && last != "\n";
}

}  // namespace

LineWriter::LineWriter() : identity_(identity_of(descriptor_)), process_(process_id()) {}

LineWriter::LineWriter(std::string purpose, std::string pattern)
    : purpose_(std::move(purpose)),
      pattern_(std::move(pattern)),
      descriptor_(-1),
      process_(process_id()) {
  open();
}

void LineWriter::open() {
  path_ = expand_file_name(pattern_);
  descriptor_ = open_file(path_, O_WRONLY | O_CREAT | O_APPEND);
  if (descriptor_ < 0) return give_up(errno);
  identity_ = identity_of(descriptor_);
  is_newcomer_ = true;
  is_alone_ = is_regular_file_ = false;
  // The shared lock, and the look at its end, need the file open for reading too.
  struct stat file {};
  const bool is_regular = fstat(descriptor_, &file) == 0 && S_ISREG(file.st_mode);
  const int readable = is_regular ? open_file(path_, O_RDWR | O_APPEND) : -1;
  const int moved = readable < 0 ? -1 : move_out_of_reach(readable);
  if (moved < 0) {
    if (readable >= 0) close(readable);
    return;
  }
  close(std::exchange(descriptor_, moved));
  is_regular_file_ = true;
}

void LineWriter::give_up(int error) {
  if (std::exchange(failed_, true) || pattern_.empty()) return;
  say(format("cannot write {} to {}: {}. The program goes on without.", purpose_, printable(path_),
             error_text(error)));
}

// Looks at what may have changed since the last line: the process, the descriptor, the limit on a
// file's size, and who else writes to the file. Returns whether the end of the file must be read,
// because another process may have written there.
[[gnu::hot]] bool LineWriter::review() {
  const std::int64_t now = now_nanoseconds();
  if (std::exchange(process_, process_id()) != process_id()) {
    open_ticket_ = 0;  // an open line is the parent's to finish
    turn_ = {};
    is_newcomer_ = true;
    is_alone_ = false;
    if (!failed_ && path_ != expand_file_name(pattern_)) open();
  }
  const bool is_recent = now - reviewed_at_ < review_nanoseconds;
  if (failed_ || pattern_.empty() || (is_alone_ && is_recent)) return false;
  if (identity_of(descriptor_) != identity_) open();
  if (!is_regular_file_ || (!is_newcomer_ && is_recent)) return is_regular_file_;
  reviewed_at_ = now;
  rlimit size{};
  may_raise_signals_ = getrlimit(RLIMIT_FSIZE, &size) != 0 || size.rlim_cur != RLIM_INFINITY;
  // A new writer waits until this one has noticed it, so none has written while the claim lasts.
  if (is_alone_ && now - claimed_at_ < claim_nanoseconds) return false;
  claimed_at_ = now;
  const bool was_alone = std::exchange(is_alone_, claim_file(descriptor_, now));
  if (std::exchange(is_newcomer_, false)) wait_for_lone_writer(descriptor_, now);
  if (was_alone && !is_alone_) open_ticket_ = 0;  // that line was begun without a turn
  return true;
}

[[gnu::hot]] void LineWriter::put(std::string_view bytes) {
  if (failed_) return;
  // A redirected standard error is followed. One that closes on exec is a file of the program's.
  if (pattern_.empty() && fcntl(descriptor_, F_GETFD) > 0 && identity_of(descriptor_) != identity_)
    return;
  if (is_alone_ && !may_raise_signals_) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EBADF) open();
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  if (const int error = failed_ || bytes.empty() ? 0 : write_fully(descriptor_, bytes))
    give_up(error);
}

// Breaks off any open line. Returns whether the next line may be left open.
[[gnu::hot]] bool LineWriter::start_line(bool must_read_file) {
  if (std::exchange(open_ticket_, 0) != 0 && !must_read_file && turn_.may_end_line(descriptor_))
    put(broken_off);
  turn_.release(descriptor_);  // so that other processes get theirs
  using enum Turn::Outcome;
  const Turn::Outcome outcome = is_alone_ ? taken : turn_.take(descriptor_);
  if (must_read_file ? outcome != overtaking && ends_in_open_line(descriptor_)
                     : outcome == first_to_overtake)
    put(broken_off);
  return outcome == taken;
}

[[gnu::hot]] std::uint64_t LineWriter::begin(std::string_view first_half) {
  const ColdLock lock;
  if (!start_line(review())) {
    put(std::string(first_half).append(broken_off));
    return 0;
  }
  put(first_half);
  return open_ticket_ = ++tickets_;
}

[[gnu::hot]] void LineWriter::finish(std::uint64_t ticket, std::string_view line,
                                     std::size_t first_half_size) {
  const ColdLock lock;
  const bool must_read_file = review();
  if (ticket != 0 && open_ticket_ == ticket && turn_.may_end_line(descriptor_) &&
      (!must_read_file ||
       line.substr(0, first_half_size) == tail_of(descriptor_, first_half_size))) {
    open_ticket_ = 0;
    line.remove_prefix(first_half_size);
  } else {
    start_line(must_read_file);
  }
  put(line);
  turn_.release(descriptor_);
}

void LineWriter::write(std::string_view lines) { finish(0, lines, 0); }

LineWriter& standard_error() {
  static constinit Lazy<LineWriter> writer;
  return writer.get();
}

}  // namespace shim
