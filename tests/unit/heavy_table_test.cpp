#include "tool/summary/heavy_table.hpp"

#include <gtest/gtest.h>

#include <map>

namespace {

constexpr std::size_t capacity = 64;

/// Accounts for all weight, as a summary does.
struct Ledger {
  struct Row {
    std::uint64_t id, weight;
  };

  void add(std::uint64_t id, std::uint64_t weight) {
    const auto make = [&] { return Row{id, 0}; };
    const auto drop = [&](const Row& row) { others += row.weight; };
    Row* row = table.touch(id * 0x9e3779b97f4a7c15U, weight, make, drop);
    (row != nullptr ? row->weight : others) += weight;
    total += weight;
  }

  [[nodiscard]] std::map<std::uint64_t, std::uint64_t> rows() const {
    std::map<std::uint64_t, std::uint64_t> found;
    std::uint64_t sum = others;
    table.for_each([&](const Row& row) {
      EXPECT_TRUE(found.emplace(row.id, row.weight).second);
      sum += row.weight;
    });
    EXPECT_EQ(sum, total);
    EXPECT_LE(found.size(), capacity);
    return found;
  }

  shim::tool::summary::HeavyTable<Row, capacity> table;
  std::uint64_t others = 0, total = 0;
};

TEST(HeavyTable, IsExactUntilItIsFull) {
  Ledger ledger;
  for (std::uint64_t i = 0; i < 10 * capacity; ++i) ledger.add(i % capacity, 3);
  EXPECT_EQ(ledger.rows().size(), capacity);
  for (const auto& [id, weight] : ledger.rows()) EXPECT_EQ(weight, 30);
}

TEST(HeavyTable, KeepsAFrequentKeyThatComesLateInAFlood) {
  Ledger ledger;
  for (std::uint64_t i = 0; i < capacity; ++i) ledger.add(100 + i, 20'000);
  for (std::uint64_t i = 0; i < 200'000; ++i) ledger.add(i % 10 == 0 ? 7 : 1000 + i, 10);
  EXPECT_GT(ledger.rows()[7], 0.95 * 200'000);
}

TEST(HeavyTable, KeepsOneHeavyTurnInAFlood) {
  Ledger ledger;
  for (std::uint64_t i = 0; i < 200'000; ++i) ledger.add(i, i == 50'000 ? 1'000'000 : 10);
  EXPECT_EQ(ledger.rows()[50'000], 1'000'000);
}

}  // namespace
