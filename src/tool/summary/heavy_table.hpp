// Rows by key, in bounded memory: when it is full, the lighter half makes way.
//
// A new row starts with the weight of the heaviest that was ever dropped, as in the Space-Saving
// algorithm. So a key with more than 2 / Capacity of all the weight is sure to be there at the end,
// however late it first came.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace shim::tool::summary {

/// A key's high bits must be well mixed.
template <class Row, std::size_t Capacity>
class HeavyTable {
 public:
  HeavyTable() { rows_.reserve(Capacity); }

  /// Adds weight to a key's row. `make()` gives a new row, and `drop(row)` is told of each that
  /// makes way.
  Row& touch(std::uint64_t key, std::uint64_t weight, auto make, auto drop) {
    Slot* slot = find(key);
    if (slot->row == none) [[unlikely]] {
      if (ranks_.size() == Capacity && free_.empty()) {
        drop_lighter_half(drop);
        slot = find(key);
      }
      *slot = {key, place(key, make)};
    }
    ranks_[slot->row].weight += weight;
    return *rows_[slot->row];
  }

  void for_each(auto visit) const {
    for (const std::optional<Row>& row : rows_) {
      if (row) visit(*row);
    }
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr int slot_bits = std::bit_width(Capacity);
  static constexpr std::size_t slot_count = std::size_t{1} << slot_bits;

  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t row = none;
  };
  struct Rank {
    std::uint64_t key, weight;
  };

  Slot* find(std::uint64_t key) {
    std::size_t at = key >> (64 - slot_bits);
    while (slots_[at].row != none && slots_[at].key != key) at = (at + 1) % slot_count;
    return &slots_[at];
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
    std::ranges::fill(slots_, Slot{});
    for (std::uint32_t row = 0; row < Capacity; ++row) {
      const auto [key, weight] = ranks_[row];
      if (weight < floor_ || (weight == floor_ && ties_to_drop-- > 0)) {
        drop(*rows_[row]);
        rows_[row].reset();
        free_.push_back(row);
      } else {
        *find(key) = {key, row};
      }
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(slot_count);
  std::vector<std::optional<Row>> rows_;
  std::vector<Rank> ranks_;  // apart from the rows, so that ranking reads little memory
  std::vector<std::uint32_t> free_;
  std::uint64_t floor_ = 0;
};

}  // namespace shim::tool::summary
