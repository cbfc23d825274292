// Rows by key, in bounded memory. It is exact until it is full, and then keeps the heavy keys:
//
// - The lighter half makes way. A new row starts with the weight of the heaviest that ever did,
//   as in the Space-Saving algorithm, so a key that comes late can overtake the early ones.
// - A new key gets a row with a chance in proportion to its weight. That keeps a flood of light
//   keys cheap, and costs a frequent key only its first few dozen turns.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace shim::tool::summary {

/// A key's bits must be well mixed.
template <class Row, std::size_t Capacity>
class HeavyTable {
 public:
  HeavyTable() { rows_.reserve(Capacity); }

  /// Adds weight to a key's row, and returns it. Null if the key gets none this time. `make()`
  /// gives a new row, and `drop(row)` is told of each that makes way.
  Row* touch(std::uint64_t key, std::uint64_t weight, auto make, auto drop) {
    std::size_t slot = find(key);
    if (tags_[slot] == 0) {
      if (rows_.size() == Capacity && !admits(weight)) return nullptr;
      if (rows_.size() == Capacity && free_.empty()) {
        drop_lighter_half(drop);
        slot = find(key);
      }
      fill(slot, key, place(key, make));
    }
    ranks_[row_at_[slot]].weight += weight;
    return &*rows_[row_at_[slot]];
  }

  void for_each(auto visit) const {
    for (const std::optional<Row>& row : rows_) {
      if (row) visit(*row);
    }
  }

 private:
  static constexpr int slot_bits = std::bit_width(Capacity) + 1;
  static constexpr std::size_t slot_count = std::size_t{1} << slot_bits;

  struct Rank {
    std::uint64_t key, weight;
  };

  static std::uint8_t tag_of(std::uint64_t key) { return (key >> 32U & 0x7fU) + 1; }

  [[nodiscard]] std::size_t find(std::uint64_t key) const {
    std::size_t at = key >> (64 - slot_bits);
    while (tags_[at] != 0 && (tags_[at] != tag_of(key) || ranks_[row_at_[at]].key != key))
      at = (at + 1) % slot_count;
    return at;
  }

  void fill(std::size_t slot, std::uint64_t key, std::uint32_t row) {
    tags_[slot] = tag_of(key);
    row_at_[slot] = row;
  }

  /// One in 32 of those of the usual weight. The dice are the same in every run.
  bool admits(std::uint64_t weight) {
    usual_weight_ += (static_cast<double>(weight) - usual_weight_) / 1024;
    dice_ = dice_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<double>(weight) >
           32 * usual_weight_ * static_cast<double>(dice_ >> 40U) * 0x1p-24;
  }

  std::uint32_t place(std::uint64_t key, auto& make) {
    if (free_.empty()) {
      free_.push_back(rows_.size());
      rows_.emplace_back();
      ranks_.emplace_back();
    }
    const std::uint32_t row = free_.back();
    free_.pop_back();
    rows_[row].emplace(make());
    ranks_[row] = {key, floor_};
    return row;
  }

  void drop_lighter_half(auto& drop) {
    std::vector<std::uint64_t> weights(Capacity);
    std::ranges::transform(ranks_, weights.begin(), &Rank::weight);
    const auto middle = weights.begin() + Capacity / 2;
    std::nth_element(weights.begin(), middle, weights.end());
    floor_ = *middle;
    auto ties_to_drop = std::count(weights.begin(), middle, floor_);
    std::ranges::fill(tags_, 0);
    for (std::uint32_t row = 0; row < Capacity; ++row) {
      const auto [key, weight] = ranks_[row];
      if (weight < floor_ || (weight == floor_ && ties_to_drop-- > 0)) {
        drop(*rows_[row]);
        rows_[row].reset();
        free_.push_back(row);
      } else {
        fill(find(key), key, row);
      }
    }
  }

  // These are apart, so that looking for an absent key, and ranking, read little memory.
  std::vector<std::uint8_t> tags_ = std::vector<std::uint8_t>(slot_count);  // 0 in a free slot
  std::vector<std::uint32_t> row_at_ = std::vector<std::uint32_t>(slot_count);
  std::vector<Rank> ranks_;
  std::vector<std::optional<Row>> rows_;

  std::vector<std::uint32_t> free_;
  std::uint64_t floor_ = 0, dice_ = 0;
  double usual_weight_ = 0;  // of the latest keys that had no row
};

}  // namespace shim::tool::summary
