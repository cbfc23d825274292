// A stream of records that one thread at a time adds to, with no lock.
#pragma once

#include "api/host_values.hpp"
#include "trace/file.hpp"
#include "trace/records.hpp"

namespace shim::trace {

/// Room in a record for a GpuTime that is not known yet. It keeps its block mapped.
struct GpuTimeBlank {
  std::shared_ptr<Block> block;
  char* at = nullptr;

  void fill(const GpuTime& time) const { std::memcpy(at, &time, sizeof time); }
};

class Lane {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): a slot is cleared when first used
  Lane(File& file, BlockKind kind, std::uint32_t number)
      : file_(file), kind_(kind), number_(number) {}

  /// Whether this lane has just had such a call, so that the catalog is sure to explain it.
  [[nodiscard]] bool has_seen(const Circumstances& of) const {
    const std::size_t slot = slot_of(of);
    return (used_slots_ >> slot & 1U) != 0 && slots_[slot][1] == of.routine &&
           slots_[slot][2] == of.caller;
  }

  /// For its beginning and its end. It may start a block, so it comes before any clock is read.
  bool make_room_for_call(std::span<const Word> arguments, const HostValues& inputs) {
    const std::size_t words = circumstance_words + arguments.size() + inputs.words().size();
    return make_room(2 + longest_number + std::min(words, most_words) * (1 + longest_number));
  }

  void begin_call(Circumstances circumstances, std::span<const Word> arguments,
                  const HostValues& inputs, std::int64_t time);

  void end_call(const Call& call, const HostValues& outputs, std::int64_t time) {
    const std::int64_t duration = time - time_;
    if (call.status != Status::success || call.returned != 0 || outputs.positions() != 0)
      return end_call_fully(call, outputs, duration);
    commit(Tag::returned, put_unsigned(next_ + 1, duration));
  }

  template <class Record>
  void add(Record record) {
    add(Record::tag, encoded(std::move(record)));
  }

  /// Its block is null if there is no room.
  GpuTimeBlank add_gpu_time();

  void seal();

 private:
  /// Holds the longest Outcome that a routine has.
  static constexpr std::size_t room_for_an_end = 256;

  static std::size_t slot_of(const Circumstances& of) {
    return static_cast<std::uint64_t>(of.caller + of.routine) * 0x9e3779b97f4a7c15U >>
           (64 - std::countr_zero(slot_count));
  }

  bool make_room(std::size_t size) {
    return size + room_for_an_end <= static_cast<std::size_t>(end_ - next_) ||
           start_block(size + room_for_an_end);
  }
  bool start_block(std::size_t room);
  void commit(Tag tag, char* end) {
    std::atomic_ref(*next_).store(static_cast<char>(tag), std::memory_order_release);
    next_ = end;
  }
  bool add(Tag tag, std::string_view payload);
  void append(Tag tag, std::string_view payload);
  void end_call_fully(const Call& call, const HostValues& outputs, std::int64_t duration);

  char *next_ = nullptr, *end_ = nullptr;
  std::int64_t time_ = 0;  // when the last call began
  std::uint64_t calls_ = 0;
  std::uint32_t used_slots_ = 0;  // in this block, a bit each
  File& file_;
  BlockKind kind_;
  std::uint32_t number_, blocks_ = 0;
  std::shared_ptr<Block> block_;
  std::array<std::array<Word, slot_words>, slot_count> slots_;
};

}  // namespace shim::trace
