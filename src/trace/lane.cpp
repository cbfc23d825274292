#include "trace/lane.hpp"

#include <algorithm>

namespace shim::trace {
namespace {

/// Writes which words of a call differ from those in its slot, and by how much.
class Changes {
 public:
  Changes(char* into, Word* slot) : next_(into), slot_(slot) {}

  [[gnu::always_inline]] void add(std::span<const Word> words) {
    const std::size_t remembered = std::min(words.size(), slot_words - std::min(at_, slot_words));
    if (differ(words.data(), remembered)) {
      for (std::size_t i = 0; i < remembered; ++i) {
        put(at_ + i, words[i], slot_[at_ + i]);
        slot_[at_ + i] = words[i];
      }
    }
    for (std::size_t i = remembered; i < words.size(); ++i) put(at_ + i, words[i], 0);
    at_ += words.size();
  }

  char* finish() { return put_unsigned(next_, 0); }

 private:
  bool differ(const Word* words, std::size_t count) const {
    Word any = 0;
    for (std::size_t i = 0; i < count; ++i) any |= words[i] ^ slot_[at_ + i];
    return any != 0;
  }

  void put(std::size_t index, std::uint64_t word, std::uint64_t before) {
    if (word == before) return;
    next_ = put_unsigned(put_unsigned(next_, index + 1 - passed_), zigzag(word - before));
    passed_ = index + 1;
  }

  char* next_;
  Word* slot_;
  std::size_t at_ = 0;      // of the next word to add
  std::size_t passed_ = 0;  // the words up to the last change
};

}  // namespace

bool Lane::start_block(std::size_t room) {
  // A thread that makes few calls takes little of the file, and a busy one makes few system calls.
  constexpr std::uint64_t first_size = 8192;
  const std::uint64_t wanted = std::min(first_size << std::min(blocks_, 16U), largest_block);
  std::shared_ptr<Block> fresh = file_.new_block({.kind = kind_,
                                                  .size = sizeof(BlockHeader) + room,
                                                  .lane = number_,
                                                  .index = blocks_,
                                                  .calls_before = calls_,
                                                  .time = time_},
                                                 wanted);
  if (fresh == nullptr) return false;
  if (block_ != nullptr) block_->used_until = next_;
  block_ = std::move(fresh);
  ++blocks_;
  next_ = block_->begin();
  end_ = block_->end();
  used_slots_ = 0;
  return true;
}

void Lane::begin_call(Circumstances circumstances, std::span<const Word> arguments,
                      const HostValues& inputs, std::int64_t time) {
  std::span<const Word> values = inputs.words();
  if (circumstance_words + arguments.size() + values.size() > most_words) values = {};
  const std::size_t count = circumstance_words + arguments.size() + values.size();

  const std::size_t slot = slot_of(circumstances);
  if ((used_slots_ >> slot & 1U) == 0) slots_[slot].fill(0);
  used_slots_ |= 1U << slot;
  circumstances.word_count = static_cast<Word>(count);
  circumstances.number -= static_cast<Word>(++calls_);
  const auto first_words = std::bit_cast<std::array<Word, circumstance_words>>(circumstances);

  Changes changes(put_unsigned(next_ + 1, time - time_), slots_[slot].data());
  changes.add(first_words);
  changes.add(arguments);
  changes.add(values);
  time_ = time;
  commit(Tag(static_cast<std::size_t>(Tag::call) + slot), changes.finish());
}

void Lane::end_call_fully(const Call& call, const HostValues& outputs, std::int64_t duration) {
  const std::span<const Word> words = outputs.words();
  append(Tag::outcome,
         encoded(Outcome{duration,
                         call.status,
                         call.returned,
                         {reinterpret_cast<const char*>(words.data()), words.size_bytes()}}));
}

void Lane::append(Tag tag, std::string_view payload) {
  commit(tag, std::ranges::copy(payload, put_unsigned(next_ + 1, payload.size())).out);
}

bool Lane::add(Tag tag, std::string_view payload) {
  if (!make_room(1 + longest_number + payload.size())) return false;
  append(tag, payload);
  return true;
}

GpuTimeBlank Lane::add_gpu_time() {
  if (!add(Tag::gpu_time, bytes_in(GpuTime{}))) return {};
  return {block_, next_ - sizeof(GpuTime)};
}

void Lane::seal() {
  if (block_ == nullptr || block_.use_count() > 1) return;  // a blank may yet be filled
  block_->used_until = next_;
  block_->seal();
}

}  // namespace shim::trace
