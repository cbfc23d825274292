#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "data/numbers.hpp"
#include "data/operand_data.hpp"

namespace shim {
namespace {

bool read_memory(char* host, std::uint64_t address, std::size_t bytes) {
  std::memcpy(host, to_pointer(static_cast<Word>(address)), bytes);
  return true;
}

bool write_memory(char* host, std::uint64_t address, std::size_t bytes) {
  std::memcpy(to_pointer(static_cast<Word>(address)), host, bytes);
  return true;
}

std::vector<OperandData> parcels(const Call& call) {
  return operand_data_of(call, {}, [](const Call&, Role) { return Factor::other; }).value();
}

/// Calls with each kind of storage, whose first operand is at `a`.
std::vector<Call> random_calls(std::mt19937& random, Word a) {
  const auto upto = [&](Word most) { return static_cast<Word>(random() % (most + 1)); };
  const Word m = 1 + upto(6), n = 1 + upto(6), k = upto(8), ld = 17 + upto(3), other = 64;
  return {
      {RoutineId::cublasSgbmv_v2,
       {1, 0, m, n, k, upto(8), other, a, ld, other, 1, other, other, 1}},
      {RoutineId::cublasStrmv_v2, {1, upto(1), 0, upto(1), n + 1, a, n + 1 + upto(1), other, 1}},
      {RoutineId::cublasStbmv_v2, {1, upto(1), 0, upto(1), n + 1, k + 1, a, ld, other, 1}},
      {RoutineId::cublasStpmv_v2, {1, upto(1), 0, upto(1), n + 1, a, other, 1}},
      {RoutineId::cublasScopy_v2, {1, n, a, upto(6) - 3, other, 1}},
      {RoutineId::cublasSgemmStridedBatched,
       {1, 0, 0, m, 1, n, other, a, m + upto(1), upto(160) - 80, other, n, 0, other, other, m, m,
        1 + upto(2)}},
  };
}

/// Where each element is, by a walk over every row and column.
std::vector<std::pair<OperandData::Position, Word>> walk(const Footprint& footprint) {
  std::vector<std::pair<OperandData::Position, Word>> all;
  for (Word batch = 0; batch < footprint.batches; ++batch) {
    for (Word col = 0; col < footprint.cols; ++col) {
      for (Word row = 0; row < footprint.rows; ++row) {
        if (row - col > footprint.below || col - row > footprint.above) continue;
        const Run run = footprint.column(col);
        all.push_back(
            {{batch, row, col}, batch * footprint.stride + run.offset + row - run.first_row});
      }
    }
  }
  return all;
}

TEST(Packing, MovesExactlyTheFootprintsElements) {
  constexpr Word middle = 500;
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<float> memory(2 * middle);
    for (const Call& call : random_calls(random, to_word(&memory[middle]))) {
      SCOPED_TRACE(call.routine->name.c_str());
      std::iota(memory.begin(), memory.end(), 0);
      const OperandData operand_data = parcels(call).at(0);
      const auto places = walk(operand_data.operand.footprint);
      ASSERT_EQ(operand_data.size(), places.size() * sizeof(float));

      std::vector<float> contents(places.size());
      std::vector<float> expected = memory;
      ASSERT_TRUE(gather(operand_data, read_memory, reinterpret_cast<char*>(contents.data())));
      for (std::size_t i = 0; i < places.size(); ++i) {
        const auto& [position, offset] = places[i];
        const OperandData::Position found = operand_data.position_of(static_cast<Word>(i));
        ASSERT_EQ(contents[i], middle + offset);
        ASSERT_EQ(std::tie(found.batch, found.row, found.col),
                  std::tie(position.batch, position.row, position.col));
        expected[middle + offset] = contents[i] = -contents[i];
      }
      ASSERT_TRUE(scatter(operand_data, read_memory, write_memory,
                          reinterpret_cast<char*>(contents.data())));
      ASSERT_EQ(memory, expected);
    }
  }
}

TEST(Packing, ABatchOfPointersTakesOneCopyUnlessItSpansAllocations) {
  constexpr Word count = 40, rows = 2, cols = 3, ld = 4, other = 64;
  std::mt19937 random(1);
  std::vector<float> memory(200);
  OperandData a =
      parcels({RoutineId::cublasSgemmBatched,
               {1, 0, 0, rows, 1, cols, other, other, ld, other, cols, other, other, rows, count}})
          .at(0);
  std::vector<float> expected;
  for (Word batch = 0; batch < count; ++batch) {
    const auto first = static_cast<Word>(random() % 180);  // so they overlap, repeat and go back
    a.pointers.push_back(to_word(&memory[first]));
    for (Word col = 0; col < cols; ++col) {
      for (Word row = 0; row < rows; ++row)
        expected.push_back(static_cast<float>(first + col * ld + row));
    }
  }
  for (const bool spans_allocations : {false, true}) {
    a.spans_allocations = spans_allocations;
    std::iota(memory.begin(), memory.end(), 0);
    std::vector<float> contents(expected.size());
    Word copies = 0;
    const auto counted_read = [&](char* host, std::uint64_t address, std::size_t bytes) {
      return ++copies, read_memory(host, address, bytes);
    };
    ASSERT_TRUE(gather(a, counted_read, reinterpret_cast<char*>(contents.data())));
    EXPECT_EQ(contents, expected);
    EXPECT_EQ(copies, spans_allocations ? count : 1);

    std::vector<float> negated = memory;
    for (float& each : contents) each = negated[static_cast<std::size_t>(each)] = -each;
    ASSERT_TRUE(scatter(a, read_memory, write_memory, reinterpret_cast<char*>(contents.data())));
    EXPECT_EQ(memory, negated);
  }
}

TEST(Packing, AVastSizeDoesNotWrap) {
  constexpr Word vast = Word{1} << 40;
  const Call ger(RoutineId::cublasSger_v2_64, {1, vast, vast, 64, 64, 1, 64, 1, 64, vast});
  EXPECT_EQ(parcels(ger).at(2).size(), UINT64_MAX);
}

TEST(Parcels, WildStepsAndAddressesOverflowNothing) {
  const OperandData x = parcels({RoutineId::cublasScopy_v2_64, {1, 4, 64, INT64_MAX, 64, 1}})[0];
  EXPECT_EQ(x.position_of(3).col, 3);

  const std::array<int, 2> ones{1, 1};
  const Word one = to_word(ones.data());
  const Call grouped(
      RoutineId::cublasSgemmGroupedBatched,
      {1, one, one, one, one, one, one, INT64_MAX, one, 64, one, one, 64, one, 2, one});
  EXPECT_EQ(parcels(grouped).at(3).operand.address, INT64_MIN + 7);
}

TEST(Numbers, EverySixteenBitValueLoadsAsItDoesAlone) {
  std::vector<std::uint16_t> patterns(1U << 16U);
  std::iota(patterns.begin(), patterns.end(), 0);
  std::vector<double> numbers(patterns.size());
  for (const DataType type : {DataType::f16, DataType::bf16}) {
    load_numbers(type, reinterpret_cast<char*>(patterns.data()), numbers);
    for (const std::uint16_t bits : patterns) {
      const double alone = load_element(type, &bits).real();
      ASSERT_TRUE(std::isnan(alone) ? std::isnan(numbers[bits]) : numbers[bits] == alone) << bits;
    }
  }
}

TEST(Numbers, StatisticsCountWhatIsNotFiniteApart) {
  const std::array<float, 4> values{3, NAN, -4, INFINITY};
  const Statistics of =
      statistics_of(DataType::c32, {reinterpret_cast<const char*>(values.data()), sizeof values});
  EXPECT_EQ(std::tie(of.least, of.greatest, of.sum, of.norm, of.non_finite),
            std::tuple(-4, 3, -1, 5, 2U));
}

}  // namespace
}  // namespace shim
