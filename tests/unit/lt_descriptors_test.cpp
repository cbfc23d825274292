#include <gtest/gtest.h>

#include <cstring>

#include "api/lt_matmul.hpp"

namespace shim {
namespace {

/// A descriptor that holds its attributes by number.
using Attributes = std::array<Word, 32>;

Status get_from_array(Word descriptor, int id, void* value, std::size_t bytes,
                      std::size_t* /*written*/) {
  std::memcpy(value, &to_pointer<Attributes>(descriptor)->at(id), bytes);
  return Status::success;
}

bool read_with_batch_mode(Word mode, LtMatmul& into) {
  constexpr std::size_t batch_count = 5, batch_mode = 8;
  Attributes product{};
  Attributes layout{};
  layout[batch_count] = 1;
  layout[batch_mode] = mode;
  Call call(RoutineId::cublasLtMatmul, {});
  call.set(Role::descriptor, to_word(&product));
  for (const Role operand : LtMatmul::operands) call.set(step_role(operand), to_word(&layout));
  return read_descriptors(call, {get_from_array, get_from_array}, into);
}

TEST(LtDescriptors, ABatchOfOneMayBeAnArrayOfPointers) {
  LtMatmul lt;
  ASSERT_TRUE(read_with_batch_mode(1, lt));
  for (const LtLayout& layout : lt.layouts) EXPECT_EQ(layout.pointer_array, 1);
}

TEST(LtDescriptors, ABatchModeOfALaterVersionIsNotGuessedAt) {
  LtMatmul lt;
  EXPECT_FALSE(read_with_batch_mode(2, lt));
}

}  // namespace
}  // namespace shim
