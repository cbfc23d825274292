#include "base/line_buffer.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "base/files.hpp"

namespace shim {
namespace {

constexpr std::string_view broken_off = " ...\n";
constexpr std::uint32_t ticks_of_patience = 4;
constexpr std::size_t slot_count = 64;

/// Closes the descriptor.
void* map_shared(int descriptor, std::size_t size) {
  struct stat status {};
  const bool ours = fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
                    static_cast<std::size_t>(status.st_size) == size;
  void* memory =
      ours ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) : MAP_FAILED;
  close(descriptor);
  return memory == MAP_FAILED ? nullptr : memory;
}

}  // namespace

/// The first half of a line whose call is in flight.
struct LineSlot {
  std::atomic<std::uint64_t> ticket;  // 0 if the slot is free
  std::uint32_t ticks, size;
  std::array<char, 2032> text;
};

/// Text is always stored before the atomic that announces it, in case the writer dies in between.
struct LineBuffer::Shared {
  pthread_mutex_t mutex;
  std::uint64_t file_identity;
  std::uint64_t lines_begun;
  std::atomic<bool> closed;
  bool failed;  // and someone has said so
  std::atomic<bool> writing;
  std::int64_t size_before_writing;
  std::atomic<std::size_t> start, end;  // of the lines that are still to be written
  std::array<char, 65536> lines;
  std::array<LineSlot, slot_count> slots;
};

/// It may fail: the holder may be stopped in a debugger, or be this thread, under a signal handler.
class LineBuffer::Lock {
 public:
  explicit Lock(LineBuffer& buffer) : mutex_(buffer.shared_->mutex) {
    int error = pthread_mutex_trylock(&mutex_);
    if (error == EBUSY) {
      timespec deadline{};
      clock_gettime(CLOCK_REALTIME, &deadline);
      ++deadline.tv_sec;
      error = pthread_mutex_timedlock(&mutex_, &deadline);
    }
    if (error == EOWNERDEAD) {
      buffer.drop_what_was_written();
      error = pthread_mutex_consistent(&mutex_);
    }
    held_ = error == 0;
  }
  ~Lock() {
    if (held_) pthread_mutex_unlock(&mutex_);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  explicit operator bool() const { return held_; }

 private:
  pthread_mutex_t& mutex_;
  bool held_;
};

std::optional<LineBuffer> LineBuffer::create(const std::string& path, LineWriter& file) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return std::nullopt;
  // With no holes, so that a want of room shows now, in the size, and not later as a SIGBUS.
  write_fully(descriptor, std::string(sizeof(Shared), '\0'));
  auto* shared = static_cast<Shared*>(map_shared(descriptor, sizeof(Shared)));
  if (shared == nullptr) return std::nullopt;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  shared->closed = pthread_mutex_init(&shared->mutex, &attributes) != 0;
  pthread_mutexattr_destroy(&attributes);
  if (shared->closed) return std::nullopt;
  shared->file_identity = file.identity();
  return LineBuffer(*shared, file);
}

std::optional<LineBuffer> LineBuffer::join(const std::string& path, LineWriter& file) {
  const int descriptor = open_file(path, O_RDWR | O_NOFOLLOW);
  void* memory = descriptor < 0 ? nullptr : map_shared(descriptor, sizeof(Shared));
  if (memory == nullptr) return std::nullopt;
  return LineBuffer(*static_cast<Shared*>(memory), file);
}

std::uint64_t LineBuffer::begin(std::string_view first_half) {
  if (shared_->closed || file_->identity() != shared_->file_identity) return 0;
  const Lock lock(*this);
  if (!lock || shared_->closed) return 0;
  const auto slot =
      std::ranges::find_if(shared_->slots, [](LineSlot& each) { return each.ticket == 0; });
  const auto place = static_cast<std::size_t>(slot - shared_->slots.begin());
  const std::uint64_t ticket = ++shared_->lines_begun * slot_count + place % slot_count;
  if (place == slot_count || first_half.size() > slot->text.size()) {
    append(first_half, broken_off);
    return ticket;
  }
  first_half.copy(slot->text.data(), first_half.size());
  slot->size = static_cast<std::uint32_t>(first_half.size());
  slot->ticks = 0;
  slot->ticket.store(ticket, std::memory_order_release);
  return ticket;
}

void LineBuffer::finish(std::uint64_t ticket, std::string_view line) {
  const Lock lock(*this);
  if (!lock) return file_->write(line);
  append(line);
  LineSlot& slot = shared_->slots[ticket % slot_count];
  if (slot.ticket == ticket) slot.ticket.store(0, std::memory_order_release);
  if (shared_->closed) write_out();
}

void LineBuffer::flush() {
  if (file_->identity() != shared_->file_identity) return;
  if (const Lock lock(*this); lock) write_out();
}

void LineBuffer::tick() {
  const Lock lock(*this);
  if (!lock) return;
  break_off_halves(ticks_of_patience);
  write_out();
}

void LineBuffer::close() {
  const Lock lock(*this);
  if (lock) {
    break_off_halves(0);
    write_out();
  }
  shared_->closed = true;
}

void LineBuffer::append(std::string_view text, std::string_view ending) {
  const std::size_t size = text.size() + ending.size();
  if (shared_->end + size > shared_->lines.size()) write_out();
  if (size > shared_->lines.size()) return file_->write(std::string(text).append(ending));
  char* const room = shared_->lines.data() + shared_->end;
  text.copy(room, text.size());  // GCC 12's ranges::copy goes byte by byte
  ending.copy(room + text.size(), ending.size());
  shared_->end.store(shared_->end + size, std::memory_order_release);
}

void LineBuffer::break_off_halves(std::uint32_t least_ticks) {
  for (LineSlot& slot : shared_->slots) {
    if (slot.ticket == 0 || slot.ticks++ < least_ticks) continue;
    append({slot.text.data(), slot.size}, broken_off);
    slot.ticket = 0;
  }
}

void LineBuffer::write_out() {
  if (shared_->start < shared_->end && !shared_->failed) {
    shared_->size_before_writing = file_->size();
    shared_->writing = true;
    file_->write({shared_->lines.data() + shared_->start, shared_->end - shared_->start});
    shared_->failed = file_->failed();
  }
  shared_->end = 0;
  shared_->start = 0;
  shared_->writing = false;
}

/// A process that is killed while it writes may leave any part of the lines in the file.
void LineBuffer::drop_what_was_written() {
  if (shared_->writing.exchange(false)) {
    const std::int64_t growth = file_->size() - shared_->size_before_writing;
    shared_->start += static_cast<std::size_t>(std::max<std::int64_t>(growth, 0));
  }
  write_out();
}

}  // namespace shim
