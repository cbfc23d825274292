#include "api/lt_matmul.hpp"

#include <cstring>

#include "base/peek.hpp"

namespace shim {
namespace {

template <class Descriptor>
struct Attribute {
  int id;
  int bytes;
  Word Descriptor::*field;
};

constexpr std::array<Attribute<LtMatmul>, 6> matmul_attributes{{
    {0, 4, &LtMatmul::compute},
    {1, 4, &LtMatmul::scale_type},
    {2, 4, &LtMatmul::pointer_mode},
    {3, 4, &LtMatmul::transa},
    {4, 4, &LtMatmul::transb},
    {7, 4, &LtMatmul::epilogue},
}};

constexpr std::array<Attribute<LtMatmul>, 3> bias_attributes{{
    {8, 8, &LtMatmul::bias},
    {10, 8, &LtMatmul::bias_stride},
    {26, 4, &LtMatmul::bias_type},
}};

constexpr std::array<Attribute<LtLayout>, 8> layout_attributes{{
    {0, 4, &LtLayout::type},
    {1, 4, &LtLayout::order},
    {2, 8, &LtLayout::rows},
    {3, 8, &LtLayout::cols},
    {4, 8, &LtLayout::ld},
    {5, 4, &LtLayout::batches},
    {6, 8, &LtLayout::stride},
    {7, 8, &LtLayout::plane_offset},
}};

// Versions before 12.8 lack it, and then it keeps its default.
constexpr std::array<Attribute<LtLayout>, 1> batch_mode_attribute{
    {{8, 4, &LtLayout::pointer_array}}};

template <class Descriptor, std::size_t Count>
bool read(Executor& library, RoutineId getter, Word descriptor,
          const std::array<Attribute<Descriptor>, Count>& attributes, Descriptor& into) {
  if (!is_readable(to_pointer(descriptor), sizeof(Word))) return false;
  Word value = 0;
  Word written = 0;
  Call get(routine(getter));
  for (const auto& [id, bytes, field] : attributes) {
    const std::array<Word, 5> arguments{descriptor, id, to_word(&value), bytes, to_word(&written)};
    std::memcpy(get.args.data(), arguments.data(), sizeof arguments);
    library.execute(get);
    if (get.status != Status::success) return false;
    into.*field = bytes == 4 ? static_cast<std::int32_t>(value) : value;
  }
  return true;
}

}  // namespace

DataType LtMatmul::type_of(Role role) const {
  if (role == Role::alpha || role == Role::beta) return static_cast<DataType>(scale_type);
  if (role != Role::bias) return static_cast<DataType>(layout(role).type);
  if (size_of(static_cast<DataType>(bias_type)) > 0) return static_cast<DataType>(bias_type);
  // The default follows D, except in 8-bit products, whose rules vary by version.
  return size_of(type_of(Role::a)) > 1 ? type_of(Role::d) : DataType::none;
}

bool LtMatmul::adds_bias() const { return (epilogue & bias_epilogue) != 0; }

bool read_descriptors(const Call& call, Executor& library, LtMatmul& into) {
  constexpr RoutineId get_matmul = RoutineId::cublasLtMatmulDescGetAttribute;
  constexpr RoutineId get_layout = RoutineId::cublasLtMatrixLayoutGetAttribute;
  const Word descriptor = call[Role::descriptor];
  if (!read(library, get_matmul, descriptor, matmul_attributes, into)) return false;
  if (into.adds_bias()) read(library, get_matmul, descriptor, bias_attributes, into);

  for (std::size_t i = 0; i < into.layouts.size(); ++i) {
    const Role operand = LtMatmul::operands[i];
    Word layout = call[step_role(operand)];
    if (layout == 0 && operand == Role::c) layout = call[Role::ldd];
    if (!read(library, get_layout, layout, layout_attributes, into.layouts[i])) return false;
    if (into.layouts[i].batches > 1)
      read(library, get_layout, layout, batch_mode_attribute, into.layouts[i]);
  }
  return true;
}

}  // namespace shim
